import jax
import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from jaxbayes_kernels import glm

pytestmark = pytest.mark.optimised

FAMILIES = {
    "probit": lambda eta, y: stats.bernoulli.logpmf(y, special.ndtr(eta)),
    "logit": lambda eta, y: stats.bernoulli.logpmf(y, special.expit(eta)),
    "cloglog": lambda eta, y: stats.bernoulli.logpmf(y, -np.expm1(-np.exp(eta))),
    "poisson": lambda eta, y: stats.poisson.logpmf(y, np.exp(eta)),
}


def problem(family, dtype=np.float64, n=60):
    rng = np.random.default_rng(0)
    y = rng.poisson(2.0, n) if family == "poisson" else rng.integers(2, size=n)
    return np.array([0.3, -0.4, 0.2], dtype), rng.normal(size=(n, 3)).astype(dtype), y


def likelihood(family):
    return getattr(glm, f"{family}_log_likelihood")


def differences(fn, x, step=1e-5):
    return np.array([(fn(x + h) - fn(x - h)) / (2 * step) for h in step * np.eye(len(x))])


@pytest.mark.parametrize("family", FAMILIES)
def test_value_and_gradient_match_scipy(family, dtype):
    beta, X, y = problem(family, dtype)

    def oracle(beta):
        return FAMILIES[family](X.astype(float) @ beta, y).sum()

    value, gradient = jax.jit(jax.value_and_grad(likelihood(family)))(beta, X, y)
    assert value.dtype == gradient.dtype == dtype
    assert_allclose(value, oracle(beta), rtol=1e-13 if dtype == np.float64 else 1e-6)
    expected = differences(oracle, beta.astype(float))
    assert_allclose(gradient, expected, rtol=1e-7 if dtype == np.float64 else 1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_second_derivatives_agree_in_either_mode(family):
    beta, X, y = problem(family)
    gradient = jax.jit(jax.grad(lambda beta: likelihood(family)(beta, X, y)))
    expected = differences(gradient, beta)
    assert_allclose(jax.jit(jax.jacfwd(gradient))(beta), expected, rtol=1e-6)
    assert_allclose(jax.jit(jax.jacrev(gradient))(beta), expected, rtol=1e-6)


def test_gradient_with_respect_to_the_design():
    beta, X, y = problem("logit")
    gradient = jax.jit(jax.grad(glm.logit_log_likelihood, argnums=1))(beta, X, y)
    assert_allclose(gradient, np.outer(y - special.expit(X @ beta), beta), rtol=1e-12)


def test_normal_matches_scipy_with_a_large_offset():
    beta, X, _ = problem("logit")
    X[:, 0], beta[0] = 1, 1e6
    y = X @ beta + np.random.default_rng(1).normal(size=len(X))
    fn = jax.jit(jax.value_and_grad(glm.normal_log_likelihood, argnums=3))
    value, slope = fn(beta, X, y, 2.0)
    assert_allclose(value, stats.norm.logpdf(y, X @ beta, 2.0).sum(), rtol=1e-9)
    assert_allclose(slope, np.sum((y - X @ beta) ** 2) / 8 - len(y) / 2, rtol=1e-9)


def test_many_draws_and_nested_batches_are_chunked_without_changing_the_result():
    _, X, y = problem("probit", n=1001)
    betas = np.random.default_rng(2).normal(size=(3, 1103, 3))
    over_draws = jax.vmap(glm.probit_log_likelihood, (0, None, None))
    nested = jax.jit(jax.vmap(over_draws, (0, None, None)))
    z = (2 * y - 1) * (betas @ X.T)
    assert_allclose(nested(betas, X, y), special.log_ndtr(z).sum(-1), rtol=1e-13)
    scratch = nested.lower(betas, X, y).compile().memory_analysis().temp_size_in_bytes
    assert jax.default_backend() != "cpu" or scratch < z.nbytes / 2
    gradient = jax.jit(jax.grad(lambda betas: nested(betas, X, y).sum()))(betas)
    slopes = (2 * y - 1) * np.exp(stats.norm.logpdf(z) - special.log_ndtr(z))
    assert_allclose(gradient, slopes @ X, rtol=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_long_data_count_every_row_once(family):
    beta, X, y = problem(family, n=12_301)
    value, gradient = jax.jit(jax.value_and_grad(likelihood(family)))(beta, X, y)
    assert_allclose(value, FAMILIES[family](X @ beta, y).sum(), rtol=1e-13)
    expected = differences(lambda beta: FAMILIES[family](X @ beta, y).sum(), beta)
    assert_allclose(gradient, expected, rtol=1e-7)


@pytest.mark.parametrize("family", FAMILIES)
def test_values_and_derivatives_stay_finite_far_out(family, dtype):
    terms = getattr(glm, f"{family}_log_terms")
    eta = np.array([-1e6, -1e3, -100, -40, -20, 0, 20, 40, 100, 1e3, 1e6], dtype)
    for y in (0, 1):
        for fn in (terms, jax.grad(terms), jax.hessian(terms)):
            assert np.isfinite(jax.jit(jax.vmap(fn, (0, None)))(eta, y)).all()


def test_cloglog_tails_match_mpmath():
    eta = np.array([-700, -100, -20.5, -19.5, -5, 0, 2, 5, 6])
    fn = jax.jit(jax.vmap(jax.value_and_grad(glm.cloglog_log_terms), (0, None)))
    value, slope = fn(eta, 1)
    rates = [mp.exp(float(x)) for x in eta]
    assert_allclose(value, [float(mp.log(-mp.expm1(-m))) for m in rates], rtol=1e-12)
    assert_allclose(slope, [float(m / mp.expm1(m)) for m in rates], rtol=1e-12)


def test_poisson_does_not_cancel_at_large_counts(dtype):
    y, eta = 10**6, dtype(np.log(10**6 + 500))
    expected = float(y * mp.mpf(float(eta)) - mp.exp(float(eta)) - mp.loggamma(y + 1))
    rtol = 1e-12 if dtype == np.float64 else 1e-4
    assert_allclose(glm.poisson_log_terms(eta, y), expected, rtol=rtol)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("bad", [-1.0, 0.5, np.nan])
def test_a_response_outside_the_range_gives_nan(family, bad):
    beta, X, y = problem(family)
    assert np.isnan(jax.jit(likelihood(family))(beta, X, np.append(y[1:], bad)))


def test_a_column_response_is_refused_rather_than_broadcast():
    beta, X, y = problem("probit")
    with pytest.raises(ValueError, match=r"y \(60, 1\)"):
        glm.probit_log_likelihood(beta, X, y[:, None])


def test_rows_that_go_in_blocks_have_a_hessian():
    X = np.random.default_rng(0).normal(size=(9000, 2))
    y, beta = 1.0 * (X[:, 0] > 0), np.array([0.3, -0.2])
    chances = 1 / (1 + np.exp(-X @ beta))
    found = jax.jit(jax.hessian(glm.logit_log_likelihood))(beta, X, y)
    np.testing.assert_allclose(found, -(X.T * (chances * (1 - chances))) @ X, rtol=1e-10)
