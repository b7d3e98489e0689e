import jax
import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from jaxbayes_kernels import priors

pytestmark = pytest.mark.optimised

CASES = {
    "normal": (lambda x: priors.normal_log_density(x, 1.0, 2.0), stats.norm(1, 2)),
    "student": (lambda x: priors.student_t_log_density(x, 3.0, 1.0, 2.0), stats.t(3, 1, 2)),
    "half": (lambda x: priors.half_student_t_log_density(x, 1.0, 5.0), stats.halfcauchy(0, 5)),
    "gamma": (lambda x: priors.gamma_log_density(x, 2.5, 4.0), stats.gamma(2.5, scale=0.25)),
    "inverse": (lambda x: priors.inverse_gamma_log_density(x, 2.5, 4), stats.invgamma(2.5, 0, 4)),
}


@pytest.mark.parametrize("name", CASES)
def test_scalar_priors_match_scipy_with_finite_gradients(name, dtype):
    fn, oracle = CASES[name]
    x = np.array([-1e12, -3, 1e-8, 0.3, 1, 7, 1e12], dtype)
    value, slope = jax.jit(jax.vmap(jax.value_and_grad(fn)))(x)
    assert value.dtype == dtype
    assert_allclose(value, oracle.logpdf(x.astype(float)), rtol=200 * np.finfo(dtype).eps)
    assert np.isfinite(slope).all()


def test_student_t_survives_huge_arguments():
    assert_allclose(priors.student_t_log_density(0.7, 1e15), stats.norm.logpdf(0.7), rtol=1e-13)
    expected = float(-mp.log(mp.pi * (1 + mp.mpf(1e200) ** 2)))
    assert_allclose(priors.student_t_log_density(1e200, 1.0), expected, rtol=1e-14)


def test_g_prior_matches_scipy(dtype):
    X = (np.random.default_rng(0).normal(size=(40, 3)) * [100, 1, 0.1]).astype(dtype)
    beta = np.array([0.01, -1, 4], dtype)
    covariance = 40 * np.linalg.inv(X.T.astype(float) @ X)
    value, gradient = jax.jit(jax.value_and_grad(priors.g_prior_log_density))(beta, X, 40)
    assert value.dtype == dtype
    rtol = 1e3 * np.finfo(dtype).eps
    assert_allclose(value, stats.multivariate_normal(cov=covariance).logpdf(beta), rtol=100 * rtol)
    assert_allclose(gradient, -np.linalg.solve(covariance, beta), rtol=rtol)
