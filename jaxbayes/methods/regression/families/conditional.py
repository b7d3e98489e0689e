"""Matched sets, by the likelihood that is conditional on each set's number of cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import is_traced
from jaxbayes.methods.regression.families.base import Family, Fault, Rows, Scale, Values
from jaxbayes.methods.regression.families.binary import Logit
from jaxbayes_kernels import random, special

_MAX_CELLS = 50_000_000
# Stands for the log of zero, without the NaN that -inf would put in a gradient.
_NEVER = -1e30


@dataclass(frozen=True)
class ConditionalLogit(Family):
    """A logit whose intercept for each of the ``strata`` is conditioned away.

    It has a term for each set. ``members`` holds a set's rows in each column, padded with -1, and
    ``orders`` every number of cases that a set may have.
    """

    name = "conditional-logit"
    roles = ("strata",)
    discrete = True
    concave = True
    coupled = True
    expectation = "log odds ratio"

    def completed(self, rows: Rows) -> Rows:
        if "strata" not in rows or "weights" in rows:
            raise InputError(
                "Matched sets need their column, as in case ~ x + strata(set), and no weights."
            )
        members = members_of(np.asarray(rows["strata"]))
        traced = is_traced(rows["y"])
        cases = None if traced else np.where(members < 0, 0, np.asarray(rows["y"])[members] == 1)
        most = len(members) if cases is None else max(cases.sum(axis=0).max(), 1)
        if members.size * most > _MAX_CELLS:
            raise InputError(
                f"A set of {len(members):,} rows is too large to condition on. Use its column as "
                "a factor, or as (1 | name)."
            )
        return rows | {"members": members, "orders": np.arange(most + 1)}

    def faults(self, rows: Rows) -> Iterator[Fault]:
        return Logit().faults(rows)

    def cautions(self, rows: Rows) -> Iterator[str]:
        cases, sizes = np.bincount(rows["strata"], rows["y"]), np.bincount(rows["strata"])
        idle = np.count_nonzero(cases % sizes == 0)
        yield f"There are {len(sizes):,} sets" + (
            f", of which {idle:,} lack a case or a control, and so add nothing." if idle else "."
        )

    def scale(self, rows: Rows, offset: Any) -> Scale:
        return Scale(0.0, Logit.spread)

    def summarised(self, rows: Rows) -> Rows:
        cases = jnp.where(rows["members"] < 0, 0, rows["y"][rows["members"]])
        wanted = rows["orders"][:, None] == cases.sum(axis=0)[None]
        return {"members": rows["members"], "cases": cases, "wanted": wanted}

    def log_terms(self, eta: Array, rows: Rows, values: Values) -> Array:
        scores = jnp.where(rows["members"] < 0, _NEVER, eta[rows["members"]])
        if len(rows["wanted"]) == 2:
            log_ways = jnp.where(rows["wanted"][1], special.softmax_with_log_total(scores)[1], 0)
        else:
            log_ways = jnp.where(rows["wanted"], _log_ways(scores, rows["wanted"])[0], 0).sum(0)
        return (rows["cases"] * scores).sum(axis=0) - log_ways

    def draw(self, key: Array, eta: Array, rows: Rows, values: Values) -> Array:
        """Each set keeps its number of cases, which are chosen from its last member backwards."""
        members, wanted = rows["members"], self.summarised(rows)["wanted"]
        scores = jnp.where(members < 0, _NEVER, eta[members])

        def choose(left: Array, given: tuple[Array, ...]) -> tuple[Array, Array]:
            score, before, uniform = given
            without, fewer = (jnp.take_along_axis(before, x[None], 0)[0] for x in (left, left - 1))
            is_case = (left > 0) & (uniform < jax.nn.sigmoid(score + fewer - without))
            return left - is_case, is_case

        given = scores, _log_ways(scores, wanted)[1], random.uniform(key, scores.shape, eta.dtype)
        cases = lax.scan(choose, jnp.argmax(wanted, axis=0), given, reverse=True)[1]
        return jnp.zeros_like(eta).at[members].add(cases.astype(eta.dtype))

    def expected(self, eta: Array, values: Values) -> Array:
        return eta


def members_of(strata: np.ndarray) -> np.ndarray:
    """The rows of each set, as ``(place, set)``, padded with -1."""
    _, sets, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    if sizes.max() * len(sizes) > _MAX_CELLS:
        raise InputError(f"One of the {len(sizes):,} sets has {sizes.max():,} rows. Check them.")
    order, members = np.argsort(sets, kind="stable"), np.full((sizes.max(), len(sizes)), -1)
    members[np.arange(len(sets)) - np.repeat(np.cumsum(sizes) - sizes, sizes), sets[order]] = order
    return members


def _log_ways(scores: Array, wanted: Array) -> tuple[Array, Array]:
    """For each count, the log of the summed odds of every choice of so many members.

    The second array has the same for the members before each one.
    """

    def add(before: Array, score: Array) -> tuple[Array, Array]:
        return before.at[1:].set(jnp.logaddexp(before[1:], before[:-1] + score[None])), before

    return lax.scan(add, jnp.full(wanted.shape, _NEVER, scores.dtype).at[0].set(0), scores)


FAMILIES = (ConditionalLogit(),)
