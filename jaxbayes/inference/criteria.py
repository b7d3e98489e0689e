"""`criteria`: PSIS-LOO, WAIC, DIC, LPML, EAIC and EBIC, with their errors."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice, check_count
from jaxbayes.core.program import check_untraced
from jaxbayes.inference import (
    arrays,
    estimators,
    host,
    pointwise,
    predictive,
    sampling,
    starts,
    tables,
)
from jaxbayes.inference.estimators.draws import (
    by_chain,
    can_fit_normal,
    check_interior,
    unconstrained,
    verdict,
)
from jaxbayes.inference.model import Model
from jaxbayes.inference.observed import Observed
from jaxbayes.inference.predictive import CRITERIA, Figure, PlugIn, Pointwise
from jaxbayes.inference.sources import Params
from jaxbayes.inference.status import Status

_PARTS = ("mean_deviance", "p_loo", "p_waic", "p_d", "p_v")
_NEEDS = {"dic": "plug_in", "p_d": "plug_in", "eaic": "num_parameters", "ebic": "num_parameters"}
_MAX_P_WAIC = 0.4
_MAX_CPO_K = 0.5
# Draws are checked by a bridge to a normal, which overlaps too little in more dimensions.
_MAX_CHECKED_DIMENSION = 200


@dataclass(frozen=True, repr=False, eq=False)
class Criteria(tables.Tabular):
    """A model's predictive criteria. Index by name for a value with its errors.

    Every criterion is on the deviance scale, where smaller is better: ``"loo"``, ``"waic"``,
    ``"cpo"`` (-2 LPML), ``"dic"``, ``"dic_variance"``, ``"eaic"`` and ``"ebic"``. Their parts are
    ``"mean_deviance"``, ``"p_loo"``, ``"p_waic"``, ``"p_d"`` and ``"p_v"``.

    Attributes
    ----------
    pointwise
        Arrays with a value for each observation, such as ``pareto_k`` and ``log_cpo``.
    warnings
        The cause and the remedy, if the figures are unreliable.
    notes
        Cautions about single criteria.
    """

    figures: dict[str, Figure]
    pointwise: Pointwise
    status: Status
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    observed: Observed | None = None

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed."""
        return self.status is Status.OK

    @property
    def num_observations(self) -> int:
        """The number of terms that are left out in turn."""
        return len(self.pointwise.elpd_loo)

    @property
    def elpd_loo(self) -> Figure:
        """``"loo"`` over -2: the expected log predictive density."""
        return _as_log_density(self["loo"])

    @property
    def lpml(self) -> Figure:
        """``"cpo"`` over -2: the log pseudo marginal likelihood."""
        return _as_log_density(self["cpo"])

    def __getitem__(self, name: str) -> Figure:
        if name in _NEEDS and name not in self.figures:
            raise InputError(f"{name!r} needs a model, or {_NEEDS[name]}= in jb.criteria.")
        check_choice("criterion", name, self.figures)
        return self.figures[name]

    def summary(self) -> pd.DataFrame:
        """A row for each criterion, and then for each part."""
        return tables.from_rows({name: figure._asdict() for name, figure in self.figures.items()})

    def _remarks(self) -> tuple[str, ...]:
        state = "reliable" if self.reliable else "UNRELIABLE"
        count = self.num_observations
        heading = f"Smaller criteria are better. {count} observations: {state}"
        return (heading, *self.notes, *self.warnings)


@host.clear_failures()
def criteria(
    model: Any,
    draws: Any = None,
    *,
    seed: int = 0,
    sites: str | Sequence[str] | None = None,
    num_parameters: int | None = None,
    plug_in: Any = None,
) -> Criteria:
    """Estimate how well a model predicts, from its posterior draws.

    Parameters
    ----------
    model
        A `Model`, or a pointwise log-likelihood of shape ``(chain, draw, observation)`` or
        ``(draw, observation)``.
    draws, seed
        A model's draws, in any form that `evidence` takes. Without them, it is sampled.
    sites
        The NumPyro sites or PyMC variables to predict. The default is every observed one, and
        no factor or Potential.
    num_parameters
        The count that EAIC and EBIC penalise. For a model, the default is its dimension.
    plug_in
        With an array: the log-likelihood at the posterior mean, or its terms, which DIC needs.
    """
    remedy = "Use jaxbayes.inference.predictive.criteria(log_likelihood) there."
    check_untraced("jb.criteria", remedy, model, draws, seed)
    names = arrays.as_names(sites, "sites", "observed sites")
    if num_parameters is not None:
        check_count("num_parameters", num_parameters, least=0)
    if not isinstance(model, Model):
        if draws is not None or names:
            raise InputError("draws and sites go with a jb.Model, not with a log-likelihood array.")
        return _finish(_array_table(model, plug_in), num_parameters, Status.OK, None)
    if plug_in is not None:
        raise InputError("plug_in goes with a log-likelihood array. A model gives its own.")
    program = pointwise.trace(model, names)
    model = starts.check_start(model)
    values, status = posterior_of(arrays.seed_key(seed), model, draws)
    table = pointwise.of_model(program, values)
    count = model.dimension if num_parameters is None else num_parameters
    # The model's record covers all of its observed sites, and no factor.
    return _finish(table, count, status, None if names else model.observed())


