"""A rule together with its covariance and loss, traced so that compiled code can be shared."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import NOT_TRACEABLE, InputError, first_line
from jaxbayes.core.program import Program, check_untraced, is_traced
from jaxbayes.methods.shrinkage import checks, geometry, marginals, rules
from jaxbayes.methods.shrinkage.geometry import Frame

_MARGINALS = (marginals.SphericalMarginal, marginals.Recentred, marginals.MultipleShrinkage)


class UntraceableError(InputError):
    """The rule fails under JAX, though it may work on NumPy arrays."""


class Problem(NamedTuple):
    """``X ~ N(theta, covariance)``, a quadratic loss, and the degrees of freedom if not known."""

    covariance: Any
    loss: Any
    df: Any
    frame: Frame


def problem(covariance: Any, loss: Any, df: Any, p: int) -> Problem:
    """Check the arguments. Concrete ones stay in NumPy, and compile nothing."""
    covariance, loss, df = geometry.checked(covariance, loss, df, p)
    frame = geometry.frame(covariance, loss, jnp if is_traced((covariance, loss)) else np)
    return Problem(covariance, loss, df, frame)


def as_rule(rule: Any) -> Any:
    """A `Rule` or a plain function. A ready-made marginal stands for its estimator."""
    checks.function("rule", rule, "x -> estimate")
    return rules.from_marginal(rule) if isinstance(rule, _MARGINALS) else rule


def centres(rule: Any, p: int) -> Any:
    """The points that a rule is known to shrink towards, or else the origin."""
    points = rule.centres() if isinstance(rule, rules.Rule) else [0.0]
    return (jnp if is_traced(points) else np).stack([point + np.zeros(p) for point in points])


def shift_program(rule: Any, given: Problem, p: int) -> Program:
    """``(x, ratio) -> estimate - x``, where the rule is told ``ratio`` times the covariance."""
    if isinstance(rule, rules.Rule):
        return traced(
            lambda data, x, ratio: rule.shift(x, data.frame, ratio * rules.plug_in(data.df)),
            given,
            np.zeros(p),
        )
    if given.df is not None and not rules.takes_two(rule):
        raise InputError("With df, a rule takes the estimated variance too: rule(x, variance).")

    def shift(fn: Callable[..., Any], data: Problem, x: Array, ratio: Array) -> Array:
        found = fn(x, ratio * data.covariance) if rules.takes_two(rule) else fn(x)
        return check_estimate(jnp.asarray(found, float), p) - x

    try:
        return Program.trace(lambda *args: shift(rule, *args), given, np.zeros(p), np.ones(()))
    except InputError:
        raise
    except Exception as error:
        raise _needs_jax(error) from error


def traced(fn: Callable[..., Any], given: Problem, argument: np.ndarray) -> Program:
    """Trace ``fn(given, argument, ratio)``."""
    try:
        return Program.trace(fn, given, argument, np.ones(()))
    except NOT_TRACEABLE as error:
        raise _needs_jax(error) from error


def _needs_jax(error: Exception) -> InputError:
    return UntraceableError(
        f"JAX cannot trace the rule ({first_line(error)}). Write it with jax.numpy, with "
        "jnp.where in place of if. Only estimate and the Monte Carlo risk take a NumPy rule, as a "
        "plain function x -> estimate."
    )


def check_estimate(estimate: Any, p: int) -> Any:
    """Refuse an estimate of the wrong shape."""
    if np.shape(estimate) != (p,):
        raise InputError(
            f"The rule must map x of shape ({p},) to an estimate of the same shape, but it "
            f"returned shape {np.shape(estimate)}. For a log-marginal, pass from_marginal(log_m)."
        )
    return estimate


def refuse_tracing(name: str, twin: str, *arguments: Any) -> None:
    """Send a caller who is under a JAX transformation to the pure twin."""
    check_untraced(f"shrinkage.{name}", f"Use {twin} there.", arguments)
