import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special as scipy_special

from jaxbayes_kernels import special

pytestmark = pytest.mark.optimised

REAL = np.concatenate([-np.logspace(-8, 7, 46), np.linspace(-37, 37, 223), np.logspace(-8, 1, 19)])
POSITIVE = np.concatenate([np.logspace(-20, 12, 65), np.linspace(0.1, 20, 80)])


def mills(x):
    return mp.npdf(x) / mp.ncdf(x)


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


CASES = {
    "log_ndtr": (special.log_ndtr, lambda x: mp.log(mp.ncdf(x)), REAL),
    "log_ndtr'": (jax.grad(special.log_ndtr), mills, REAL),
    "inverse_mills": (special.inverse_mills, mills, REAL),
    "softplus": (special.softplus, lambda x: mp.log1p(mp.exp(x)), 18 * REAL),
    "softplus'": (jax.grad(special.softplus), sigmoid, 18 * REAL),
    "softplus''": (jax.hessian(special.softplus), lambda x: sigmoid(x) * sigmoid(-x), REAL),
    "log_sigmoid": (special.log_sigmoid, lambda x: -mp.log1p(mp.exp(-x)), REAL),
    "log1mexp": (special.log1mexp, lambda x: mp.log1p(-mp.exp(-x)), POSITIVE),
    "log1mexp'": (jax.grad(special.log1mexp), lambda x: 1 / mp.expm1(x), POSITIVE),
}


def exact(oracle, points):
    return np.array([float(oracle(mp.mpf(float(x)))) for x in points])


@pytest.mark.parametrize("name", CASES)
def test_relative_error_is_small_into_the_tails(name, dtype):
    fn, oracle, points = CASES[name]
    points = points.astype(dtype)
    result = jax.jit(jax.vmap(fn))(points)
    assert result.dtype == dtype
    rtol = 2e-13 if dtype == np.float64 else 1e-5
    assert_allclose(result, exact(oracle, points), rtol=rtol, atol=100 * np.finfo(dtype).tiny)


def test_curvature_of_log_ndtr_does_not_cancel(dtype):
    points = REAL.astype(dtype)
    result = jax.jit(jax.vmap(jax.hessian(special.log_ndtr)))(points)
    expected = exact(lambda x: -mills(x) * (x + mills(x)), points)
    rtol = 1e-10 if dtype == np.float64 else 1e-4
    assert_allclose(result, expected, rtol=rtol, atol=1e4 * np.finfo(dtype).tiny)


def test_gammaln_and_its_derivative_match_mpmath(dtype):
    points = POSITIVE.astype(dtype)
    value, slope = jax.jit(jax.vmap(jax.value_and_grad(special.gammaln)))(points)
    tolerance = 200 * np.finfo(dtype).eps
    assert value.dtype == dtype
    assert_allclose(value, exact(mp.loggamma, points), rtol=tolerance, atol=tolerance)
    assert_allclose(slope, exact(mp.digamma, points), rtol=tolerance, atol=tolerance)


def test_ndtri_matches_scipy(dtype):
    smallest = np.log10(np.finfo(dtype).tiny) + 1
    p = np.concatenate([np.logspace(smallest, -1, 300), np.linspace(0.1, 0.9999, 300)])
    p = p.astype(dtype)
    value, slope = jax.jit(jax.vmap(jax.value_and_grad(special.ndtri)))(p)
    expected = scipy_special.ndtri(p.astype(float))
    tolerance = 20 * np.finfo(dtype).eps
    assert_allclose(value, expected, rtol=tolerance, atol=tolerance)
    assert_allclose(slope, np.sqrt(2 * np.pi) * np.exp(expected**2 / 2), rtol=1e3 * tolerance)


@pytest.mark.parametrize(
    ("fn", "points", "expected"),
    [
        (special.log_ndtr, [-np.inf, np.inf, np.nan], [-np.inf, 0, np.nan]),
        (special.inverse_mills, [-1e30, np.inf, np.nan], [1e30, 0, np.nan]),
        (special.softplus, [-np.inf, np.inf, np.nan], [0, np.inf, np.nan]),
        (special.log1mexp, [0, np.inf, -1, np.nan], [-np.inf, 0, np.nan, np.nan]),
        (special.ndtri, [0, 1, -1, 2, np.nan], [-np.inf, np.inf, np.nan, np.nan, np.nan]),
        (special.gammaln, [0, np.inf, -1, np.nan], [np.inf, np.inf, np.nan, np.nan]),
    ],
)
def test_limits_and_invalid_arguments(fn, points, expected, dtype):
    assert_allclose(jax.jit(fn)(jnp.array(points, dtype)), expected, rtol=1e-6)


def test_ndtri_exp_inverts_log_ndtr_far_into_both_tails():
    x = np.array([-1e6, -300.0, -5.0, -0.1, 0.3, 4.0, 30.0])
    np.testing.assert_allclose(special.ndtri_exp(special.log_ndtr(x)), x, rtol=1e-11)


def test_expm1_keeps_its_digits_on_both_sides_of_its_switch():
    x = -np.array([0, 1e-300, 1e-9, 0.34, 0.35, 3, 800])
    np.testing.assert_allclose(special.expm1_nonpositive(x), np.expm1(x), rtol=1e-14)
