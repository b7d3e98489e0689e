"""Adaptive importance sampling from a bad start: Martino and others, *EBEB* chapter 8.

The targets are fixed, so a replication is one Monte Carlo run, and `simulate` draws its start.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np

import jaxbayes as jb

NUM_ITERATIONS = 2000
# With this as the proposal, every scale is a standard deviation in the book's units.
UNITS = jb.Gaussian.from_covariance(np.zeros(2), np.eye(2))

CENTRES = np.array([[-10, -10], [0, 16], [13, 8], [-9, 7], [14, -14]], float)
# The first variance, the covariance and the second variance of each component.
SPREADS = np.array([[2, 0.6, 1], [2, -0.4, 2], [2, 0.8, 2], [3, 0, 0.5], [2, -0.1, 2]])
# The book prints 5, but its true mean of -0.4845 and its table both belong to 3.5.
BANANA_SD = 3.5


def normal_log_density(x, y, spread):
    xx, xy, yy = spread
    determinant = xx * yy - xy**2
    distance = (yy * x**2 - 2 * xy * x * y + xx * y**2) / determinant
    return -0.5 * distance - np.log(2 * np.pi * np.sqrt(determinant))


def mixture(params):
    """Equation (8.12), term by term: a short last axis would not vectorise."""
    terms = [
        normal_log_density(params["x"] - x, params["y"] - y, spread)
        for (x, y), spread in zip(CENTRES, SPREADS, strict=True)
    ]
    peak = functools.reduce(jnp.maximum, terms)
    return peak + jnp.log(sum(jnp.exp(term - peak) for term in terms) / len(terms))


def banana(params):
    x, y = params["x"], params["y"]
    return -((4 - 10 * x - y**2) ** 2) / (2 * 4**2) - (x**2 + y**2) / (2 * BANANA_SD**2)


def banana_mean():
    """By the trapezoid rule, which converges geometrically on so smooth a density."""
    x, y = np.meshgrid(*2 * [np.linspace(-30, 30, 601)])
    return np.average(x, weights=np.exp(banana({"x": x, "y": y})))


MODELS = {fn.__name__: jb.Model(fn, {"x": 0.0, "y": 0.0}) for fn in (mixture, banana)}
TRUE_MEANS = {"mixture": CENTRES[:, 0].mean(), "banana": banana_mean()}
START_RANGES = {"mixture": (-4, 4), "banana": (-6, -5)}


def simulate(key, *, target, size, **others):
    """Naming the other factors gives each cell its own random numbers."""
    low, high = START_RANGES[target]
    return jax.random.uniform(key, (size, 2), minval=low, maxval=high)


def analyse(key, start, *, target, sampler, epochs, move_scale, scale):
    model = MODELS[target]
    options = {"start": start, "scales": scale, "num_iterations": NUM_ITERATIONS, "proposal": UNITS}
    if sampler == "pmc":
        result = jb.pure.pmc(key, model, **options)
    else:
        moves = {"epoch_length": NUM_ITERATIONS // epochs, "move_scale": move_scale}
        result = jb.pure.mamis(key, model, **options, **moves)
    # The book pools MAMIS's weights, but averages PMC's iterations.
    mean = result.expectation(result.draws["x"], pooled=sampler == "mamis").value
    outputs = {
        "mean_error": abs(mean - TRUE_MEANS[target]),
        "log_z": result.log_z,
        "se_log_z": result.se,
    }
    if target == "mixture":
        outputs["z_error"] = abs(jnp.expm1(result.log_z))
        # The book's errors for Z are those of its reciprocal: see docs/reproductions.md.
        outputs["reciprocal_error"] = abs(jnp.expm1(-result.log_z))
    return outputs | {"reliable": result.reliable}
