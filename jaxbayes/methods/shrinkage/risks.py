"""``risk``: choosing between quadrature and simulation, and reporting what came of it."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy import pandas as pd

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice, check_count
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays, tables
from jaxbayes.methods.shrinkage import checks, geometry, numpy_rules, problems, risk_formulas, rules
from jaxbayes.methods.shrinkage.problems import Problem
from jaxbayes.methods.shrinkage.risk_formulas import RiskArrays, RiskStatus

_EXACT_ROUTE = "For a spherical rule, use method='exact'."
_MESSAGES = {
    RiskStatus.NOT_FINITE: "The loss is not finite. The rule returns NaN, or has no finite risk.",
    RiskStatus.NOT_CONVERGED: (
        "The quadrature did not converge. The risk may be infinite, or the rule very rough."
    ),
    RiskStatus.INFINITE_VARIANCE: (
        "The rule has a pole that gives the loss an infinite variance, so the standard error "
        f"means nothing. Take the rule's positive part. {_EXACT_ROUTE}"
    ),
    RiskStatus.HEAVY_TAILS: (
        "A few draws dominate the loss, whose variance may be infinite, so the standard error "
        f"cannot be trusted. Raise num_draws. {_EXACT_ROUTE}"
    ),
}


@dataclass(frozen=True, repr=False)
class Risk(tables.Tabular):
    """The risk at each theta. The arrays have theta's shape, less its last axis."""

    value: Any
    se: Any
    """The Monte Carlo standard error, which is zero if ``exact``."""
    reliable: Any
    norm: Any
    """``|theta|``, to plot against."""
    exact: bool
    minimax_risk: float
    """The risk of the observation itself."""
    warnings: tuple[str, ...]

    def summary(self) -> pd.DataFrame:
        """A row for each theta."""
        columns = {"norm": self.norm, "risk": self.value, "se": self.se, "reliable": self.reliable}
        return pd.DataFrame({name: np.ravel(column) for name, column in columns.items()})

    def _remarks(self) -> tuple[str, ...]:
        how = "Exact" if self.exact else "Monte Carlo"
        return (f"{how}. The observation itself has risk {self.minimax_risk:.4g}.", *self.warnings)


def risk(
    rule: Any,
    theta: Any,
    *,
    covariance: Any = 1.0,
    loss: Any = 1.0,
    df: Any = None,
    method: str = "auto",
    num_draws: int | None = None,
    seed: int = 0,
) -> Risk:
    """``E (d - theta)' loss (d - theta)``, where ``d = rule(X)`` and ``X ~ N(theta, covariance)``.

    Parameters
    ----------
    rule
        A ready-made rule or marginal, which adapts to the covariance and the loss. Or any function
        ``x -> estimate`` of one vector, in JAX or NumPy, which sees ``X`` as it is.
    theta
        Shape ``(..., p)``.
    covariance, loss
        Each a number, a diagonal or a positive definite matrix.
    df
        If given, the rule knows only an estimate, ``covariance * chi^2_df / df``. A plain function
        gets it as its second argument.
    method
        ``"auto"`` is exact for rules that are spherical by construction, if ``loss @ covariance``
        is a multiple of the identity, and otherwise ``"monte_carlo"``. ``"exact"`` declares a plain
        JAX function spherical, and refuses it if a numerical check finds that it is not.
    num_draws, seed
        For Monte Carlo. Every theta, and every rule given the same two, meets the same noise.
    """
    problems.refuse_tracing("risk", "shrinkage.pure.risk(key, rule, theta)", theta)
    theta = checks.points("theta", theta)
    given = problems.problem(covariance, loss, df, theta.shape[-1])
    key = arrays.seed_key(seed)
    found, exact = _risk(key, rule, theta, given, method, num_draws, on_host=True)
    value, se, status = (np.array(part).reshape(theta.shape[:-1])[()] for part in found)
    notes = tuple(_MESSAGES[RiskStatus(code)] for code in np.unique(status) if code)
    for note in notes:
        warnings.warn(note, ReliabilityWarning, stacklevel=2)
    baseline = float(geometry.minimax_risk(given.covariance, given.loss, theta.shape[-1]))
    return Risk(value, se, status == 0, np.linalg.norm(theta, axis=-1), exact, baseline, notes)


def pure_risk(
    key: Any,
    rule: Any,
    theta: Any,
    *,
    covariance: Any = 1.0,
    loss: Any = 1.0,
    df: Any = None,
    method: str = "auto",
    num_draws: int | None = None,
) -> RiskArrays:
    """`risk` for use under ``jit`` and ``vmap``. The key may be None where the risk is exact.

    A traced covariance or loss counts as round only if it is a number. ``method="exact"`` needs a
    rule that is spherical by construction, such as ``Spherical(fn)``.
    """
    theta = checks.points("theta", theta)
    given = problems.problem(covariance, loss, df, theta.shape[-1])
    found, _ = _risk(key, rule, theta, given, method, num_draws, on_host=False)
    return RiskArrays(*(part.reshape(theta.shape[:-1]) for part in found))


