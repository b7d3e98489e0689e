"""What families of lifetimes share: censoring and late entry."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxbayes.core.either import namespace
from jaxbayes.methods.regression.families.base import Family, Fault, Rows, Scale, Values, total
from jaxbayes_kernels import glm, random, special


@dataclass(frozen=True)
class Lifetime(Family):
    """A row is followed from ``start``, by default 0, to the time ``y``, where it has an ``event``.

    A subclass defines `log_curves` and `log_time_at`. By default ``exp(eta)`` stretches time.
    """

    roles = ("event", "start")
    has_units = True
    expectation = "median"

    def log_curves(self, log_time: Array, eta: Array, values: Values) -> tuple[Array, Array]:
        """The logs of the density of the time and of the survival, from `prepared` values."""
        raise NotImplementedError

    def log_time_at(self, log_survival: Array, eta: Array, values: Values) -> Array:
        """The inverse of the second curve, from `prepared` values; or ``inf`` if there is none."""
        raise NotImplementedError

    def completed(self, rows: Rows) -> Rows:
        return {"event": namespace(rows).ones(len(rows["y"]))} | rows

    def faults(self, rows: Rows) -> Iterator[Fault]:
        y = rows["y"]
        yield y < 0, "is a time, and can't be negative"
        yield y == 0, "must be above 0 (for a time below the unit, give half a unit)"
        if "start" in rows:
            yield (rows["start"] < 0) | (rows["start"] >= y), "must follow a start of 0 or more"

    def linked(self, rows: Rows) -> Any:
        return namespace(rows).log(rows["y"]) if rows["event"].all() else None

    def scale(self, rows: Rows, offset: Any) -> Scale:
        xp, least = namespace(rows, offset), offset.min()
        at_risk = total((rows["y"] - rows.get("start", 0)) * xp.exp(least - offset), rows)
        # Under heavy censoring, the shape moves the intercept far from this constant-rate fit.
        return Scale(xp.log(at_risk / (total(rows["event"], rows) + 0.5)) - least, 1.0, 5.0)

    def summarised(self, rows: Rows) -> Rows:
        found = {"log_y": jnp.log(rows["y"]), "event": rows["event"]}
        if "start" in rows:
            late = rows["start"] > 0
            found |= {"late": late, "log_start": jnp.log(jnp.where(late, rows["start"], rows["y"]))}
        return found

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        terms = jnp.where(rows["event"] > 0, *self.log_curves(rows["log_y"], eta, values))
        if "late" in rows:
            entry = self.log_curves(rows["log_start"], eta, values)[1]
            # Where rounding swallows the difference, the term must not pass for a good fit.
            rounding = 4 * jnp.finfo(eta.dtype).eps * entry
            terms = jnp.where(rows["late"], terms - entry + rounding, terms)
        return terms

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        level, values = jnp.log(random.uniform(key, eta.shape)), self.prepared(values)
        if "start" in rows:
            entry = self.summarised(rows)
            level += jnp.where(
                entry["late"], self.log_curves(entry["log_start"], eta, values)[1], 0
            )
        return jnp.exp(self.log_time_at(level, eta, values))

    def replicate(self, key: Array, eta: Array, rows: Rows, values: Values) -> Rows:
        """A censored row keeps its limit, and the rest are followed to the data's last time."""
        times = self.draw(key, eta, rows, values)
        limit = jnp.where(rows["event"] > 0, rows["y"].max(), rows["y"])
        return {"y": jnp.minimum(times, limit), "event": (times <= limit).astype(eta.dtype)}

    def expected(self, eta: Array, values: Values) -> Array:
        return jnp.exp(
            self.log_time_at(jnp.full_like(eta, jnp.log(0.5)), eta, self.prepared(values))
        )


def bounded_exp(x: Array) -> Array:
    """``exp(x)``, but a line from where a likelihood is zero for any purpose, so never ``inf``."""
    return jnp.exp(capped(x)) * (1 + (x - capped(x)))


def capped(x: Array) -> Array:
    """``x``, up to where products of its exponential could overflow."""
    return jnp.minimum(x, 0.25 * math.log(jnp.finfo(x.dtype).max))


def log_failure(log_hazard: Array) -> Array:
    """``log(1 - exp(-hazard))``, for any cumulative hazard."""
    return glm.cloglog_log_terms(log_hazard, 1.0)


def log_hazard_of(log_failed: Array) -> Array:
    """The inverse of `log_failure`."""
    return jnp.where(log_failed < -40, log_failed, jnp.log(-special.log1mexp(-log_failed)))


def log_series(share: Array, depth: Array) -> Array:
    """``log(depth / share)``, where ``depth`` is ``-log(1 - share)`` and the share may be zero."""
    small = share < jnp.finfo(jnp.result_type(share)).eps ** 0.5
    ratio = jnp.where(small, 1, depth) / jnp.where(small, 1, share)
    return jnp.where(small, share / 2, special.log_positive(ratio))