def posterior_of(key: jax.Array, model: Model, draws: Any) -> tuple[Params, Status]:
    """Constrained draws, given or new, and what is known to be wrong with them."""
    if draws is None:
        fit = sampling.posterior_draws(key, model)
        return by_chain(model, fit), verdict(fit)
    values, status = by_chain(model, draws), verdict(draws)
    positions = unconstrained(model, values, draws)
    check_interior(model, positions)
    checkable = model.dimension <= _MAX_CHECKED_DIMENSION and can_fit_normal(*positions.shape)
    if status is Status.OK and checkable:
        bridge = estimators.estimate(key, model, estimators.Options("bridge_normal"), positions)
        if Status(int(bridge.status)) in (Status.FOREIGN_DRAWS, Status.DRAWS_OUTSIDE_SUPPORT):
            status = Status.FOREIGN_DRAWS
    return values, status


def _array_table(log_likelihood: Any, plug_in: Any) -> pointwise.Table:
    values = (
        np.asarray(arrays.draws_first(log_likelihood)) if hasattr(log_likelihood, "shape") else None
    )
    if values is None or values.dtype.kind not in "iuf":
        raise InputError(
            "criteria needs a jb.Model, or a pointwise log-likelihood as an array of numbers, "
            f"not {type(log_likelihood).__name__}."
        )
    table = pointwise.of_array(values[None] if values.ndim == 2 else values)
    if plug_in is None:
        return table
    terms = arrays.widened(plug_in, "plug_in")
    if terms.shape not in ((), table.counted.shape):
        raise InputError(
            f"plug_in must be a total, or have shape {table.counted.shape}, not {terms.shape}."
        )
    return table._replace(plug_in=PlugIn(terms.sum()))


def _finish(
    table: pointwise.Table, num_parameters: int | None, given: Status, observed: Observed | None
) -> Criteria:
    parts = pointwise.summarise(table)
    found = jax.device_get(predictive.assemble(*parts, table.plug_in, num_parameters))
    names = [name for name in (*CRITERIA, *_PARTS) if name in found.figures]
    figures = {name: Figure(*map(float, found.figures[name])) for name in names}
    status = Status(int(found.status))
    messages = _explain(status, found.pointwise, table.num_draws)
    if given is Status.FOREIGN_DRAWS:
        status, messages = given, (given.message, *messages)
    elif given is not Status.OK:
        status = Status.UNRELIABLE_DRAWS
        messages = (f"{status.cause} {given.message}", *messages)
    notes = (*table.notes, *_cautions(figures, found.pointwise))
    if messages:
        text = " ".join(["Unreliable criteria.", *messages])
        warnings.warn(text, ReliabilityWarning, stacklevel=4)
    return Criteria(figures, found.pointwise, status, messages, notes, observed)


def _explain(status: Status, each: Pointwise, num_draws: int) -> tuple[str, ...]:
    if status is Status.INFLUENTIAL_POINTS:
        limit = predictive.max_pareto_k(num_draws)
        where = _listed(~(each.pareto_k <= limit))
        return (f"{status.message} Pareto k is above {limit:.2g} for {where}.",)
    if status in (Status.NAN_DENSITY, Status.DRAWS_OUTSIDE_SUPPORT):
        where = _listed(~np.isfinite(each.p_waic))
        return (f"The log-likelihood is not finite for {where}. Check the draws and the data.",)
    return () if status is Status.OK else (status.message,)


def _cautions(figures: dict[str, Figure], each: Pointwise) -> list[str]:
    notes = []
    if (wide := each.p_waic > _MAX_P_WAIC).any():
        notes.append(f"Prefer loo to waic: p_waic is above {_MAX_P_WAIC} for {_listed(wide)}.")
    if (heavy := each.pareto_k > _MAX_CPO_K).any():
        notes.append(f"Prefer loo to cpo, whose variance looks infinite for {_listed(heavy)}.")
    if "p_d" in figures and not 0 <= figures["p_d"].value < math.inf:
        notes.append("Prefer dic_variance to dic: the posterior mean fits worse than the draws.")
    return notes


def _listed(flags: np.ndarray) -> str:
    index = np.flatnonzero(flags).tolist()
    more = f" and {len(index) - 5} more" if len(index) > 5 else ""
    return f"observation{'s' * (len(index) > 1)} {', '.join(map(str, index[:5]))}{more}"


def _as_log_density(figure: Figure) -> Figure:
    return Figure(-figure.value / 2, figure.mcse / 2, figure.se / 2)