def _risk(
    key: Any, rule: Any, theta: Any, given: Problem, method: str, num_draws: Any, *, on_host: bool
) -> tuple[RiskArrays, bool]:
    check_choice("method", method, ["auto", "exact", "monte_carlo"])
    rule, p = problems.as_rule(rule), theta.shape[-1]
    thetas = theta.reshape(-1, p)
    num_draws = risk_formulas.default_draws(p) if num_draws is None else num_draws
    check_count("num_draws", num_draws, least=256)
    scalar = given.covariance.ndim == given.loss.ndim == 0
    spread = given.frame.spread
    is_round = scalar or (checks.is_concrete(spread) and spread < 1 + 1e-10)
    if method != "monte_carlo" and is_round and isinstance(rule, rules.Radial | rules.Towards):
        return _exact_for(rule, thetas, given), True
    try:
        shift = problems.shift_program(rule, given, p)
    except problems.UntraceableError:
        if not on_host or method == "exact" or isinstance(rule, rules.Rule):
            raise
        return numpy_rules.simulated(key, rule, thetas, given, num_draws), False
    if method == "exact":
        if not (scalar and on_host):
            raise InputError(
                "method='exact' needs a spherical rule, such as james_stein or Spherical(fn), and "
                "loss @ covariance a multiple of the identity. Use method='monte_carlo'."
            )
        _check_spherical(shift, thetas, float(given.covariance))
        return _exact_along_axis(shift, thetas), True
    if key is None:
        raise InputError("This risk needs Monte Carlo, so the first argument must be a key.")
    dimension = rule.dimension(p) if isinstance(rule, rules.Rule) else p
    return _simulated(key, shift, thetas, problems.centres(rule, p), dimension, num_draws), False


def _exact_for(rule: rules.Radial | rules.Towards, thetas: Any, given: Problem) -> RiskArrays:
    core = rule.rule if isinstance(rule, rules.Towards) else rule
    dimension = rule.dimension(thetas.shape[1])

    def squared_norm(data: Problem, theta: Array, _: Array) -> Array:
        return jnp.sum(rule.reduced(theta, data.frame)[1] ** 2) / data.frame.variance

    def shrinkage(data: Problem, t: Array, ratio: Array) -> Array:
        variance = data.frame.variance
        return core.shrinkage(t * variance, ratio * rules.plug_in(data.df) * variance, dimension)

    norms = problems.traced(squared_norm, given, np.zeros(thetas.shape[1]))
    factor = problems.traced(shrinkage, given, np.zeros(()))
    return _exact(norms, factor, thetas, core.breaks(dimension), dimension)


@partial(jax.jit, static_argnums=4)
def _exact(norms: Program, factor: Program, thetas: Array, breaks: Any, p: int) -> RiskArrays:
    given = factor.data
    squared_norms = jax.vmap(norms.bind(), (0, None))(thetas, jnp.ones(()))
    if breaks is not None:
        breaks = [each * rules.plug_in(given.df) for each in breaks]
    found = risk_formulas.exact_excess(factor.bind(), squared_norms, p, breaks, given.df)
    return _from_excess(given, thetas.shape[1], *found)


@jax.jit
def _exact_along_axis(shift: Program, thetas: Array) -> RiskArrays:
    given, shift_fn, p = shift.data, shift.bind(), thetas.shape[1]

    def shrinkage(t: Array, ratio: Array) -> Array:
        norm = jnp.sqrt(t * given.covariance)
        return -shift_fn(jnp.zeros(p).at[0].set(norm), ratio)[0] / norm

    squared_norms = jnp.sum(thetas**2, axis=1) / given.covariance
    found = risk_formulas.exact_excess(shrinkage, squared_norms, p, None, given.df)
    return _from_excess(given, p, *found)


def _from_excess(given: Problem, p: int, excess: Array, status: Array) -> RiskArrays:
    value = geometry.minimax_risk(given.covariance, given.loss, p) + given.frame.gain * excess
    return RiskArrays(value, jnp.zeros_like(value), status)


@partial(jax.jit, static_argnums=(4, 5))
def _simulated(
    key: Array, shift: Program, thetas: Array, centres: Array, dimension: int, num_draws: int
) -> RiskArrays:
    covariance, loss, df, _ = shift.data
    shift_fn = shift.bind()
    found = risk_formulas.simulated(key, shift_fn, thetas, covariance, loss, df, num_draws)
    probes = risk_formulas.pole_probes(centres, covariance)
    return risk_formulas.marked_for_poles(found, shifts(shift, probes), dimension)


def _check_spherical(shift: Program, thetas: np.ndarray, variance: float) -> None:
    """Compare the rule, where the data fall and at all scales, with itself on the first axis."""
    count, p = thetas.shape
    rng = np.random.default_rng(0)
    size = max(count, min(2048, 2**20 // p))
    near = thetas[np.arange(size) % count] + rng.normal(size=(size, p)) * variance**0.5
    wide = rng.normal(size=(64, p)) * np.geomspace(1e-3, 1e3, 64)[:, None] * variance**0.5
    x = np.concatenate([near, wide])
    norms = np.linalg.norm(x, axis=1, keepdims=True)
    found, on_axis = np.split(np.asarray(shifts(shift, np.r_[x, norms * np.eye(1, p)])), 2)
    expected = on_axis[:, :1] * x / norms
    gaps = np.linalg.norm(found - expected, axis=1)
    if not np.all(gaps <= 1e-9 * np.abs(on_axis[:, 0]) + 1e-13 * norms[:, 0]):
        raise InputError(
            "The rule is not spherical: it is not x times a function of |x|. Use "
            "method='monte_carlo', or Towards(Spherical(fn), centre) if it has another centre."
        )


@jax.jit
def shifts(shift: Program, x: Array) -> Array:
    """The estimate less ``x``, for each row."""
    return jax.vmap(shift.bind(), (0, None))(x, jnp.ones(()))
