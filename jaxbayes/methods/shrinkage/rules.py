"""Shrinkage rules, each written once for ``N(theta, variance I)`` and squared error.

Calling one carries it over to any covariance and quadratic loss, and to an estimated variance.
All are pure, and work under ``jit``, ``vmap`` and ``grad``.
"""

import inspect
from annotationlib import Format
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxbayes.core.errors import InputError
from jaxbayes.methods.shrinkage import checks, geometry, marginals
from jaxbayes.methods.shrinkage.geometry import Frame, times
from jaxbayes.methods.shrinkage.marginals import MultipleShrinkage, Recentred, Strawderman


class Rule:
    """An estimator that adapts to the covariance and the loss. Subclasses define `shift`."""

    def __call__(
        self, x: ArrayLike, *, covariance: Any = 1.0, loss: Any = 1.0, df: Any = None
    ) -> Array:
        """The estimates for ``x`` of shape ``(..., p)``. `estimate` describes the options."""
        x = jnp.asarray(checks.points("x", x))
        covariance, loss, df = geometry.checked(covariance, loss, df, np.shape(x)[-1])
        frame = geometry.frame(jnp.asarray(covariance), jnp.asarray(loss))
        moved = jnp.vectorize(lambda v: self.shift(v, frame, plug_in(df)), signature="(p)->(p)")
        return x + moved(x)

    def shift(self, x: Array, frame: Frame, scale: Any) -> Array:
        """The estimate less ``x``, with the variance taken as ``scale`` times the frame's."""
        raise NotImplementedError

    def reduced(self, theta: Array, frame: Frame) -> tuple[Radial, Array] | None:
        """The spherical rule at the heart of this one, and the mean that it sees, if any."""
        return None

    def dimension(self, p: int) -> int:
        """The dimension of the space in which the rule shrinks."""
        return p

    def centres(self) -> list[Any]:
        """The points that the rule shrinks towards, where it may have a pole."""
        return [0.0]


def plug_in(df: Any) -> Any:
    """The best multiple of an unbiased variance estimate, for James-Stein at every theta."""
    return 1.0 if df is None else df / (df + 2)


class Radial(Rule):
    """A rule ``(1 - s) x`` where ``s`` depends on ``|x|``. Subclasses define `shrinkage`."""

    def shrinkage(self, t: Array, variance: Array, p: int) -> Array:
        """``s`` at ``|x|^2 = t``."""
        raise NotImplementedError

    def breaks(self, p: int) -> tuple[Any, ...] | None:
        """The values of ``|x|^2 / variance`` at which ``s`` is not smooth, or None if unknown."""
        return None

    def shift(self, x: Array, frame: Frame, scale: Any) -> Array:
        y = times(frame.forward, x)
        s = self.shrinkage(jnp.sum(y * y), scale * frame.variance, len(x))
        return -s * times(frame.back, y)

    def reduced(self, theta: Array, frame: Frame) -> tuple[Radial, Array]:
        return self, times(frame.forward, theta)


@dataclass(frozen=True)
class JamesStein(Radial):
    """``(1 - a variance / |x|^2) x``, which is minimax for ``0 <= a <= 2 (p - 2)``.

    ``a`` defaults to ``p - 2``, the best at every theta. ``positive=True`` stops at zero. The
    plain rule has a pole at ``x = 0``, where it returns zero.
    """

    a: Any = None
    positive: bool = False

    def __post_init__(self) -> None:
        if self.a is not None:
            checks.number("a", self.a)

    def shrinkage(self, t: Array, variance: Array, p: int) -> Array:
        if self.a is None or not self.positive:
            checks.dimension("The James-Stein rule", p, 3)
        amount = (p - 2 if self.a is None else self.a) * variance
        away = t > (jnp.maximum(amount, 0) if self.positive else 0)
        return jnp.where(away, amount / jnp.where(away, t, 1), 1.0)

    def breaks(self, p: int) -> tuple[Any, ...] | None:
        if not self.positive:
            return ()
        # Just past a smaller break, the pole at zero is too near for a fixed rule.
        return (p - 2,) if self.a is None else None


