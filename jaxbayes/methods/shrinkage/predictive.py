"""Predicting a second normal observation from a first, under a shrinkage prior (Frontiers 3.2)."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxbayes.core.errors import (
    NOT_TRACEABLE,
    InputError,
    ReliabilityWarning,
    check_choice,
    check_count,
    first_line,
)
from jaxbayes.core.program import Program
from jaxbayes.inference.arrays import seed_key
from jaxbayes.methods.shrinkage import checks, marginals, problems
from jaxbayes.methods.shrinkage import predictive_formulas as formulas

_BUNDLED = (marginals.Uniform, marginals.Harmonic, marginals.Strawderman)
_MAX_HEAT_DEFECT = 1e-3
# Sound draws stray this many standard errors from their mean about once in a million calls.
_MAX_STRAY, _LEAST_CHECKED = 5.0, 200


@dataclass(frozen=True, eq=False)
class PredictiveRisk:
    """A Kullback-Leibler risk in nats, and its ``gain`` over the uniform prior's.

    ``se`` is the Monte Carlo error of both, and is 0 where they are ``exact``.
    """

    value: np.ndarray
    gain: np.ndarray
    se: np.ndarray
    exact: bool
    warnings: tuple[str, ...] = ()

    @property
    def reliable(self) -> bool:
        """Whether there is no warning."""
        return not self.warnings


@dataclass(frozen=True, eq=False)
class PredictiveDensity:
    """The distribution of ``y`` given ``x``. Its ``mean`` is the prior's estimate of theta."""

    log_m: marginals.LogMarginal
    x: np.ndarray
    variance: float
    future_variance: float
    mean: np.ndarray
    warnings: tuple[str, ...] = ()

    def log_density(self, y: Any) -> np.ndarray:
        """At each ``y``, of shape ``(..., p)``."""
        problems.refuse_tracing(
            "PredictiveDensity.log_density", "shrinkage.pure.predictive_log_density", y
        )
        return compiled(
            lambda x, y, given: formulas.predictive_log_density(self.log_m, x, y, **given),
            self.x,
            rows("y", y, len(self.x)),
            self._variances,
        )

    def draw(
        self, num_draws: int = 1000, *, num_steps: int | None = None, seed: int = 0
    ) -> np.ndarray:
        """Independent draws, ``(num_draws, p)``. More ``num_steps`` lessen their small bias."""
        problems.refuse_tracing("PredictiveDensity.draw", "shrinkage.pure.predictive_draws")
        check_count("num_draws", num_draws)
        if num_steps is not None:
            check_count("num_steps", num_steps)
        draws = compiled(
            lambda key, x, given: formulas.predictive_draws(
                key, self.log_m, x, num_draws=num_draws, **given
            ),
            seed_key(seed),
            self.x,
            self._variances | {"num_steps": num_steps},
        )
        along = (draws - self.mean) @ (self.mean - self.x)
        strays = abs(along.mean()) > _MAX_STRAY * along.std() / num_draws**0.5
        if not np.isfinite(draws).all():
            _warn("Some draws are not finite. Check the gradient of log_m away from x.")
        elif strays and num_draws >= _LEAST_CHECKED:
            _warn(
                "The draws miss the exact predictive mean. Raise num_steps or, if the prior has "
                "several modes, write it as a MultipleShrinkage."
            )
        return draws

    @property
    def _variances(self) -> dict[str, Any]:
        return {"variance": self.variance, "future_variance": self.future_variance}


def predictive_density(
    log_m: marginals.LogMarginal, x: Any, *, variance: float = 1.0, future_variance: float = 1.0
) -> PredictiveDensity:
    """The density (3.2.7) of a second observation of the same mean, given the first.

    Parameters
    ----------
    log_m
        A log-marginal ``log_m(z, variance)``, with every factor that depends on the variance.
    x
        One observation, of shape ``(p,)``.
    variance, future_variance
        Those of each element of ``x``, and of the observation to come.
    """
    problems.refuse_tracing(
        "predictive_density", "shrinkage.pure.predictive_log_density", x, variance
    )
    x, given = checks.points("x", x), _checked_variances(variance, future_variance)
    if x.ndim != 1:
        raise InputError(
            f"x must be one vector, not of shape {x.shape}. For many, map "
            "shrinkage.pure.predictive_log_density over them."
        )
    notes = _doubts(log_m, x, given["variance"])
    value, slope = compiled(jax.value_and_grad(log_m), x, given["variance"])
    if not np.isfinite([value, *slope]).all():
        raise InputError("log_m or its gradient is not finite at x. A marginal is smooth in z.")
    return PredictiveDensity(log_m, x, mean=x + given["variance"] * slope, warnings=notes, **given)


