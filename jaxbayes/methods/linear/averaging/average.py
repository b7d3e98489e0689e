"""Bayesian model averaging for the linear model."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jaxbayes.core.errors import (
    InputError,
    ReliabilityWarning,
    check_choice,
    check_count,
    check_number,
    check_seed,
)
from jaxbayes.core.program import check_untraced
from jaxbayes.inference.status import Status
from jaxbayes.methods.linear.averaging import chains, discovery, layout, listed, sums, sweeps
from jaxbayes.methods.linear.averaging.exact import Exact
from jaxbayes.methods.linear.averaging.outcomes import Outcome
from jaxbayes.methods.linear.averaging.priors import Priors
from jaxbayes.methods.linear.averaging.problem import Problem
from jaxbayes.methods.linear.averaging.result import Average
from jaxbayes.methods.linear.averaging.sampled import Sampled
from jaxbayes.methods.linear.averaging.terms import Terms
from jaxbayes.methods.linear.design import Design, read

METHODS = tuple(dict.fromkeys(["auto", "exact", *chains.RULES, *discovery.ROUNDS]))
_MOST_ADAPTED = 500
_LEAST_GAIN = 0.1


def average(
    X: Any,
    y: Any,
    *,
    prior: str = "zellner-siow",
    g: float | None = None,
    a: float | None = None,
    model_prior: str = "beta-binomial",
    expected_size: float | None = None,
    max_size: int | None = None,
    force: Any = (),
    groups: Mapping[str, Sequence[Any]] | None = None,
    heredity: bool = True,
    method: str = "auto",
    window: float | None = None,
    target_se: float = 0.005,
    max_steps: int | None = None,
    num_chains: int | None = None,
    devices: int | None = None,
    once: bool = False,
    seed: int = 0,
) -> Average:
    """Weigh every subset of the predictors by its posterior probability.

    Every model has an intercept, and the prior ``1/sigma²`` for it and the noise variance. Its
    coefficients have the prior ``N(0, g sigma² (X'X)⁻¹)``, with ``X`` its centred columns.

    Parameters
    ----------
    X, y
        A matrix or DataFrame and a vector, or a formula and a DataFrame.
    prior
        ``zellner-siow`` (``g ~ InverseGamma(1/2, n/2)``), ``g`` (fixed at ``g``, by default
        ``n``), ``hyper-g`` (density ``(1 + g)^(-a/2)``, by default ``a = 3``), ``empirical-bayes``
        (each model's best g) or ``bic`` (least squares, with weights ``exp(-BIC/2)``).
    model_prior
        ``beta-binomial``, which corrects for the number of terms tried, ``uniform`` or
        ``bernoulli``.
    expected_size
        The prior mean number of optional terms. The default is half of them.
    max_size
        The most columns in a model. The default is all, or half the rows if all would be too many.
    force
        Names or positions of terms to put in every model.
    groups
        Names for lists of columns that enter together. A factor's always do.
    heredity
        Whether an interaction or a power needs its lower terms.
    method
        ``auto`` is ``exact`` up to about 30 terms, and ``tempered`` beyond. The other samplers are
        ``gibbs``, ``nott-kohn`` and ``mc3``. ``fincs``, ``shotgun`` and ``without-replacement``
        only list good models.
    window
        Occam's window: keep the models within this of the best, in twice the log posterior.
    target_se, max_steps, num_chains
        Chains stop when they agree and each inclusion probability has this error, or after this
        many steps each.
    devices
        How many accelerators or CPU threads to use. It does not change the result.
    once
        Whether no other problem of this shape will follow. An enumeration of 20 to 24 terms then
        ends sooner, because it is not compiled.

    Examples
    --------
    >>> from jaxbayes.data import load
    >>> average("y ~ age + bmi + bp", load("diabetes")).median_model
    ('bmi', 'bp')
    """
    check_untraced("linear.average", "Use linear.pure.average(key, x, y) there.", X, y)
    priors = Priors(prior, g, a, model_prior, expected_size, max_size)
    _check_search(method, window, target_se, max_steps, num_chains)
    check_seed(seed)
    design = read(X, y, groups=groups)
    problem = _pose(design, priors, force, heredity)
    chosen = layout.choose_method(method, problem.terms)
    outcome: Outcome
    if not problem.terms.num_optional:
        chosen = "exact"
    elif chosen != "exact":
        _check_reachable(design, problem)
    if chosen == "exact":
        outcome = Exact(problem, window, devices, once)
    elif chosen in chains.RULES and window is None:
        if chosen == "nott-kohn" and len(design.terms) > _MOST_ADAPTED:
            raise InputError(f"nott-kohn takes at most {_MOST_ADAPTED} terms. Use the default.")
        effort = {"num_chains": num_chains, "max_steps": max_steps, "devices": devices}
        outcome = Sampled(problem, chosen, seed=seed, target_se=target_se, **effort)
    else:
        chosen = chosen if chosen in discovery.ROUNDS else "mc3"
        outcome = listed.Listed(problem, chosen, window, seed, max_steps)
    if chosen != "exact":
        _check_collinear(design, problem, outcome)
    problems = _warnings(design, outcome)
    for text in problems:
        warnings.warn(text, ReliabilityWarning, stacklevel=2)
    notes = (*design.notes, *_notes(problem, outcome, window, target_se))
    return Average(
        design, problem, outcome, method=chosen, seed=seed, notes=notes, warnings=problems
    )


def _check_search(
    method: str, window: Any, target_se: float, max_steps: int | None, num_chains: int | None
) -> None:
    check_choice("method", method, METHODS)
    check_number("target_se", target_se, 0, 1)
    if window is not None and window != 0:
        check_number("window", window, 0)
    if window is not None and method in chains.RULES and method not in discovery.ROUNDS:
        raise InputError(f"Occam's window needs a list of models. Use 'mc3', not {method!r}.")
    if max_steps is not None:
        check_count("max_steps", max_steps)
    if num_chains is not None:
        check_count("num_chains", num_chains, least=8, most=4096)


def _pose(design: Design, priors: Priors, force: Any, heredity: bool) -> Problem:
    named = [force] if isinstance(force, str | int | np.integer) else () if force is None else force
    forced = [design.find(term) for term in named]
    terms = Terms.of(design.term_of, forced, design.parents if heredity else ())
    problem = Problem(design.x, design.y, terms, priors)
    if problem.largest < 1:
        raise InputError(f"{len(design.y)} rows are too few to weigh any predictor. Add rows.")
    if forced and not listed.fit_all(problem, terms.is_forced[None]).full_rank[0]:
        raise InputError("The forced terms have dependent columns. Force fewer of them.")
    return problem


def _check_reachable(design: Design, problem: Problem) -> None:
    """Refuse a term that is so near its lower terms that a search would never let it in."""
    term_of = problem.terms.term_of
    for term, parents in enumerate(design.parents):
        if not parents:
            continue
        columns = np.append(
            np.flatnonzero(np.isin(term_of, parents)), np.flatnonzero(term_of == term)
        )
        pivots = np.diagonal(np.linalg.qr(problem.x[:, columns], mode="r"))
        if (abs(pivots[len(columns) - problem.terms.widths[term] :]) <= sweeps.DEPENDENT).any():
            raise InputError(
                f"{design.terms[term]!r} is too nearly a combination of its lower terms to be "
                "searched. Wrap each column that lies far from zero in center(), or use poly()."
            )


def _check_collinear(design: Design, problem: Problem, outcome: Outcome) -> None:
    """Refuse a search that missed a better model, in which nearly collinear columns cancel."""
    if not design.collinear:
        return
    terms, top = problem.terms, outcome.top(1).masks[0]
    masks = np.tile(top, (len(design.collinear) + 1, 1))
    for mask, columns in zip(masks[1:], design.collinear, strict=True):
        wanted = terms.term_of[columns]
        mask[wanted] = True
        mask[[parent for child, parent in terms.needs if child in wanted]] = True
    found = listed.fit_all(problem, masks)
    size, count = found.used.sum(axis=1), (masks & ~terms.is_forced).sum(axis=1)
    scores = problem.scoring(size.max()).score(size, count, found.residual)
    gains = np.where(found.full_rank, scores - scores[0], 0)
    if gains.max() > _LEAST_GAIN:
        names = [repr(design.columns[j]) for j in design.collinear[gains.argmax() - 1]]
        raise InputError(
            f"The response depends on the small differences between {', '.join(names)}, which are "
            "too nearly collinear to be searched. Give the difference as a column, as in I(b - a)."
        )


def _warnings(design: Design, outcome: Outcome) -> tuple[str, ...]:
    if outcome.status != Status.CHAINS_DISAGREE:
        return () if outcome.status == Status.OK else (outcome.status.message,)
    with np.errstate(invalid="ignore", divide="ignore"):
        apart = np.nan_to_num(sums.disagreement(outcome.sums), nan=np.inf)
    worst = np.argsort(-apart)[: min((apart > sums.MOST_DISAGREEMENT).sum(), 3)]
    return (
        f"The chains disagree about {', '.join(repr(design.terms[term]) for term in worst)} "
        f"(R-hat {np.sqrt(1 + apart.max()):.3f}, above 1.01), so the errors may be too small. "
        "Raise max_steps, or group or drop terms that stand in for each other.",
    )


def _notes(
    problem: Problem, outcome: Outcome, window: float | None, target_se: float
) -> Iterator[str]:
    terms, found = problem.terms, sums.pool(outcome.sums)
    if terms.needs:
        yield "Interactions and powers enter only with their lower terms."
    if problem.largest < problem.x.shape[1]:
        note = f"Models have at most {problem.largest:,} columns"
        full = found.counts[problem.largest - terms.forced_columns :].sum()
        yield note + (
            f", and {full:.0%} of the posterior is at that limit." if full > 0.01 else "."
        )
    if window is not None:
        yield f"Only the models within {window:g} BIC units of the best are averaged."
    if outcome.status == Status.OK and found.inclusion_se.max() > target_se:
        yield f"The steps ran out before every error was under {target_se:g}. Raise max_steps."
