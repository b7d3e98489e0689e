"""`compare`: regressions of one response, by their evidence."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import (
    InputError,
    ReliabilityWarning,
    check_choice,
    check_number,
    check_seed,
)
from jaxbayes.core.program import check_untraced
from jaxbayes.core.text import printable
from jaxbayes.inference import comparison
from jaxbayes.inference.evidence import Evidence
from jaxbayes.methods.regression import reading
from jaxbayes.methods.regression.analysis import Analysis
from jaxbayes.methods.regression.families.base import Family
from jaxbayes.methods.regression.posing import Priors

MAX_MODELS = 1000


class Candidate(NamedTuple):
    """One model of a comparison."""

    formula: str
    family: str
    priors: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class RegressionComparison(comparison.Comparison):
    """A `Comparison` of regressions.

    Attributes
    ----------
    candidates
        Each model's formula, family and priors.
    scaled
        If asked for: the comparisons with the coefficients' priors half and twice as wide.
    """

    candidates: dict[str, Candidate]
    num_rows: int
    notes: tuple[str, ...]
    scaled: dict[str, comparison.Comparison]

    def summary(self) -> pd.DataFrame:
        """As for any comparison, with the log Bayes factors under any scaled priors."""
        table = super().summary()
        for label, other in self.scaled.items():
            factors = [other.bayes_factor(name, self.best) for name in table.index]
            table[f"log_bf_{label}"] = [factor.log_bf for factor in factors]
            table[f"log_bf_{label}_se"] = [factor.se for factor in factors]
            table["reliable"] &= np.array([factor.reliable for factor in factors])
        return table

    def _shown(self) -> pd.DataFrame:
        return self.summary().drop(columns="prior")

    def _remarks(self) -> tuple[str, ...]:
        users: dict[tuple[str, ...], list[str]] = {}
        for name, each in self.candidates.items():
            users.setdefault(each.priors, []).append(name)
        whose = [f" of {' and of '.join(names)}" * (len(users) > 1) for names in users.values()]
        priors = [
            f"Priors{of}: {'; '.join(words)}." for of, words in zip(whose, users, strict=True)
        ]
        lines = (
            *super()._remarks(),
            f"All use the same {self.num_rows:,} rows.",
            *priors,
            *self.notes,
        )
        return tuple(map(printable, lines))


def compare(
    formulas: str | Sequence[str | tuple[str, str | Family]],
    data: Any,
    family: str | Family | Sequence[str | Family] | None = None,
    *,
    prior: str | Mapping[str, Any] = "default",
    g: float | None = None,
    prior_scale: float = 1.0,
    weights: str | None = None,
    sensitivity: bool = False,
    target_se: float | None = None,
    seed: int = 0,
) -> RegressionComparison:
    """Bayes factors and probabilities for regressions, on the rows that all of them can use.

    Parameters
    ----------
    formulas, family
        Each formula is tried with each family, unless it comes as a pair ``(formula, family)``.
    prior
        As in `fit`. A named prior goes to the models that have that parameter.
    sensitivity
        Whether to repeat the comparison with the coefficients' priors half and twice as wide.
    target_se
        For each log evidence.
    """
    check_untraced("regression.compare", "Use regression.pure.model(x, y) there.")
    check_seed(seed)
    check_number("target_se", target_se, 0)
    pairs = _pairs(formulas, family)
    texts = list(dict.fromkeys(formula for formula, _ in pairs))
    readers = dict(zip(texts, reading.readers(texts, data, weights), strict=True))
    chosen = [(readers[text], reading.family_for(readers[text], kind)) for text, kind in pairs]
    is_mixed = len({kind for _, kind in chosen}) > 1
    models = {x.formula + f" [{kind.name}]" * is_mixed: (x, kind) for x, kind in chosen}
    if len(models) < max(len(chosen), 2):
        raise InputError(
            "Give two or more different models: several formulas, or several families."
        )

    def posed(factor: float) -> dict[str, reading.Read]:
        priors = Priors(prior, g, prior_scale * factor, shared=True)
        return {name: reading.read(*pair, priors) for name, pair in models.items()}

    reads = posed(1)
    _check_comparable(reads, prior)
    seeds = iter(np.random.SeedSequence(seed).generate_state(3 * len(reads)).tolist())

    def weighed(reads: Mapping[str, reading.Read]) -> comparison.Comparison:
        found: dict[str, Evidence] = {
            name: Analysis.of(read.regression, next(seeds)).evidence(target_se)
            for name, read in reads.items()
        }
        with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
            return comparison.compare(found)

    plain = weighed(reads)
    result = RegressionComparison(
        plain.evidences,
        plain.prior,
        plain.probability,
        plain.probability_se,
        {name: _candidate(read) for name, read in reads.items()},
        len(chosen[0][0].frame.labels),
        tuple(dict.fromkeys(note for read in reads.values() for note in _notes(read))),
        {"half": weighed(posed(0.5)), "double": weighed(posed(2))} if sensitivity else {},
    )
    if not result.reliable:
        message = " ".join(["Unreliable comparison.", *result.warnings])
        warnings.warn(message, ReliabilityWarning, stacklevel=2)
    return result


def _pairs(formulas: Any, family: Any) -> list[tuple[str, Any]]:
    entries = list(formulas) if isinstance(formulas, list | tuple) else [formulas]
    kinds = list(family) if isinstance(family, list | tuple) and family else [family]
    pairs: list[Any] = []
    for entry in entries:
        pairs += itertools.product([entry], kinds) if isinstance(entry, str) else [entry]
    if not all(
        isinstance(x, tuple | list) and len(x) == 2 and isinstance(x[0], str) for x in pairs
    ):
        raise InputError('The formulas come first, and then the data: (["y ~ a", "y ~ b"], data).')
    if len(pairs) > MAX_MODELS:
        raise InputError(f"{len(pairs):,} models are too many. The limit is {MAX_MODELS:,}.")
    return pairs


def _candidate(read: reading.Read) -> Candidate:
    regression = read.regression
    return Candidate(read.reader.formula, regression.density.family.name, regression.priors)


def _notes(read: reading.Read) -> tuple[str, ...]:
    if "original" not in read.regression.model.data or not read.reader.original:
        return read.notes
    response, column = read.reader.matrix.response, read.reader.original.name
    return *read.notes, f"The evidence for {response} is put on the scale of {column}."


def _check_comparable(reads: Mapping[str, reading.Read], prior: Any) -> None:
    """Evidences compare only as probabilities, or only as densities, of the same observations."""
    (first, one), *others = ((name, read.regression) for name, read in reads.items())
    for name, other in others:
        pair, (a, b) = f"{first!r} and {name!r}", (one.model.data, other.model.data)
        if one.density.family.discrete != other.density.family.discrete:
            raise InputError(
                f"{pair} can't be compared: one gives probabilities of whole numbers, and the "
                "other a density. Choose families of one kind."
            )
        if not np.array_equal(a.get("original", a["y"]), b.get("original", b["y"])):
            raise InputError(
                f"{pair} have different responses. They must be one column, or transforms of it "
                "that rise or fall smoothly, such as log(y)."
            )
        usual = {"event": 1, "start": 0, "strata": -1}
        if any(np.any(a.get(role, x) != b.get(role, x)) for role, x in usual.items()):
            raise InputError(f"{pair} differ in their censoring, entry or strata. Make them alike.")
    names = {name for read in reads.values() for name in read.regression.names}
    for name in prior if isinstance(prior, Mapping) else ():
        check_choice("parameter in prior", name, ["coefficients", *names])
