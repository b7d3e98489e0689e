import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special

from jaxbayes_kernels import linear, special


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_stacks_of_small_matrices_match_numpy(size):
    roots = np.random.default_rng(0).normal(size=(4, size, size + 2))
    matrices = roots @ roots.mT
    factors = linear.cholesky(jnp.asarray(matrices))
    np.testing.assert_allclose(factors, np.linalg.cholesky(matrices), atol=1e-12)
    np.testing.assert_allclose(linear.invert_lower(factors), np.linalg.inv(factors), atol=1e-10)
    np.testing.assert_allclose(linear.multiply(factors, factors.mT), matrices, atol=1e-12)
    np.testing.assert_array_equal(linear.diagonal(matrices), np.linalg.diagonal(matrices))
    assert np.isnan(linear.diagonal(linear.cholesky(jnp.asarray(-matrices)))).all()


@pytest.mark.parametrize("count", [2, 20])
def test_softmax_and_its_total_allow_empty_and_huge_terms(count):
    x = np.random.default_rng(0).normal(size=(count, 4)) * [1, 1, 30, 1e4] + [0, -1e6, 0, 0]
    x[0, 0] = -np.inf
    shares, log_total = special.softmax_with_log_total(x)
    np.testing.assert_allclose(shares, scipy.special.softmax(x, axis=0), rtol=1e-12, atol=1e-300)
    np.testing.assert_allclose(log_total, scipy.special.logsumexp(x, axis=0), rtol=1e-13)
