"""What a two-arm survival trial shows at a look, and whole simulated trials (*Frontiers* 8.1.2).

Each family is fitted with a median for each arm and one shape. The prior is one more event in each
arm, so that an arm with none has an answer. Given the fitted shape, the posterior of an exponential
or Weibull rate is gamma, and that of a log-normal's log median is taken as normal.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.inference import quadrature
from jaxbayes.methods.trials.hazards import FAMILIES, LEAST_SHAPE, MOST_SHAPE
from jaxbayes_kernels import random, special

_STEPS = 4
_LOG_LOG_TWO = math.log(math.log(2))
_PRIOR_SUMS = np.array([[1.0], [0], [0]])
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(12)


class Look(NamedTuple):
    """Each patient's time so far, which is 0 before entry, with 1 for an event and for treated."""

    time: Array
    event: Array
    treated: Array


class Fit(NamedTuple):
    """One family's evidence by BIC, its shape, and the chances that an arm leads by the margin."""

    log_evidence: Array
    shape: Array
    better: Array
    worse: Array


class Path(NamedTuple):
    """A trial at each of its looks. ``fits`` has a leading axis for the families."""

    enrolled: Array
    time: Array
    log_rank: Array
    fits: Fit


def simulate(
    key: Array,
    events: Array,
    patients: Array,
    accrual: Array,
    medians: Array,
    truth: tuple[Array, Array],
    planned: Array,
) -> Path:
    """A trial that never stops, seen when it reaches each number of ``events``.

    ``patients`` is any array as long as the most that can enrol. They
    arrive at random at the rate ``accrual``, and a coin gives their arm. ``medians`` are
    the true ones for control and treatment, and ``planned`` those of the design's alternative.
    ``truth`` is whether lifetimes are log-normal and not Weibull, and their shape.
    """
    gaps, coins, levels = random.uniform(key, (3, len(patients)))
    arrival, treated = jnp.cumsum(-special.log_positive(gaps)) / accrual, coins < 0.5
    weibull = (special.log_positive(-special.log_positive(levels)) - _LOG_LOG_TWO) / truth[1]
    noise = jnp.where(truth[0], special.ndtri(levels) * truth[1], weibull)
    lifetime = jnp.where(treated, medians[1], medians[0]) * jnp.exp(noise)
    arrival, lifetime, ends = lax.optimization_barrier((arrival, lifetime, arrival + lifetime))

    def at(time: Array) -> Path:
        event = ends <= time
        look = Look(
            jnp.where(event, lifetime, (time - arrival).clip(0)), 1.0 * event, 1.0 * treated
        )
        rows = _Rows.of(look, planned)
        fits = [_fit(family, rows) for family in FAMILIES]
        stacked = jax.tree.map(lambda *parts: jnp.stack(parts), *fits)
        return Path((arrival <= time).sum(), time, log_rank(look, ties=False), stacked)

    return jax.vmap(at, out_axes=-1)(jnp.sort(ends)[events - 1])


def log_rank(look: Look, ties: bool = True) -> Array:
    """The standardised statistic, which is positive where the treated live longer."""
    # XLA sorts one integer array far faster than several, so the flags ride in a time's last bits.
    bits = lax.bitcast_convert_type(look.time, jnp.result_type(int))
    flags = (2 * look.event + look.treated).astype(bits.dtype)
    keys = lax.sort((-bits & ~3) | flags, is_stable=False)
    event, treated = 1.0 * (keys >> 1 & 1), 1.0 * (keys & 1)
    at_risk, treated_at_risk = jnp.arange(1.0, len(keys) + 1), jnp.cumsum(treated)
    fewer = jnp.ones(())
    if ties:
        first, last = (jnp.searchsorted(keys >> 2, keys >> 2, side) for side in ("left", "right"))
        events = jnp.append(0, jnp.cumsum(event))
        at_risk, treated_at_risk = last, treated_at_risk[last - 1]
        fewer = (last - events[last] + events[first]) / jnp.maximum(last - 1, 1)
    share = treated_at_risk / at_risk
    score, variance = _totals(event * (share - treated), event * share * (1 - share) * fewer)
    return score / jnp.sqrt(jnp.maximum(variance, 1e-12))


def fit(
    family: str,
    look: Look,
    planned: Array,
    shapes: tuple[float, float] = (LEAST_SHAPE, MOST_SHAPE),
    num_steps: int = _STEPS,
) -> Fit:
    """With the shape held within ``shapes``. The margin is the gap between the planned medians."""
    return _fit(family, _Rows.of(look, planned), shapes, num_steps)


class _Rows(NamedTuple):
    """A look in units of the prior's two events, whose log times are then zero."""

    look: Look
    logs: Array
    moments: Array
    """For each arm: the number of events, and the sums of their log times and of the squares."""
    margin: Array

    @classmethod
    def of(cls, look: Look, planned: Array) -> _Rows:
        unit = jnp.sqrt(planned[0] * planned[1])
        look = lax.optimization_barrier(look._replace(time=look.time * (1 / unit)))
        logs = lax.optimization_barrier(
            special.log_positive(jnp.where(look.time > 0, look.time, 1))
        )
        moments = _by_arm(look, look.event, look.event * logs, look.event * logs**2)
        return cls(look, logs, moments + _PRIOR_SUMS, abs(planned[1] - planned[0]) / unit)

    def spread(self) -> Array:
        count, first, second = self.moments
        return jnp.sqrt(((second - first**2 / count).sum() + 0.1) / count.sum())