def predictive_risk(
    log_m: marginals.LogMarginal,
    theta: Any,
    *,
    variance: float = 1.0,
    future_variance: float = 1.0,
    method: str = "auto",
    num_draws: int = 10_000,
    seed: int = 0,
) -> PredictiveRisk:
    """The Kullback-Leibler risk of `predictive_density`, at each ``theta`` of shape ``(..., p)``.

    Parameters
    ----------
    method
        "exact" is quadrature, for a spherical prior about any centre. "monte_carlo" takes any
        prior, and uses the same draws for every theta. "auto" is exact where it can be.
    """
    problems.refuse_tracing(
        "predictive_risk", "shrinkage.pure.predictive_risk", theta, variance, future_variance
    )
    theta, given = checks.points("theta", theta), _checked_variances(variance, future_variance)
    check_choice("method", method, ("auto", "exact", "monte_carlo"))
    check_count("num_draws", num_draws, least=2)
    key, p = seed_key(seed), theta.shape[-1]
    probe = theta.reshape(-1, p)[0] + np.sqrt(given["variance"])
    notes = _doubts(log_m, probe, given["variance"])
    while isinstance(log_m, marginals.Recentred):
        checks.length("centre", log_m.centre, p)
        theta, log_m = theta - log_m.centre, log_m.marginal
    exact = hasattr(log_m, "radial") and method != "monte_carlo"
    if method == "exact" and not exact:
        raise InputError('Only a spherical prior has an exact risk. Use method="monte_carlo".')

    def at_each(key: jax.Array, points: jax.Array, given: dict[str, Any]) -> formulas.KLRisk:
        def one(point: jax.Array) -> formulas.KLRisk:
            if exact:
                return formulas.predictive_risk(log_m, point, **given)
            return formulas.simulated_predictive_risk(
                key, log_m, point, num_draws=num_draws, **given
            )

        return jax.lax.map(one, points)

    found = compiled(at_each, key, theta.reshape(-1, p), given)
    if not np.isfinite(found.gain).all():
        notes += (_warn("The risk is not finite. Check that log_m is finite for every z."),)
    value, gain, se = (each.reshape(theta.shape[:-1]) for each in found)
    return PredictiveRisk(value, gain, se, exact, notes)


def compiled(fn: Callable[..., Any], *arguments: Any) -> Any:
    """``fn(*arguments)`` as NumPy arrays. Closures of one structure share a compilation."""
    program = Program.trace(lambda _, *given: fn(*given), None, *arguments)
    return jax.device_get(_run(program, *arguments))


@jax.jit
def _run(program: Program, *arguments: Any) -> Any:
    return program.bind()(*arguments)


def rows(name: str, value: Any, size: int) -> np.ndarray:
    """A finite array of shape ``(..., size)``."""
    found = checks.array(name, value)
    if found.shape[-1:] != (size,) or found.size == 0:
        raise InputError(f"{name} must have shape (..., {size}), not {found.shape}.")
    return found


def _checked_variances(variance: Any, future_variance: Any) -> dict[str, Any]:
    given = {"variance": variance, "future_variance": future_variance}
    for name, value in given.items():
        if np.ndim(value):
            raise InputError(
                f"{name} must be one number, not of shape {np.shape(value)}. For a covariance "
                "matrix, use regression_predictive with designs that whiten the observations."
            )
    return {name: checks.number(name, value, positive=True)[()] for name, value in given.items()}


def _doubts(log_m: Any, z: np.ndarray, variance: float) -> tuple[str, ...]:
    """Refuse what is no log-marginal, and warn if it seems to come from no prior."""
    checks.function("log_m", log_m, "log_m(z, variance)")
    parts = list(_parts(log_m))
    if any(isinstance(part, marginals.Power) for part in parts):
        raise InputError(
            "Power comes from no prior, so it has no predictive density. Use harmonic."
        )
    if all(isinstance(part, _BUNDLED) for part in parts):
        return ()
    try:
        shape = jax.eval_shape(lambda z, v: jnp.asarray(log_m(z, v)), z, variance).shape
    except (TypeError, *NOT_TRACEABLE) as error:
        raise InputError(
            f"log_m must take (z, variance), with z of shape {z.shape}, and be written with "
            f"jax.numpy. {first_line(error)}"
        ) from error
    if shape:
        raise InputError(f"log_m must return a scalar, not an array of shape {shape}.")
    defect = compiled(lambda z, v: formulas.heat_defect(log_m, z, v), z, variance)
    if not defect > _MAX_HEAT_DEFECT:
        return ()
    text = (
        "log_m is not the marginal of one fixed prior, so the density does not integrate to 1. "
        "Keep every factor that depends on the variance."
    )
    return (_warn(text, depth=4),)


def _parts(log_m: Any) -> Iterator[Any]:
    if isinstance(log_m, marginals.Recentred):
        yield from _parts(log_m.marginal)
    elif isinstance(log_m, marginals.MultipleShrinkage):
        for each in log_m.marginals:
            yield from _parts(each)
    else:
        yield log_m


def _warn(text: str, depth: int = 3) -> str:
    warnings.warn(text, ReliabilityWarning, stacklevel=depth)
    return text
