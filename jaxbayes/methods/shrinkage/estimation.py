"""What follows from one rule: its estimates, their estimated risk, and whether it is minimax."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxbayes.core.errors import ReliabilityWarning, check_count, check_seed
from jaxbayes.methods.shrinkage import checks, geometry, numpy_rules, problems, risks, rules, stein
from jaxbayes.methods.shrinkage.problems import Problem

_JUMPS = (
    "The rule is discontinuous, so Stein's identity does not hold and its risk estimate is biased. "
    "Use shrinkage.risk, which needs no derivative."
)
_NOT_FINITE = "The rule or its derivative is not finite at some points."


@dataclass(frozen=True)
class Sure:
    """Stein's unbiased estimate of the risk, for each ``x``."""

    value: Any
    reliable: bool
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class MinimaxCheck:
    """A search for points that break the sufficient conditions for minimaxity."""

    minimax: bool
    """Whether the rule seems continuous, with SURE nowhere above the risk of ``X`` itself. For a
    marginal m, this says that ``sqrt(m)`` is superharmonic."""
    superharmonic: bool
    """The stronger condition on m itself, which mixtures inherit."""
    excess: float
    """The most by which SURE exceeds the risk of ``X``."""
    at: np.ndarray
    """Where it does so."""
    warnings: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.minimax


def estimate(rule: Any, x: Any, *, covariance: Any = 1.0, loss: Any = 1.0, df: Any = None) -> Any:
    """Apply a rule, or a ready-made marginal's estimator, to ``x`` of shape ``(..., p)``.

    Parameters
    ----------
    covariance, loss
        The covariance of ``x`` and the matrix of the quadratic loss: each a number, a diagonal or
        a positive definite matrix.
    df
        If given, ``covariance`` is an unbiased estimate whose scale comes from an independent
        chi-square of this many degrees. Ready-made rules use ``df / (df + 2)`` times it.
    """
    problems.refuse_tracing("estimate", "shrinkage.pure.estimate", x)
    return np.array(_estimate(rule, x, covariance, loss, df, allow_numpy=True))


def pure_estimate(
    rule: Any, x: Any, *, covariance: Any = 1.0, loss: Any = 1.0, df: Any = None
) -> Any:
    """`estimate` for use under ``jit``, ``vmap`` and ``grad``."""
    return _estimate(rule, x, covariance, loss, df, allow_numpy=False)


def _estimate(rule: Any, x: Any, covariance: Any, loss: Any, df: Any, *, allow_numpy: bool) -> Any:
    x = checks.points("x", x)
    p = x.shape[-1]
    given = problems.problem(covariance, loss, df, p)
    rule = problems.as_rule(rule)
    try:
        shift = problems.shift_program(rule, given, p)
    except problems.UntraceableError:
        if not allow_numpy or isinstance(rule, rules.Rule):
            raise
        return numpy_rules.estimates(rule, given, x.reshape(-1, p)).reshape(x.shape)
    return x + risks.shifts(shift, x.reshape(-1, p)).reshape(x.shape)


def sure(rule: Any, x: Any, *, covariance: Any = 1.0, loss: Any = 1.0, df: Any = None) -> Sure:
    """``trace(Q Sigma) + h' Q h + 2 trace(Q Dh Sigma)`` for ``h = rule(x) - x``, by autodiff.

    Its mean is the risk if the rule is weakly differentiable (Frontiers, Theorem 3.6). Autodiff
    does not notice a jump, so a search looks for one, and marks the result if it finds any. The
    arguments are those of `estimate`.
    """
    problems.refuse_tracing("sure", "shrinkage.pure.sure", x)
    x, rule = checks.points("x", x), problems.as_rule(rule)
    p = x.shape[-1]
    given = problems.problem(covariance, loss, df, p)
    value = np.array(stein.pure_sure(rule, x, covariance=covariance, loss=loss, df=df))[()]
    rows = x.reshape(-1, p)
    around = np.r_[problems.centres(rule, p), rows[:: -(-len(rows) // 4)]]
    notes = _warned(rule, given, around, value, np.random.default_rng(0))
    return Sure(value, not notes, notes)


def check_minimax(
    rule: Any, p: int, *, covariance: Any = 1.0, loss: Any = 1.0, seed: int = 0
) -> MinimaxCheck:
    """Test Corollaries 3.1 and 3.3 of Frontiers at points from 0.001 to 100,000 sds from a centre.

    Passing is evidence and no proof. Failing shows only that this sufficient condition fails:
    `risk` tells whether the risk really exceeds that of ``X``.
    """
    problems.refuse_tracing("check_minimax", "shrinkage.pure.sure", covariance, loss)
    check_count("p", p)
    check_seed(seed)
    rule, rng = problems.as_rule(rule), np.random.default_rng(seed)
    given = problems.problem(covariance, loss, None, p)
    centres = problems.centres(rule, p)
    count = int(np.clip(2**21 // p**2, 128, 4096))
    # Half the radii are where data fall near a centre, which is where most rules bend.
    radii = np.r_[np.geomspace(1e-3, 1e5, count), np.linspace(0, 3 * p**0.5 + 6, count + 1)[1:]]
    steps = rng.normal(size=(len(radii), p))
    # Rules that treat coordinates apart differ most along the axes and the diagonal.
    steps[::4] = np.arange(p) == rng.integers(p, size=(len(steps[::4]), 1))
    steps[1::8] = 1 + 0.01 * steps[1::8]
    steps *= radii[:, None] / np.linalg.norm(steps, axis=1, keepdims=True)
    x = centres[rng.integers(len(centres), size=len(steps))] + _coloured(given, steps)
    size, divergence = map(np.asarray, stein.terms(rule, given, x))
    excess = size + 2 * divergence
    notes = _warned(rule, given, centres, excess, rng)
    baseline = geometry.minimax_risk(given.covariance, given.loss, p)
    rounding = 1e-9 * (size + np.abs(divergence)) + 1e-14 * baseline
    minimax = not notes and bool(np.all(excess <= rounding))
    superharmonic = minimax and bool(np.all(size + divergence <= rounding))
    worst = np.argmax(excess)
    return MinimaxCheck(minimax, superharmonic, float(excess[worst]), x[worst], notes)


def _coloured(given: Problem, steps: np.ndarray) -> np.ndarray:
    if given.covariance.ndim == 2:
        return steps @ np.linalg.cholesky(given.covariance).T
    return steps * np.sqrt(given.covariance)


def _warned(
    rule: Any, given: Problem, around: np.ndarray, values: Any, rng: np.random.Generator
) -> tuple[str, ...]:
    notes = [] if np.isfinite(values).all() else [_NOT_FINITE]
    core = rule.rule if isinstance(rule, rules.Towards) else rule
    if not isinstance(core, rules.JamesStein | rules.Berger):
        p = around.shape[1]
        scales = np.tile(np.geomspace(1e-2, 1e3, 11), len(around))[:, None]
        origins = np.repeat(around, 11, axis=0)
        starts, ends = (
            origins + _coloured(given, reach * scales * rng.normal(size=origins.shape))
            for reach in (0.2, 2.0)
        )
        if stein.jumps(problems.shift_program(rule, given, p), starts, ends):
            notes.append(_JUMPS)
    for note in notes:
        warnings.warn(note, ReliabilityWarning, stacklevel=3)
    return tuple(notes)
