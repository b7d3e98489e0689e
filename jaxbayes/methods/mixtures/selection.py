"""Choosing the number of components, for one data set or many."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxbayes.core.devices import Workers, take
from jaxbayes.core.errors import InputError, ReliabilityWarning, check_count, check_seed
from jaxbayes.core.program import check_untraced
from jaxbayes.methods.mixtures import batches, checks, priors, scoring
from jaxbayes.methods.mixtures.batches import Batch
from jaxbayes.methods.mixtures.checks import Data
from jaxbayes.methods.mixtures.families import Family
from jaxbayes.methods.mixtures.fitting import Search
from jaxbayes.methods.mixtures.results import Selection, Selections

_PURE = "Use mixtures.pure.fit(key, y) there."
INFORMATION = ("bic", "aic", "icl")
MAX_DEFAULT_VALUES = 5000
"""By default, larger data get the information criteria alone."""


def select(
    y: Any,
    *,
    max_components: int | None = None,
    criteria: Any = None,
    family: str = "normal",
    covariance: str = "full",
    censored: Any = None,
    prior: priors.Prior | None = None,
    regularised: bool = False,
    min_sd: float | None = None,
    num_starts: int | None = None,
    tolerance: float | None = None,
    max_steps: int = Search.max_steps,
    accelerated: bool = True,
    num_particles: int | None = None,
    seed: int = 0,
    progress: Callable[[str], None] | None = None,
) -> Selection:
    """Fit mixtures of 1 to ``max_components`` components, and score each. Lower scores are better.

    Parameters
    ----------
    y
        ``(n,)`` or ``(n, d)``: an array, a Series or a DataFrame.
    max_components
        The default is 7, or as many as the rows allow.
    criteria
        Any of ``bic``, ``aic``, ``icl``, ``bic2``, ``dic``, ``uip`` and ``posterior``, and
        functions ``rule(fits, y)`` that return a score for each G. The default is all that apply
        but ``bic2``; past 5,000 values, it is the first three.
    family
        ``normal`` or ``weibull``.
    covariance
        ``full``, ``tied``, ``diagonal`` or ``spherical``. For one column, ``tied`` means equal
        variances or Weibull shapes, and the rest mean unequal ones.
    censored
        For Weibull components: true for each row whose value is only a lower bound.
    prior
        For the ``posterior`` criterion and for draws. See `mixtures.priors`.
    regularised
        Fit the posterior mode under Fraley and Raftery's weak prior, in place of the maximum.
    min_sd
        A component of fewer than five distinct values is a spike if its sd is less than this, on
        the log scale for Weibull. The default comes from the gaps between the values.
    num_starts, tolerance, max_steps
        EM's starts for each G, the gain in log-likelihood at which it stops, and its most steps.
    accelerated
        False gives plain EM, which stops sooner at the same tolerance.
    num_particles
        For the simulated criteria. Their errors fall as its square root.
    progress
        Called with the name of each slow step as it begins.
    """
    check_untraced("select", _PURE, y)
    kind = Family(family, covariance)
    data = checks.checked(y, censored, kind)
    notes = []
    if criteria is None and data.values.size > MAX_DEFAULT_VALUES:
        criteria = INFORMATION
        notes.append(
            f"With over {MAX_DEFAULT_VALUES:,} values, dic, uip and posterior are computed only if "
            "they are named among the criteria."
        )
    elif criteria is None:
        has_unit = kind.name == "normal" and len(data.names) == 1
        criteria = INFORMATION + (scoring.SIMULATED if has_unit else ("posterior",))
    most = checks.num_components(max_components, data, kind, ", ".join(data.names))
    if max_components is None and most < checks.DEFAULT_COMPONENTS:
        notes.append(f"There are too few rows for more than {most} components.")
    search = Search(num_starts, tolerance, max_steps, regularised, min_sd, accelerated).checked()
    request = _Request(kind, search, most, criteria, prior, num_particles, seed, progress)
    result = request.answer([data], 1, tuple(notes))[0]
    if not result.reliable:
        warnings.warn(" ".join(result.warnings), ReliabilityWarning, stacklevel=2)
    return result


def select_many(
    ys: Any,
    *,
    max_components: int | None = None,
    criteria: Any = INFORMATION,
    family: str = "normal",
    covariance: str = "full",
    censored: Any = None,
    prior: priors.Prior | None = None,
    regularised: bool = False,
    min_sd: float | None = None,
    num_starts: int | None = None,
    tolerance: float | None = None,
    max_steps: int = Search.max_steps,
    accelerated: bool = True,
    num_particles: int | None = None,
    seed: int = 0,
    devices: int | None = None,
) -> Selections:
    """`select` for each of many data sets, on all local devices.

    ``ys`` is ``(data set, n)``, ``(data set, n, d)``, or a list of data sets of any lengths, and
    ``censored`` matches it. ``devices`` limits the number of accelerators or CPU threads.
    """
    check_untraced("select_many", _PURE, ys)
    kind = Family(family, covariance)
    sets = _each(ys, "ys")
    flags = [None] * len(sets) if censored is None else _each(censored, "censored")
    if len(flags) != len(sets):
        raise InputError(f"censored has {len(flags)} data sets, but ys has {len(sets)}.")
    names = [f"ys[{number}]" for number in range(len(sets))]
    datasets = [checks.checked(y, c, kind, x) for y, c, x in zip(sets, flags, names, strict=True)]
    if len({len(data.names) for data in datasets}) > 1:
        raise InputError("Every data set in ys must have the same number of columns.")
    pairs = zip(datasets, names, strict=True)
    most = min(checks.num_components(max_components, data, kind, name) for data, name in pairs)
    search = Search(num_starts, tolerance, max_steps, regularised, min_sd, accelerated).checked()
    request = _Request(kind, search, most, criteria, prior, num_particles, seed)
    results = request.answer(datasets, devices)
    if len(failed := np.flatnonzero(~results.reliable)):
        warnings.warn(
            f"Unreliable selection for {len(failed)} of {len(results)} data sets. The first is "
            f"number {failed[0]}. {results[failed[0]].warnings[0]}",
            ReliabilityWarning,
            stacklevel=2,
        )
    return results


@dataclass(frozen=True)
class _Request:
    family: Family
    search: Search
    max_components: int
    criteria: Any
    prior: priors.Prior | None
    num_particles: int | None
    seed: int
    progress: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.num_particles is not None:
            check_count("num_particles", self.num_particles, least=64, most=2**20)
        if not isinstance(self.prior, priors.Prior | None):
            raise InputError(f"prior must be one from mixtures.priors, not {self.prior!r}.")

    def answer(
        self, datasets: list[Data], devices: int | None, notes: tuple[str, ...] = ()
    ) -> Selections:
        rules, batch = scoring.named(self.criteria, self.family), Batch.of(datasets)
        model = {"family": self.family.name, "covariance": self.family.covariance}
        options = model | vars(self.search) | {"max_components": self.max_components}
        # EM's starts are the same for every data set, so that a fit does not depend on its place.
        keys = np.tile(batches.keys_for(self.seed, 0, [0]), (len(datasets), 1))
        with Workers(devices) as workers:
            fits = batches.run(workers, batches.fit, keys, batch, **options)
            scores = {k: scoring.by_rule(k, x, fits, datasets) for k, x in rules.items() if x}
            batch = batch._replace(fits=fits)

            def simulated(name: str, fn: Callable[..., Any], **options: Any) -> Any:
                def run(number: int, chosen: np.ndarray) -> Any:
                    if self.progress:
                        self.progress(f"Simulating {name}" + f", run {number + 1}" * (number > 0))
                    keys, part = (
                        batches.keys_for(self.seed, 1 + number, chosen),
                        take(batch, chosen),
                    )
                    return batches.run(
                        workers, fn, keys, part, num_particles=self.num_particles, **options
                    )

                return scoring.pooled(run, len(datasets))

            if rules.keys() & scoring.UNIT_CRITERIA:
                found = simulated("uip and dic", batches.unit_information)
                scores |= {"uip": scoring.of_evidence(found), "dic": scoring.of_dic(found)}
            if "posterior" in rules:
                found = simulated("the posterior of G", batches.evidence, prior=self.prior)
                scores["posterior"] = scoring.of_evidence(found)
        scores = {name: scores[name] for name in rules}
        return Selections(fits, scores, self.prior, notes, datasets)


def _each(sets: Any, what: str) -> list[Any]:
    found = sets if isinstance(sets, list | tuple) else np.asarray(sets)
    if (
        (isinstance(found, np.ndarray) and found.ndim < 2)
        or not len(found)
        or not np.ndim(found[0])
    ):
        raise InputError(f"{what} must hold one or more data sets, along its first axis.")
    return list(found)
