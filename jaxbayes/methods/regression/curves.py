"""Mean functions for ``mean=``."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from jaxbayes.core.errors import check_number
from jaxbayes.methods.regression.families.lifetime import log_failure


def thermal_growth(initial: float, *, log: bool = False) -> Callable[..., Array]:
    """Logistic growth whose capacity and rate are bell curves in temperature (*EBEB* 18.6-18.8).

    The formula is ``size ~ time + temperature``. The capacity is ``c_K exp(-(T - a_K)² / b_K)``.
    The rate is the same in ``c_r``, ``a_r`` and ``b_r``. The ``b`` and ``c`` must be positive.

    Parameters
    ----------
    initial
        The size at time zero.
    log
        Whether to give the log of the size, as the families of counts and lifetimes need.
    """
    check_number("initial", initial, 0)

    def mean(
        time: Array,
        temperature: Array,
        *,
        a_K: Array,
        b_K: Array,
        c_K: Array,
        a_r: Array,
        b_r: Array,
        c_r: Array,
    ) -> Array:
        # 1 / size = exp(-rt) / initial + (1 - exp(-rt)) / capacity, in logs, since both underflow.
        log_capacity = jnp.log(c_K) - (temperature - a_K) ** 2 / b_K
        log_elapsed = jnp.log(c_r) + jnp.log(jnp.where(time > 0, time, 1))
        log_elapsed -= (temperature - a_r) ** 2 / b_r
        early, late = (
            -jnp.exp(log_elapsed) - jnp.log(initial),
            log_failure(log_elapsed) - log_capacity,
        )
        log_size = jnp.where(time > 0, -jnp.logaddexp(early, late), jnp.log(initial))
        return log_size if log else jnp.exp(log_size)

    return mean
