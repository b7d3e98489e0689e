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

_MOST_COMPARED = 1024
_STEPS = 4
_LOG_LOG_TWO = math.log(math.log(2))
_RULE = quadrature.spread(0.0, 3.0, 10.0, 5.0, 25)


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
        fits = [fit(family, look, planned) for family in FAMILIES]
        stacked = jax.tree.map(lambda *parts: jnp.stack(parts), *fits)
        return Path((arrival <= time).sum(), time, log_rank(look, ties=False), stacked)

    return jax.vmap(at, out_axes=-1)(jnp.sort(ends)[events - 1])


def log_rank(look: Look, ties: bool = True) -> Array:
    """The standardised statistic, which is positive where the treated live longer."""
    time, event, treated = look
    at_risk, treated_at_risk = _count_from(time, treated)
    share = treated_at_risk / at_risk
    variances = share * (1 - share)
    if ties:
        tied = _count_from(time, event)[1] + _count_from(-time, event)[1] - event.sum()
        variances *= (at_risk - tied) / jnp.maximum(at_risk - 1, 1)
    return (share - treated) @ event / jnp.sqrt(jnp.maximum(variances @ event, 1e-12))


def fit(
    family: str,
    look: Look,
    planned: Array,
    shapes: tuple[float, float] = (LEAST_SHAPE, MOST_SHAPE),
    num_steps: int = _STEPS,
) -> Fit:
    """With the shape held within ``shapes``. The margin is the gap between the planned medians."""
    unit, pair = jnp.sqrt(planned[0] * planned[1]), jnp.ones(2)
    seen = jnp.append(look.time > 0, pair)
    logs = jnp.append(special.log_positive(jnp.where(look.time > 0, look.time / unit, 1)), 0 * pair)
    treated = jnp.append(look.treated, jnp.arange(2))
    arms, event = jnp.stack([1 - treated, treated], axis=1), jnp.append(look.event, pair)
    rows = lax.optimization_barrier(_Rows(logs, event, seen, arms))
    if family == "log-normal":
        found = _log_normal(rows, shapes, num_steps)
    else:
        found = _weibull(rows, shapes, num_steps * (family == "weibull"))
    log_likelihood, shape, centres, scales = found
    events = None if family == "log-normal" else rows.events
    better, worse = _leads(centres, scales, events, abs(planned[1] - planned[0]) / unit)
    penalty = (family != "exponential") * jnp.log(rows.events.sum()) / 2
    return Fit(log_likelihood - penalty, shape, better, worse)


class _Rows(NamedTuple):
    logs: Array
    event: Array
    seen: Array
    arms: Array

    def by_arm(self, *terms: Array) -> Array:
        return jnp.stack(terms) @ self.arms

    @property
    def events(self) -> Array:
        return self.event @ self.arms

    def moments(self) -> Array:
        """The number of events, and the sums of their log times and of the squares."""
        return self.by_arm(self.event, self.event * self.logs, self.event * self.logs**2)

    def spread(self) -> Array:
        count, first, second = self.moments()
        return jnp.sqrt(((second - first**2 / count).sum() + 0.1) / count.sum())


def _weibull(rows: _Rows, shapes: tuple[float, float], num_steps: int) -> tuple[Array, ...]:
    """The log-likelihood of the log times, the shape, and each log median with its error."""
    count, first, _ = rows.moments()

    def sums(shape: Array) -> Array:
        powers = rows.seen * jnp.exp(shape * rows.logs)
        return rows.by_arm(powers, powers * rows.logs, powers * rows.logs**2)

    def step(_: Array, shape: Array) -> Array:
        total, *rest = sums(shape)
        mean, square = (x / total for x in rest)
        slope = count.sum() / shape + first.sum() - count @ mean
        curvature = count.sum() / shape**2 + count @ (square - mean**2)
        return jnp.clip(jnp.maximum(shape + slope / curvature, shape / 3), *shapes)

    shape = jnp.ones(())
    if num_steps:
        shape = lax.fori_loop(0, num_steps, step, jnp.clip(1.1 / rows.spread(), *shapes))
    log_means = jnp.log(sums(shape)[0] / count)
    value = count @ (jnp.log(shape) - 1 - log_means) + shape * first.sum()
    return value, shape, (log_means + _LOG_LOG_TWO) / shape, 1 / (shape * jnp.sqrt(count))


