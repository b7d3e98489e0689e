"""`item_response`: the one-parameter model, with abilities summed out (*Frontiers* 12.2.1)."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.data.errors import name_rows, quote
from jaxbayes.data.formulas.identifiers import reason_to_skip
from jaxbayes.data.formulas.variables import Variables
from jaxbayes.inference import arrays, quantiles
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression import distributions, families
from jaxbayes.methods.regression.analysis import Analysis
from jaxbayes.methods.regression.designs.base import normal_rule, with_priors
from jaxbayes.methods.regression.estimates import Estimates, check_effort, described
from jaxbayes.methods.regression.families.base import Family, Parameter, Scale
from jaxbayes.methods.regression.families.binary import Binary
from jaxbayes.methods.regression.parts.scalars import scalars
from jaxbayes.methods.tables import as_input_errors
from jaxbayes_kernels import special

MAX_ITEMS = 500
_BATCHES, _DRAWS_IN_BATCH = 20, 10


class ItemResponse(Estimates):
    """From `item_response`. ``draws`` has each item's easiness, and the ``sd`` of the abilities."""

    items: tuple[str, ...]
    _family: Binary
    _subjects: tuple[np.ndarray, np.ndarray]

    def contrasts(self, reference: str, *, level: float | None = None) -> pd.DataFrame:
        """How much easier each other item is than this one."""
        check_choice("item", reference, self.items)
        others = [name for name in self.items if name != reference]
        gaps = np.stack([self.draws[name] - self.draws[reference] for name in others])
        return described(gaps, others, self._level(level))

    def abilities(self) -> pd.DataFrame:
        """Each row's posterior mean ability, its Monte Carlo error, and its posterior sd."""
        count, (labels, patterns) = _BATCHES * _DRAWS_IN_BATCH, self._subjects
        places = np.linspace(0, self.sample.diverging.size - 1, count).astype(int)
        draws = {k: x.reshape(-1, *x.shape[2:])[places] for k, x in self.sample.draws.items()}
        first, second = np.asarray(_moments(self._family, draws, self.model.data)).T.swapaxes(0, 1)
        means = first.reshape(len(first), _BATCHES, -1).mean(axis=2)
        sd = np.sqrt(second.mean(axis=1) - means.mean(axis=1) ** 2)
        table = {"mean": means.mean(axis=1), "mean_se": quantiles.chain_error(means), "sd": sd}
        return pd.DataFrame({name: values[patterns] for name, values in table.items()}, labels)


def item_response(
    data: Any,
    items: Any = None,
    family: str | Family = "logit",
    *,
    weights: str | None = None,
    prior: Mapping[str, Any] | None = None,
    level: float = 0.95,
    num_draws: int = 1000,
    seed: int = 0,
) -> ItemResponse:
    """A subject answers an item rightly with the probability ``link(ability + easiness)``.

    Parameters
    ----------
    data, items
        A table with a row for each subject, and its columns of 0 and 1, or no and yes. The default
        is all but identifiers. A missing answer is passed over.
    weights
        A column that says how many subjects gave each row's answers.
    prior
        For ``easiness``, for the abilities' ``sd``, or for a parameter of the link.
    """
    check_effort(level, num_draws, seed)
    if not isinstance(link := families.find(family), Binary):
        raise InputError(
            f"Item response needs a binary family, such as logit, and not {link.name}."
        )
    with as_input_errors():
        variables = Variables(data)
        names, answers, counts = _read(variables, items, weights)
    patterns, places = np.unique(answers, axis=0, return_inverse=True)
    nodes, log_weights = normal_rule(min(0.15, 0.6 / len(names) ** 0.5))
    sides = np.hstack([patterns == 0, patterns == 1]).T.astype(float)
    known = {"y": sides, "counts": np.bincount(places, counts), "nodes": nodes}
    given = {name: distributions.read(name, x) for name, x in (prior or {}).items()}
    defaults = {
        "easiness": Parameter(dist.Normal(0.0, 2.5 * link.spread), 0.0),
        "sd": Parameter(dist.Exponential(1 / link.spread), 1.0),
    } | link.parameters(Scale(0.0, link.spread))
    for name in given:
        check_choice("parameter in prior", name, defaults)
    if clash := set(names) & set(defaults):
        raise InputError(f"An item can't be named {quote(clash.pop())}. Rename that column.")
    built = scalars(defaults, given)
    priors = built.own["priors"] | {
        "easiness": built.own["priors"]["easiness"].expand([len(names)])
    }

    def terms(params: Params, data: Any) -> Array:
        return special.softmax_with_log_total(_log_joint(link, params, data))[1] * data["counts"]

    def report(draws: dict[str, Any]) -> dict[str, Any]:
        easiness = {name: draws["easiness"][..., j] for j, name in enumerate(names)}
        return easiness | {name: draws[name] for name in list(defaults)[1:]}

    model = with_priors(terms, priors, known | {"log_weights": log_weights})
    found = ItemResponse(Analysis(model, seed, searches=2), report, num_draws, level)
    found.items, found._family, found._subjects = names, link, (variables.labels, places)
    found.heading = f"Link {link.name}, {counts.sum():,.0f} subjects and {len(names)} items."
    found.priors, found.notes = built.priors, (*variables.notes, *_constant(names, answers, counts))
    return found.warned()


def _read(
    variables: Variables, items: Any, weights: str | None
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The items' names, the answers with -1 for a missing one, and each row's weight."""
    counts = np.ones(len(variables.labels))
    if weights is not None:
        counts = variables.numbers(weights := variables.resolve(weights))
    if not (counts >= 0).all() or not counts.any():
        raise InputError(f"The weights {weights!r} must be 0 or more in every row, and not all 0.")
    names = tuple(map(variables.resolve, arrays.as_names(items, "items", "columns"))) or tuple(
        x for x in variables.names if x != weights and not reason_to_skip(x, variables)
    )
    if not 2 <= len(names) <= MAX_ITEMS:
        raise InputError(f"Give from 2 to {MAX_ITEMS} items, not {len(names):,}.")
    answers = np.column_stack([variables.numbers(name) for name in names])
    for name, column in zip(names, answers.T, strict=True):
        if (bad := ~(np.isnan(column) | np.isin(column, (0, 1)))).any():
            raise InputError(
                f"The item {quote(name)} must be 0 or 1, but not so in "
                f"{name_rows(variables.labels[bad])}. Recode it, or name the items."
            )
    return names, np.nan_to_num(answers, nan=-1).astype(np.int8), counts


def _constant(names: tuple[str, ...], answers: np.ndarray, counts: np.ndarray) -> list[str]:
    one_sided = (counts @ (answers == 0)) * (counts @ (answers == 1)) == 0
    listed = ", ".join(quote(names[j]) for j in np.flatnonzero(one_sided))
    return [f"All answer alike, so only the prior limits the easiness of {listed}."] * bool(listed)


def _log_joint(link: Binary, params: Params, data: Any) -> Array:
    """Of each node of the ability and each pattern of answers."""
    eta = params["sd"] * data["nodes"][:, None] + params["easiness"][None]
    values = link.prepared(params)
    sides = jnp.hstack([link.log_outcome(eta, outcome, values) for outcome in (0.0, 1.0)])
    return sides @ data["y"] + data["log_weights"][:, None]


@partial(jax.jit, static_argnums=0)
def _moments(link: Binary, draws: Params, data: Any) -> Array:
    def one(params: Params) -> Array:
        abilities = params["sd"] * data["nodes"]
        return jnp.stack([abilities, abilities**2]) @ jax.nn.softmax(
            _log_joint(link, params, data), 0
        )

    return jax.lax.map(one, draws)
