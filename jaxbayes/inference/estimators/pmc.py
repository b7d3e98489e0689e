"""Population Monte Carlo with normal random walks (Cappé, Guillin, Marin and Robert, 2004)."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxbayes.core.program import Program
from jaxbayes.inference.estimators.weighted import Run, Target, bulk_key, scatter, without_nan
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes_kernels import random, special

_Pair = tuple[Array, Array]


@jax.jit(static_argnames="num_iterations")
def run(
    key: Array,
    density: Program,
    proposal: Gaussian,
    start: Array,
    scales: Array,
    num_iterations: int,
) -> Run:
    """Step from each member, weigh each point against its own step, and resample."""
    target = Target(density.bind(), proposal)

    def uniforms_for(key: Array) -> Array:
        return random.uniform(key, (len(start) + 1, len(scales)))

    # Each iteration draws the next one's uniforms. That makes XLA store them, where it would
    # otherwise fuse the generator with the quantile function into a loop three times as slow.
    def iterate(state: _Pair, next_key: Array) -> tuple[_Pair, _Pair]:
        means, uniforms = state
        points, log_step = scatter(special.ndtri(uniforms[1:]), means, scales)
        log_weights = target.log_density(points) - log_step
        valid = without_nan(log_weights)
        chosen = multinomial(uniforms[0], jnp.exp(valid - valid.max()))
        # If no point has any weight, the population stays where it was.
        means = jnp.where(valid.max() > -jnp.inf, _columns(points, chosen), means)
        return (means, uniforms_for(next_key)), (points, log_weights)

    keys = jax.random.split(bulk_key(key), num_iterations + 1)
    first = start, uniforms_for(keys[0])
    (final_means, _), (points, log_weights) = lax.scan(iterate, first, keys[1:])
    return Run(points, log_weights, final_means, jnp.zeros((), int))


def _columns(points: Array, chosen: Array) -> Array:
    """``points[:, chosen]``, without the transposes that XLA would put around it."""
    offsets = points.shape[1] * jnp.arange(len(points), dtype=chosen.dtype)
    return _take(points.ravel(), offsets[:, None] + chosen)


def _take(values: Array, index: Array) -> Array:
    return values.at[index].get(mode="clip", wrap_negative_indices=False)


def multinomial(uniforms: Array, weights: Array) -> Array:
    """An index for each uniform, with probabilities in proportion to the weights."""
    running = jnp.cumsum(weights)
    wanted = running[-1] * uniforms

    # On a CPU this bisection takes a third of the time of `jnp.searchsorted`.
    def halve(index: Array, stride: Array) -> tuple[Array, None]:
        probe = _take(running, index + stride - 1)
        return jnp.where(probe < wanted, index + stride, index), None

    strides = 2 ** jnp.arange((len(weights) - 1).bit_length(), dtype=jnp.int32)[::-1]
    return lax.scan(halve, jnp.zeros(len(uniforms), jnp.int32), strides)[0]
