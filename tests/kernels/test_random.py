import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from scipy.stats import qmc

from jaxbayes_kernels import quasirandom, random

KEY = jax.random.key(0)
N = 200_000

# Outside a jit, every operation would compile on its own.
gamma, log_gamma, dirichlet, truncated_normal = (
    jax.jit(fn, static_argnames="shape")
    for fn in (random.gamma, random.log_gamma, random.dirichlet, random.truncated_normal)
)


def assert_follows(draws, cdf):
    assert np.isfinite(draws).all()
    assert stats.kstest(np.asarray(draws, float), cdf).pvalue > 1e-4


@pytest.mark.optimised
def test_normal(dtype):
    draws = jax.jit(random.normal, static_argnums=(1, 2))(KEY, (N,), dtype)
    assert draws.dtype == dtype
    assert_follows(draws, stats.norm.cdf)


@pytest.mark.parametrize("concentration", [0.2, 0.99, 1.0, 2.5, 40.0, 1e6])
@pytest.mark.optimised
def test_gamma(concentration, dtype):
    draws = gamma(KEY, np.full(N, concentration, dtype))
    assert draws.dtype == dtype
    assert_follows(draws, stats.gamma(concentration).cdf)


def test_scalar_gamma_under_vmap():
    draws = jax.vmap(gamma, (0, None))(jax.random.split(KEY, N), 0.7)
    assert_follows(draws, stats.gamma(0.7).cdf)


def test_log_gamma_does_not_underflow_at_a_tiny_concentration(dtype):
    assert_follows(log_gamma(KEY, dtype(1e-3), (N,)), stats.loggamma(1e-3).cdf)


@jax.jit
def log_gamma_slopes(concentration):
    keys = jax.random.split(KEY, 50_000)
    return jax.vmap(jax.grad(log_gamma, argnums=1), (0, None))(keys, concentration)


@pytest.mark.parametrize("concentration", [0.3, 4.0])
def test_gamma_gradient_is_unbiased(concentration):
    slopes = np.asarray(log_gamma_slopes(concentration))
    expected, se = special.polygamma(1, concentration), stats.sem(slopes)
    assert abs(slopes.mean() - expected) < 4 * se < 0.02 * expected


def test_dirichlet_has_beta_margins(dtype):
    draws = dirichlet(KEY, np.array([0.5, 2.0, 7.0], dtype), (N,))
    assert draws.dtype == dtype
    assert_allclose(draws.sum(-1), 1, rtol=1e-6)
    assert_follows(draws[:, 0], stats.beta(0.5, 9).cdf)
    assert_follows(draws[:, 2], stats.beta(7, 2.5).cdf)


def test_sparse_dirichlet_stays_on_the_simplex():
    assert_allclose(dirichlet(KEY, jnp.full(4, 1e-4), (1000,)).sum(-1), 1)


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        (0, None),
        (-3, None),
        (9, None),
        (39.9, None),
        (None, -2),
        (-1, 2),
        (-9, -8),
        (6, 6.1),
        (-np.inf, np.inf),
        (-np.inf, -50),
    ],
)
@pytest.mark.optimised
def test_truncated_normal(lower, upper, dtype):
    bounds = [None if bound is None else dtype(bound) for bound in (lower, upper)]
    draws = truncated_normal(KEY, *bounds, (N,))
    assert draws.dtype == dtype
    lower, upper = -np.inf if lower is None else lower, np.inf if upper is None else upper
    assert dtype(lower) <= draws.min() <= draws.max() <= dtype(upper)
    assert_follows(draws, stats.truncnorm(lower, upper).cdf)


@pytest.mark.optimised
def test_truncated_normal_is_exact_ten_thousand_deviations_out():
    excess = truncated_normal(KEY, 1e4, shape=(N,)) - 1e4
    assert_follows(excess * 1e4, stats.expon.cdf)


def mean(bounds):
    return truncated_normal(KEY, *bounds, shape=(20,)).mean()


@pytest.mark.parametrize("bounds", [(-1.0, 2.0), (-51.0, -50.0), (3.0, np.inf), (60.0,), (-2.0,)])
def test_truncated_normal_gradient_matches_differences(bounds):
    bounds = np.array(bounds)
    steps = 1e-5 * np.eye(len(bounds))
    expected = [(mean(bounds + step) - mean(bounds - step)) / 2e-5 for step in steps]
    assert_allclose(jax.grad(mean)(bounds), expected, atol=1e-7)


def test_invalid_parameters_give_nan():
    assert np.isnan(gamma(KEY, jnp.array([0.0, -1.0, jnp.nan]))).all()
    assert np.isnan(truncated_normal(KEY, jnp.array([2.0, jnp.nan]), 1.0)).all()
    assert np.isnan(truncated_normal(KEY, jnp.nan))


def test_scrambled_points_are_uniform_and_still_a_net():
    def scramble(key):
        return quasirandom.scramble(key, cells)

    cells = (qmc.Sobol(3, scramble=False).random_base2(6) * 64).astype(int)
    sets = np.asarray(jax.jit(jax.vmap(scramble))(jax.random.split(KEY, 5000)))
    assert_follows(sets[:, 0, 0], stats.uniform.cdf)
    assert_follows(sets[:, 37, 2], stats.uniform.cdf)
    for bins in [(8, 8), (64, 1), (2, 32)]:
        counts, *_ = np.histogram2d(*sets[0, :, :2].T, bins, [[0, 1], [0, 1]])
        assert (counts == 1).all()
