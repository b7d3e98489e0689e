"""The Bayes factor for ordered slopes as a pure function (EBEB equation 9.9).

Integrating out a Gamma(shape, rate) noise precision leaves ``(rss / 2 + rate)^-(n / 2 + shape)``.
Section 9.3.1 prints the rate in that exponent, in place of the shape.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.inference.quadrature import HALVES_GAP
from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.hypothesis.priors import Beta, Normal
from jaxbayes.methods.linear.slopes import integrals
from jaxbayes.methods.linear.slopes.integrals import Slope

MAX_SES_OUTSIDE = 4.0
# An infinite bound is put this many prior sds beyond every estimate and prior mean.
_FAR = 40.0
_DEEPEST_VALLEY = 10.0
LOWEST_SHAPE = 0.01


class Estimates(NamedTuple):
    """Least squares through the origin: the common slope, then the larger and the smaller.

    ``squares`` holds the sums of ``x^2``, and ``residual`` the residual sums of squares of the
    model that each slope belongs to.
    """

    slope: Array
    se: Array
    squares: Array
    residual: Array


class Factors(NamedTuple):
    """Log Bayes factors against equal slopes, and posteriors.

    Attributes
    ----------
    log_bf, log_bf_reversed, log_bf_unordered
        For the stated order, for the opposite one, and for slopes that differ either way.
    order_probability, prior_order_probability
        The probability of the stated order, given only that the slopes differ.
    posterior
        ``(3, 4)``: the mean, sd, lower and upper limit of the common slope if they are equal,
        and of the larger and the smaller under the stated order.
    """

    log_bf: Array
    log_bf_reversed: Array
    log_bf_unordered: Array
    order_probability: Array
    prior_order_probability: Array
    posterior: Array
    estimates: Estimates
    status: Array

    @property
    def reliable(self) -> Array:
        """Whether the bounds suit the data, and the quadrature passed its checks."""
        return self.status == Status.OK.value


def ordered_slopes(
    x: Any,
    y: Any,
    is_larger: Any,
    *,
    prior: Any = "uniform",
    null_prior: Any = None,
    bounds: Any = (0.0, 1.0),
    precision_prior: Any = (0.0, 0.0),
    level: Any = 0.95,
) -> Factors:
    """`linear.ordered_slopes`, where ``is_larger`` marks the rows said to have the larger slope.

    Nothing is random, so there is no key. Every number may be traced, those in the priors too.
    """
    x, y, is_larger = jnp.asarray(x, float), jnp.asarray(y, float), jnp.asarray(is_larger, bool)
    if x.ndim != 1 or not x.shape == y.shape == is_larger.shape:
        shapes = f"{x.shape}, {y.shape} and {is_larger.shape}"
        raise InputError(f"x, y and the groups must be vectors of one length, not {shapes}.")
    priors = jnp.array(prior_numbers(prior, null_prior), float)
    settings = (jnp.asarray(value, float) for value in (bounds, precision_prior, level))
    return _integrate(
        _least_squares(x, y, is_larger), len(x), priors, null_prior is None, *settings
    )


def prior_numbers(prior: Any, null_prior: Any) -> list[list[Any]]:
    """Two beta shapes, a mean and an sd, for the common slope, the larger and the smaller."""
    pair = prior if isinstance(prior, tuple | list) and len(prior) == 2 else (prior, prior)
    return [_as_numbers(each) for each in ("uniform" if null_prior is None else null_prior, *pair)]


def _as_numbers(prior: Any) -> list[Any]:
    if isinstance(prior, str) and prior == "uniform":
        return [1.0, 1.0, 0.0, np.inf]
    if isinstance(prior, Beta) and (prior.lower, prior.upper) == (0, 1):
        return [prior.a, prior.b, 0.0, np.inf]
    if isinstance(prior, Normal) and (prior.lower, prior.upper) == (-np.inf, np.inf):
        return [1.0, 1.0, prior.mean, prior.sd]
    raise InputError(
        "A slope's prior must be 'uniform', or a Beta or Normal from hypothesis.priors, "
        f"with any limits given as bounds=, not {prior!r}."
    )


@jax.jit
def _least_squares(x: Array, y: Array, is_larger: Array) -> Estimates:
    members = jnp.stack([jnp.ones_like(is_larger), is_larger, ~is_larger]).astype(x.dtype)
    squares = members @ x**2
    slope = members @ (x * y) / squares
    separate = jnp.sum((y - jnp.where(is_larger, slope[1], slope[2]) * x) ** 2)
    common = separate + squares[1:] @ (slope[1:] - slope[0]) ** 2
    residual = jnp.stack([common, separate, separate])
    return Estimates(
        slope, jnp.sqrt(residual / (len(x) - np.array([1, 2, 2])) / squares), squares, residual
    )


@jax.jit
def _integrate(
    estimates: Estimates,
    num_rows: Array,
    priors: Array,
    is_diagonal: Array,
    bounds: Array,
    precision_prior: Array,
    level: Array,
) -> Factors:
    a, b, mean, sd = priors.T
    low, high = _finite(bounds, estimates.slope, mean, jnp.where(is_diagonal, sd.at[0].set(0), sd))
    width, (shape, rate) = high - low, precision_prior
    power, residual = num_rows / 2 + shape, estimates.residual + 2 * rate
    place, weight = (estimates.slope - low) / width, estimates.squares * width**2 / residual
    slopes = Slope(a, b, (mean - low) / width, (width / sd) ** 2, place, weight)
    null, larger, smaller = (Slope(*column) for column in jnp.stack(slopes).T)
    null = Slope(
        *jnp.where(is_diagonal, jnp.stack(_diagonal(null, larger, smaller)), jnp.stack(null))
    )

    # A power of zero gives the prior's mass. The last triangle is the first, seen from the
    # opposite corner, which puts the smaller slope outermost and checks the value.
    regions = [(larger, smaller), (smaller, larger), integrals.as_triangle(null)]
    lanes = [(*region, k, level) for region in regions for k in (power, 0.0)]
    lanes.append((smaller.mirrored(), larger.mirrored(), power, level))
    stacked = jax.tree.map(lambda *parts: jnp.stack(parts), *lanes)
    marginals = lax.map(lambda lane: integrals.over_triangle(*lane), stacked)
    ordered, ordered_mass, opposite, opposite_mass, equal, equal_mass, again = marginals.log_value
    log_null = equal - equal_mass - power * jnp.log(residual[0] / residual[1])
    mean_of_rest, spread, lower_of_rest, upper_of_rest = marginals.summary[6]
    unmirrored = jnp.stack([1 - mean_of_rest, spread, 1 - upper_of_rest, 1 - lower_of_rest])
    found = jnp.stack([marginals.summary[4], marginals.summary[0], unmirrored])

    outside = jnp.maximum(bounds[0] - estimates.slope, estimates.slope - bounds[1])
    noise = jnp.sqrt(residual / (2 * power - 2) / estimates.squares)
    gap = jnp.maximum(marginals.gap.max(), jnp.abs(again - ordered))
    valleys = jnp.maximum(_valley([null], power), _valley([larger, smaller], power))
    shapes = jnp.stack([null.a, null.b, larger.a, larger.b, smaller.a, smaller.b])
    is_proper = jnp.all(shapes >= LOWEST_SHAPE) & (width > 0)
    log_bf = jnp.where(is_proper, ordered - ordered_mass - log_null, jnp.nan)
    status = first_failure(
        (jnp.isfinite(log_bf), Status.NOT_FINITE),
        (jnp.all((outside <= MAX_SES_OUTSIDE * noise)[1:]), Status.OUTSIDE_BOUNDS),
        (valleys < _DEEPEST_VALLEY, Status.SEVERAL_MODES),
        (gap < HALVES_GAP, Status.UNRESOLVED),
    )
    return Factors(
        log_bf,
        opposite - opposite_mass - log_null,
        jnp.logaddexp(ordered, opposite) - jnp.logaddexp(ordered_mass, opposite_mass) - log_null,
        jax.nn.sigmoid(ordered - opposite),
        jax.nn.sigmoid(ordered_mass - opposite_mass),
        low * np.array([1, 0, 1, 1]) + width * found,
        estimates,
        status,
    )


def _finite(bounds: Array, estimates: Array, mean: Array, sd: Array) -> Array:
    """The bounds, with an infinite one moved in to where normal priors have no mass left."""
    places, margin = jnp.append(estimates, jnp.where(sd > 0, mean, mean[1])), _FAR * sd.max()
    far = jnp.clip(jnp.stack([places.min(), places.max()]), *bounds) + np.array([-1, 1]) * margin
    return jnp.where(jnp.isinf(bounds), far, bounds)


def _diagonal(null: Slope, first: Slope, second: Slope) -> Slope:
    """The common slope, with the product of the two priors as its own (equation 9.8)."""
    precision = first.precision + second.precision
    pull = first.precision * first.centre + second.precision * second.centre
    centre = jnp.where(precision > 0, pull / precision, 0)
    a, b = first.a + second.a - 1, first.b + second.b - 1
    return null._replace(a=a, b=b, centre=centre, precision=precision)


def _valley(slopes: list[Slope], power: Array) -> Array:
    """The depth of any dip in the log posterior between the estimates and the priors' centres.

    A tight prior far from the data can hold a second peak, where the noise explains the misfit.
    """
    each = jax.tree.map(lambda *parts: jnp.stack(parts), *slopes)
    centre = jnp.where(each.precision > 0, each.centre, each.a / (each.a + each.b))
    start, end = (jnp.clip(place, 1e-12, 1 - 1e-12) for place in (each.estimate, centre))
    t = start + (end - start) * jax.nn.sigmoid(jnp.linspace(-25, 25, 201))[:, None]
    # A pole at a bound is no second peak, and the logit scale's Jacobian removes it.
    log_prior, square = each.terms(jnp.log(t), jnp.log1p(-t))
    heights = (log_prior + jnp.log(t * (1 - t))).sum(axis=1) - power * jnp.log1p(square.sum(axis=1))
    return jnp.max(jnp.minimum(lax.cummax(heights), lax.cummax(heights, reverse=True)) - heights)