@dataclass(frozen=True)
class Spherical(Radial):
    """``multiplier_fn(|x|^2 / variance) x``: your own rule, declared spherical. It may jump."""

    multiplier_fn: Callable[[Array], Any]

    def __post_init__(self) -> None:
        checks.function("multiplier_fn", self.multiplier_fn, "of |x|^2 / variance")

    def shrinkage(self, t: Array, variance: Array, p: int) -> Array:
        return 1.0 - jnp.asarray(self.multiplier_fn(t / variance), float)


@dataclass(frozen=True)
class Baranchik(Radial):
    """``(1 - r(u) / u) x`` at ``u = |x|^2 / variance``.

    It is minimax if ``r`` never decreases and lies between 0 and ``2 (p - 2)``.
    """

    r_fn: Callable[[Array], Any]

    def __post_init__(self) -> None:
        checks.function("r_fn", self.r_fn, "of |x|^2 / variance")

    def shrinkage(self, t: Array, variance: Array, p: int) -> Array:
        # At zero this gives the limit of r(u) / u where there is one, and a finite number if not.
        u = jnp.where(t > 0, t / variance, 1e-100)
        return self.r_fn(u) / u


@dataclass(frozen=True)
class Berger(Radial):
    """The posterior mean under ``theta | w ~ N(0, (c / w) Sigma Q Sigma - Sigma)``, ``w ~ w^b``.

    ``c`` is ``spread`` over the smallest eigenvalue of ``Q Sigma``. With a round covariance and
    loss and a spread of 1 this is Strawderman's estimator (Frontiers 3.1.5). It is minimax for
    ``-p / 2 - 1 < b <= p / 2 - 3``, and the prior is proper for ``b > -1``. The book's Example 3.4
    omits the ``w``.
    """

    b: Any = -0.5
    spread: Any = 1.0

    def __post_init__(self) -> None:
        checks.number("b", self.b)
        if checks.is_concrete(spread := checks.number("spread", self.spread)) and spread < 1:
            raise InputError(f"spread must be at least 1 for a prior to exist, not {self.spread}.")

    def shrinkage(self, t: Array, variance: Array, p: int) -> Array:
        return _slope(Strawderman(-self.b), t / (variance * self.spread), 1.0, p) / self.spread

    def breaks(self, p: int) -> tuple[Any, ...]:
        return ()


def _slope(marginal: Any, t: Array, variance: Any, p: int) -> Array:
    slope = jax.jvp(lambda u: marginal.radial(u, variance, p), (t,), (jnp.ones_like(t),))[1]
    return -2 * variance * slope


@dataclass(frozen=True)
class _RadialBayes(Radial):
    marginal: Any

    def shrinkage(self, t: Array, variance: Array, p: int) -> Array:
        return _slope(self.marginal, t, variance, p)

    def breaks(self, p: int) -> tuple[Any, ...] | None:
        return () if isinstance(self.marginal, marginals.Harmonic | marginals.Uniform) else None


@dataclass(frozen=True)
class _Bayes(Rule):
    marginal: Any

    def shift(self, x: Array, frame: Frame, scale: Any) -> Array:
        variance = scale * frame.variance
        marginal = _in_frame(self.marginal, frame, len(x))
        score = jax.grad(lambda y: marginal(y, variance))(times(frame.forward, x))
        return variance * times(frame.back, score)

    def centres(self) -> list[Any]:
        return _centres(self.marginal)


@dataclass(frozen=True)
class _GivenBayes(Rule):
    log_m: Callable[[Array], Array]

    def shift(self, x: Array, frame: Frame, scale: Any) -> Array:
        score = jax.grad(self.log_m)(x)
        # Sigma is variance * back * inverse(W)'.
        if frame.forward.ndim == 2:
            return scale * frame.variance * frame.back @ jnp.linalg.solve(frame.forward.T, score)
        return scale * frame.variance * frame.back * score / frame.forward