def _log_normal(rows: _Rows, shapes: tuple[float, float], num_steps: int) -> tuple[Array, ...]:
    """The same, by Newton's method in ``1 / sd`` and ``mean / sd``, where it is concave."""
    (count, first, second), censored = rows.moments(), rows.seen - rows.event

    def residuals(precision: Array, means: Array) -> Array:
        return jnp.where(rows.arms[:, 1] > 0, means[1], means[0]) - precision * rows.logs

    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        precision, means, _ = state
        z = residuals(precision, means)
        pull = lax.optimization_barrier(censored * special.inverse_mills(z))
        bend = pull * (pull + z)
        sums = rows.by_arm(pull, pull * rows.logs, bend, bend * rows.logs, bend * rows.logs**2)
        slopes = precision * first - count * means + sums[0]
        slope = (count / precision - precision * second + means * first - sums[1]).sum()
        own, cross = count + sums[2], first + sums[3]
        curvature = (count / precision**2 + second + sums[4] - cross**2 / own).sum()
        new = jnp.maximum(precision + (slope + cross / own @ slopes) / curvature, precision / 3)
        new = jnp.clip(new, 1 / shapes[1], 1 / shapes[0])
        return new, means + (slopes + cross * (new - precision)) / own, own

    precision = 1 / jnp.clip(rows.spread(), *shapes)
    start = precision, precision * first / count, count
    precision, means, own = lax.fori_loop(0, num_steps, step, start)
    squares = precision**2 * second - 2 * precision * means * first + count * means**2
    value = count.sum() * (jnp.log(precision) - math.log(2 * math.pi) / 2) - squares.sum() / 2
    value += special.log_ndtr(residuals(precision, means)) @ censored
    return value, 1 / precision, means / precision, 1 / (precision * jnp.sqrt(own))


def _leads(centres: Array, scales: Array, events: Array | None, margin: Array) -> Array:
    """The chance that the treated median leads by the margin, and that the control's does.

    A log median is ``centre - scale * v``, for a normal ``v`` or a standardised log gamma.
    """
    centres, scales = centres[:, None], scales[:, None]
    needed = special.log_positive(jnp.exp(centres - scales * _RULE.nodes) + margin)
    most, log_density = (centres[::-1] - needed) / scales[::-1], -(_RULE.nodes**2) / 2
    if events is not None:
        roots = jnp.sqrt(events)[:, None]
        log_density = -(roots**2) * quadrature.excess(_RULE.nodes / roots)
        most = _normal_score(most / roots[::-1], roots[::-1])
    weights = jnp.exp(log_density + _RULE.log_weights) * np.ones((2, 1))
    return (weights * jnp.exp(special.log_ndtr(most))).sum(axis=1) / weights.sum(axis=1)


def _normal_score(x: Array, root: Array) -> Array:
    """For ``x``, the log of a gamma variable over its shape ``root²``, by the r* formula."""
    x = jnp.where(abs(x) < 1e-4, 1e-4, jnp.minimum(x, 30))
    grown = jnp.expm1(x)
    signed = jnp.sign(x) * jnp.sqrt(2 * (grown - x))
    return root * signed + special.log_positive(grown / signed) / (root * signed)


def _count_from(time: Array, marked: Array) -> tuple[Array, Array]:
    """For each time, how many are at least as long, and how many of those are marked."""
    if len(time) > _MOST_COMPARED:
        ordered, flags = lax.sort((time, marked), num_keys=1)
        below = jnp.searchsorted(ordered, time)
        return 1.0 * (len(time) - below), jnp.cumsum(flags[::-1])[::-1][below]
    # XLA sorts far more slowly than it compares. One sum carries both counts.
    base = 2 * _MOST_COMPARED
    both = jnp.where(time >= time[:, None], 1 + base * marked, 0).sum(axis=1)
    return both - base * jnp.floor(both / base), jnp.floor(both / base)