def _fit(
    family: str,
    rows: _Rows,
    shapes: tuple[float, float] = (LEAST_SHAPE, MOST_SHAPE),
    num_steps: int = _STEPS,
) -> Fit:
    if family == "log-normal":
        found = _log_normal(rows, shapes, num_steps)
    else:
        found = _weibull(rows, shapes, num_steps * (family == "weibull"))
    (log_likelihood, shape, centres, scales), events = found, rows.moments[0]
    better, worse = _leads(centres, scales, None if family == "log-normal" else events, rows.margin)
    penalty = (family != "exponential") * jnp.log(events.sum()) / 2
    return Fit(log_likelihood - penalty, shape, better, worse)


def _weibull(rows: _Rows, shapes: tuple[float, float], num_steps: int) -> tuple[Array, ...]:
    """The log-likelihood of the log times, the shape, and each log median with its error."""
    (count, first, _), look, logs = rows.moments, rows.look, rows.logs

    def powers(shape: Array) -> Array:
        return lax.optimization_barrier(jnp.where(look.time > 0, jnp.exp(shape * logs), 0))

    def step(_: Array, shape: Array) -> Array:
        terms = powers(shape)
        total, *rest = _by_arm(look, terms, terms * logs, terms * logs**2) + _PRIOR_SUMS
        mean, square = (x / total for x in rest)
        slope = (count / shape + first - count * mean).sum()
        curvature = (count * (1 / shape**2 + square - mean**2)).sum()
        return jnp.clip(jnp.maximum(shape + slope / curvature, shape / 3), *shapes)

    shape, terms = jnp.ones(()), look.time
    if num_steps:
        shape = lax.fori_loop(0, num_steps, step, jnp.clip(1.1 / rows.spread(), *shapes))
        terms = powers(shape)
    log_means = jnp.log((_by_arm(look, terms)[0] + 1) / count)
    value = (count * (jnp.log(shape) - 1 - log_means) + shape * first).sum()
    return value, shape, (log_means + _LOG_LOG_TWO) / shape, 1 / (shape * jnp.sqrt(count))


def _log_normal(rows: _Rows, shapes: tuple[float, float], num_steps: int) -> tuple[Array, ...]:
    """The same, by Newton's method in ``1 / sd`` and ``mean / sd``, where it is concave."""
    (count, first, second), look, logs = rows.moments, rows.look, rows.logs

    def residuals(precision: Array, means: Array) -> Array:
        return jnp.where(look.treated > 0, means[1], means[0]) - precision * logs

    def if_censored(terms: Array) -> Array:
        return lax.optimization_barrier(jnp.where((look.time > 0) & (look.event == 0), terms, 0))

    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        precision, means, _ = state
        z = residuals(precision, means)
        pull = if_censored(special.inverse_mills(z))
        bend = pull * (pull + z)
        sums = _by_arm(look, pull, pull * logs, bend, bend * logs, bend * logs**2)
        slopes = precision * first - count * means + sums[0]
        slope = (count / precision - precision * second + means * first - sums[1]).sum()
        own, cross = count + sums[2], first + sums[3]
        curvature = (count / precision**2 + second + sums[4] - cross**2 / own).sum()
        new = precision + (slope + (cross / own * slopes).sum()) / curvature
        new = jnp.clip(jnp.maximum(new, precision / 3), 1 / shapes[1], 1 / shapes[0])
        return new, means + (slopes + cross * (new - precision)) / own, own

    precision = 1 / jnp.clip(rows.spread(), *shapes)
    start = precision, precision * first / count, count
    precision, means, own = lax.fori_loop(0, num_steps, step, start)
    squares = precision**2 * second - 2 * precision * means * first + count * means**2
    value = count.sum() * (jnp.log(precision) - math.log(2 * math.pi) / 2) - squares.sum() / 2
    value += _totals(if_censored(special.log_ndtr(residuals(precision, means))))[0]
    return value, 1 / precision, means / precision, 1 / (precision * jnp.sqrt(own))


def _leads(centres: Array, scales: Array, events: Array | None, margin: Array) -> Array:
    """The chance that the treated median leads by the margin, and that the control's does.

    A log median is ``centre - scale * v``, for a normal ``v`` or a standardised log gamma.
    """
    centres, scales, weights = centres[:, None], scales[:, None], _WEIGHTS * jnp.ones((2, 1))
    needed = special.log_positive(jnp.exp(centres - scales * _NODES) + margin)
    most = (centres[::-1] - needed) / scales[::-1]
    if events is not None:
        roots = jnp.sqrt(events)[:, None]
        weights *= jnp.exp(_NODES**2 / 2 - roots**2 * quadrature.excess(_NODES / roots))
        most = _normal_score(most / roots[::-1], roots[::-1])
    terms, weights = lax.optimization_barrier((lax.erfc(-most / 2**0.5) / 2, weights))
    above, whole = jax.vmap(_totals)(weights * terms, weights)
    return above / whole


def _normal_score(x: Array, root: Array) -> Array:
    """For ``x``, the log of a gamma variable over its shape ``root²``, by the r* formula."""
    x = jnp.where(abs(x) < 1e-4, 1e-4, jnp.minimum(x, 30))
    grown = jnp.expm1(x)
    signed = jnp.sign(x) * jnp.sqrt(2 * (grown - x))
    return root * signed + special.log_positive(grown / signed) / (root * signed)


def _by_arm(look: Look, *terms: Array) -> Array:
    """Each term's sum for the controls and for the treated."""
    parts = (jnp.where(look.treated == arm, x, 0) for x in terms for arm in (0, 1))
    return jnp.stack(_totals(*parts)).reshape(-1, 2)


def _totals(*terms: Array) -> tuple[Array, ...]:
    """Several sums in one pass."""
    zeros = (jnp.zeros(()),) * len(terms)
    return lax.reduce(terms, zeros, lambda x, y: jax.tree.map(jnp.add, x, y), (0,))