def from_marginal(log_m: Callable[..., Array]) -> Rule:
    """The estimator ``x + Sigma grad log m(x)`` (Frontiers 3.1.4), by autodiff.

    ``log_m(z, variance)`` is a log-marginal for a round covariance, which is carried over to
    others as every rule is. A function ``log_m(x)`` of one argument is used as it stands, as the
    marginal under the actual covariance.
    """
    checks.function("log_m", log_m, "log_m(z, variance) or log_m(x)")
    if hasattr(log_m, "radial"):
        return _RadialBayes(log_m)
    if isinstance(log_m, Recentred) and hasattr(log_m.marginal, "radial"):
        return Towards(_RadialBayes(log_m.marginal), log_m.centre)
    return _Bayes(log_m) if takes_two(log_m) else _GivenBayes(log_m)


def takes_two(fn: Callable[..., Any]) -> bool:
    """Whether a function needs a second argument, or has one that is named for the variance."""
    try:
        _, second, *_ = inspect.signature(fn, annotation_format=Format.STRING).parameters.values()
    except TypeError, ValueError:
        return False
    positional = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return positional and (second.default is second.empty or second.name == "variance")


def _in_frame(marginal: Any, frame: Frame, p: int) -> Any:
    """Centres are given in the data's coordinates, and move with them."""
    if isinstance(marginal, Recentred):
        checks.length("centre", marginal.centre, p)
        centre = times(frame.forward, jnp.broadcast_to(marginal.centre, p))
        return Recentred(_in_frame(marginal.marginal, frame, p), centre)
    if isinstance(marginal, MultipleShrinkage):
        parts = [_in_frame(part, frame, p) for part in marginal.marginals]
        return MultipleShrinkage(parts, marginal.weights)
    return marginal


def _centres(marginal: Any) -> list[Any]:
    if isinstance(marginal, Recentred):
        return [marginal.centre + inner for inner in _centres(marginal.marginal)]
    if isinstance(marginal, MultipleShrinkage):
        return [centre for part in marginal.marginals for centre in _centres(part)]
    return [0.0]


@dataclass(frozen=True, eq=False)
class Towards(Rule):
    """A spherical rule that shrinks towards ``centre``, or towards a subspace through it.

    ``subspace`` is a matrix of shape ``(p, k)`` whose columns span it, or ``"mean"`` for the
    grand mean. The rule then acts on the residual, in ``p - k`` dimensions.
    """

    rule: Radial
    centre: Any = 0.0
    subspace: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.rule, Radial):
            raise InputError(
                f"rule must be spherical, such as james_stein or Spherical(fn), not {self.rule!r}."
            )
        object.__setattr__(self, "centre", checks.array("centre", self.centre, most_axes=1))
        if self.subspace is None or (isinstance(self.subspace, str) and self.subspace == "mean"):
            return
        basis = checks.array("subspace", self.subspace, most_axes=2)
        basis = basis.reshape(-1, 1) if basis.ndim < 2 else basis
        if checks.is_concrete(basis) and np.linalg.matrix_rank(basis) < basis.shape[1]:
            raise InputError("The columns of subspace are collinear. Drop the redundant ones.")
        object.__setattr__(self, "subspace", basis)

    def dimension(self, p: int) -> int:
        if self.subspace is None:
            return p
        return p - (1 if isinstance(self.subspace, str) else self.subspace.shape[1])

    def centres(self) -> list[Any]:
        return [self.centre]

    def reduced(self, theta: Array, frame: Frame) -> tuple[Radial, Array]:
        p = len(theta)
        checks.length("centre", self.centre, p)
        y = times(frame.forward, theta - self.centre)
        if self.subspace is None:
            return self.rule, y
        basis = np.ones((p, 1)) if isinstance(self.subspace, str) else self.subspace
        if len(basis) != p:
            raise InputError(f"subspace has {len(basis)} rows, but there are p = {p} means.")
        k = basis.shape[1]
        checks.dimension(f"Shrinking towards a subspace of dimension {k}", p, k + 3)
        columns = jnp.linalg.qr(jax.vmap(times, (None, 1), 1)(frame.forward, basis))[0]
        return self.rule, y - columns @ (y @ columns)

    def shift(self, x: Array, frame: Frame, scale: Any) -> Array:
        _, y = self.reduced(x, frame)
        s = self.rule.shrinkage(jnp.sum(y * y), scale * frame.variance, self.dimension(len(x)))
        return -s * times(frame.back, y)


james_stein = JamesStein()
positive_part = JamesStein(positive=True)
grand_mean = Towards(positive_part, subspace="mean")
