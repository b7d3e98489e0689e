"""Bayes factors that train on the data themselves.

With ``B`` the Bayes factor under the reference prior, the intrinsic Bayes factors of Berger and
Pericchi multiply ``B(data)`` by an average of ``1 / B(subset)``. O'Hagan's fractional Bayes factor
divides it by ``B`` of the likelihood raised to the power ``size / n``.
"""

import itertools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.methods.hypothesis.base import Estimate, Sample, log_mean

AVERAGES = ("arithmetic", "geometric", "median")


def fractional(model: Any, sample: Sample, size: Any) -> Estimate:
    """The log fractional Bayes factor. It is NaN if a posterior is improper."""
    weights = sample.weight * jnp.array([1.0, size / sample.n])
    both = jax.vmap(lambda weight: model.reference_log_bf(Sample(sample.values, weight)))(weights)
    value = jnp.where(both.proper.all(), both.log_value[0] - both.log_value[1], jnp.nan)
    return Estimate.exact(value, both.accurate.all())


def averaged(key: Array, model: Any, y: Array, size: int, average: str, num_draws: int) -> Estimate:
    """The log intrinsic Bayes factor over the subsets whose posterior is proper.

    Single observations are all used, as are larger subsets if there are at most ``num_draws``.
    Otherwise that many are drawn at random. It is NaN if none is proper.
    """
    n = len(y)
    complete = size == 1 or (min(size, n - size) <= 32 and math.comb(n, size) <= num_draws)
    if size == 1:
        subsets = jnp.arange(n)[:, None]
    elif complete:
        subsets = jnp.asarray(np.array(list(itertools.combinations(range(n), size))))
    else:
        subsets = jax.vmap(lambda key: _subset(key, n, size))(jax.random.split(key, num_draws))
    whole = model.reference_log_bf(Sample(y, 1.0))
    parts = lax.map(
        lambda rows: model.reference_log_bf(Sample(y[rows], 1.0)), subsets, batch_size=64
    )
    accurate = whole.accurate & jnp.all(parts.accurate | ~parts.proper)
    found = _average(-parts.log_value, parts.proper, accurate, average)
    value = jnp.where(whole.proper, whole.log_value + found.value, jnp.nan)
    return Estimate.exact(value, accurate) if complete else found._replace(value=value)


def _average(log_terms: Array, used: Array, accurate: Array, average: str) -> Estimate:
    if average == "arithmetic":
        return log_mean(log_terms, accurate, used)
    terms, root = jnp.where(used, log_terms, jnp.nan), jnp.sqrt(used.sum())
    if average == "geometric":
        value, se = jnp.nanmean(terms), jnp.nanstd(terms, ddof=1) / root
    else:
        # The median's rank has an sd of root / 2, so these ranks lie two errors either side.
        levels = jnp.clip(0.5 + jnp.array([-1, 1]) / root, 0, 1)
        se = jnp.diff(jnp.nanquantile(terms, levels))[0] / 4
        middle = jnp.stack([jnp.nanquantile(terms, 0.5, method=m) for m in ("lower", "higher")])
        value = jnp.logaddexp(*middle) - math.log(2)
    return Estimate.exact(value, accurate)._replace(se=se)


def _subset(key: Array, n: int, size: int) -> Array:
    """Distinct indices below ``n`` by Floyd's algorithm, whose cost does not grow with ``n``."""
    tops = jnp.arange(n - size, n)
    picks = jax.random.randint(key, (size,), 0, tops + 1)

    def add(slot: Array, chosen: Array) -> Array:
        return chosen.at[slot].set(
            jnp.where((chosen == picks[slot]).any(), tops[slot], picks[slot])
        )

    return lax.fori_loop(0, size, add, jnp.full(size, -1))
