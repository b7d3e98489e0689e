import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, special, stats

from jaxbayes import InputError
from jaxbayes.methods import shrinkage as sh


def by_quadrature(t, variance, p, a, prior_variance):
    """The log-marginal and its slope in t, by Simpson's rule over log s."""
    log_s = np.linspace(-60, 160, 220_001)
    total = variance + np.exp(log_s) * prior_variance
    terms = -p / 2 * np.log(2 * np.pi * total) - t / (2 * total)
    terms += (a - 2) * np.logaddexp(0, log_s) + log_s
    density = np.exp(terms - terms.max())
    mass = integrate.simpson(density, x=log_s)
    return terms.max() + np.log(mass), -integrate.simpson(density / total, x=log_s) / (2 * mass)


@pytest.mark.parametrize(("p", "a"), [(3, 2.0), (5, 0.5), (10_000, 0.5)])
def test_strawderman_is_its_integral_for_variances_either_side_of_the_priors(p, a):
    cases = [(v * t, v) for t in (0, 0.9 * p, 1.05 * p, 3 * p, 1e8) for v in (0.002, 2.0, 900.0)]
    fn = jax.value_and_grad(lambda t, v: sh.Strawderman(a, 2.0).radial(t, v, p))
    value, slope = jax.jit(jax.vmap(fn))(*np.transpose(cases))
    expected = np.transpose([by_quadrature(t, v, p, a, 2.0) for t, v in cases])
    np.testing.assert_allclose(value, expected[0], rtol=1e-11, atol=1e-8)
    np.testing.assert_allclose(slope, expected[1], rtol=1e-8)


def test_the_harmonic_marginal_in_three_dimensions_is_an_error_function():
    r = np.array([1e-8, 0.5, 3.0, 1e4])
    expected = np.log(special.erf(r / np.sqrt(2 * 0.3)) / r)
    np.testing.assert_allclose(sh.harmonic.radial(r**2, 0.3, 3), expected, atol=1e-10)


@pytest.mark.parametrize("p", [1, 3, 60, 10_000])
def test_expectations_match_the_noncentral_chi_squares_moments_and_distribution(p):
    norms = np.array([0.0, 1e-6, 7.0, 2e4, 1e8])

    def moments(norm):
        mean, cut = p + norm, p + norm + jnp.sqrt(p + norm)
        variance = sh.spherical.expectation(lambda t: (t - mean) ** 2, norm, p)
        below = sh.spherical.expectation(lambda t: 1.0 * (t < cut), norm, p, breaks=[cut])
        return (
            variance,
            below,
            jax.grad(lambda n: sh.spherical.expectation(lambda t: t, n, p))(norm),
        )

    variance, below, slope = jax.jit(jax.vmap(moments))(norms)
    np.testing.assert_allclose(variance, 2 * p + 4 * norms, rtol=1e-9)
    np.testing.assert_allclose(
        below, stats.ncx2.cdf(p + norms + (p + norms) ** 0.5, p, norms), 1e-8
    )
    np.testing.assert_allclose(slope, 1, rtol=1e-7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sh.harmonic(np.ones(2), 1.0), "at least 3, but p is 2"),
        (lambda: sh.Strawderman(a=3.0)(np.ones(4), 1.0), "at least 5"),
        (lambda: sh.Strawderman(prior_variance=0), "must be positive"),
        (lambda: sh.Recentred(sh.harmonic, np.ones(3))(np.ones(4), 1.0), "p = 4"),
        (lambda: sh.MultipleShrinkage([sh.harmonic], [-1.0]), "non-negative"),
    ],
)
def test_bad_marginals_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
