import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, special, stats

from jaxbayes.core.errors import InputError, ReliabilityWarning
from jaxbayes.methods import shrinkage

VARIANCES = {"variance": 1.0, "future_variance": 0.2}
CENTRES, WEIGHTS, SPREAD = np.array([[2.0, -1.0], [-1.0, 0.5]]), np.array([0.3, 0.7]), 0.5


def two_normals(z, variance):
    """The marginal of a skewed, bimodal prior in the plane."""
    total = variance + SPREAD
    terms = np.log(WEIGHTS) - ((z - CENTRES) ** 2).sum(1) / (2 * total) - jnp.log(total)
    return jax.nn.logsumexp(terms)


def conjugate(x):
    """The weights, means and variance of that prior's predictive mixture."""
    weights = special.softmax(np.log(WEIGHTS) - ((x - CENTRES) ** 2).sum(1) / (2 * (1 + SPREAD)))
    return weights, (CENTRES + SPREAD * x) / (1 + SPREAD), SPREAD / (1 + SPREAD) + 0.2


def test_a_users_marginal_gives_the_conjugate_density_and_its_draws():
    x, y = np.array([0.8, 0.1]), np.random.default_rng(0).normal(size=(2, 3, 2))
    weights, means, variance = conjugate(x)
    found = shrinkage.predictive_density(two_normals, x, **VARIANCES)
    parts = [stats.multivariate_normal(mean, variance).pdf(y) for mean in means]
    np.testing.assert_allclose(found.log_density(y), np.log(np.tensordot(weights, parts, 1)))
    np.testing.assert_allclose(found.mean, weights @ means)

    def cdf(t):
        return stats.norm.cdf(t[:, None], means[:, 0], variance**0.5) @ weights

    assert stats.kstest(found.draw(4000)[:, 0], cdf).pvalue > 1e-4


def test_the_density_integrates_to_one():
    # About the axis through x, an integral over three dimensions is one over a half-plane.
    nodes, weights = np.polynomial.legendre.leggauss(48)
    along, radius = np.meshgrid(1 + 9 * nodes, 4 + 4 * nodes, indexing="ij")
    y = np.stack([along, radius, 0 * radius], axis=-1)
    found = shrinkage.predictive_density(shrinkage.Strawderman(), [1.5, 0, 0], **VARIANCES)
    rings = 2 * np.pi * radius * np.exp(found.log_density(y))
    assert 36 * weights @ rings @ weights == pytest.approx(1, abs=1e-6)


def test_the_density_and_draws_hold_at_zero_in_many_dimensions():
    p = 10_000
    found = shrinkage.predictive_density(shrinkage.harmonic, np.zeros(p), **VARIANCES)
    # At zero, the harmonic marginal is proportional to variance^(1 - p / 2).
    expected = (p / 2 - 1) * np.log(6) - p / 2 * np.log(2 * np.pi * 1.2)
    assert found.log_density(np.zeros(p)) == pytest.approx(expected, abs=1e-7)
    # The posterior of |theta|^2 is chi-squared on two degrees of freedom.
    draws = found.draw(4)
    assert (draws**2).mean() == pytest.approx(0.2 + 2 / p, rel=4 * (2 / draws.size) ** 0.5)


def test_draws_share_themselves_between_distant_targets():
    def point(centre):
        return lambda z, v: -((z - centre) ** 2).sum() / (2 * v) - jnp.log(v) / 2

    prior = shrinkage.MultipleShrinkage([point(100.0), point(-100.0)], [0.3, 0.7])
    draws = shrinkage.predictive_density(prior, [0.0]).draw(2000)
    assert (draws > 0).mean() == pytest.approx(0.3, abs=4 * (0.21 / 2000) ** 0.5)
    with pytest.warns(ReliabilityWarning, match="miss the exact predictive mean"):
        shrinkage.predictive_density(lambda z, v: prior(z, v), [0.0]).draw(2000)


@pytest.mark.parametrize("p", [3, 10_000])
def test_the_harmonic_gain_at_zero_and_far_away(p):
    theta = np.outer([0, 1e4], np.ones(p) / p**0.5)
    found = shrinkage.predictive_risk(shrinkage.harmonic, theta, **VARIANCES)

    # That far out, (3.2.10) holds with James and Stein's saving, (p - 2)^2 v^2 E[1 / |X|^2].
    far = integrate.quad(lambda v: (p - 2) ** 2 / (2 * (1e8 + (p - 4) * v)), 1 / 6, 1)[0]
    np.testing.assert_allclose(found.gain, [(p - 2) / 2 * np.log(6), far], rtol=1e-5)
    np.testing.assert_allclose(found.value + found.gain, p / 2 * np.log(6))
    assert found.exact


def test_strawdermans_prior_is_not_minimax_in_three_dimensions():
    prior = shrinkage.Recentred(shrinkage.Strawderman(0.5, 1.0), 5.0)
    found = shrinkage.predictive_risk(prior, np.outer([5, 6, 7, 9], np.ones(3)), **VARIANCES)
    np.testing.assert_allclose(found.gain, [1.81988, 0.45871, -0.10855, -0.06206], atol=5e-6)


def test_the_simulated_risk_is_the_mean_log_ratio_of_densities():
    theta = np.array([1.0, -0.5])
    nodes, weights = np.polynomial.hermite_e.hermegauss(20)
    plane = np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2)
    weights = np.outer(weights, weights).ravel() / (2 * np.pi)

    def loss(x):
        shares, means, variance = conjugate(x)
        gaps = theta + 0.2**0.5 * plane[:, None] - means
        density = np.exp(-(gaps**2).sum(-1) / (2 * variance)) @ shares / (2 * np.pi * variance)
        return -np.log(2 * np.pi * np.e * 0.2) - weights @ np.log(density)

    expected = weights @ [loss(theta + each) for each in plane]
    found = shrinkage.predictive_risk(two_normals, theta, **VARIANCES)
    assert found.value == pytest.approx(expected, abs=4 * found.se)
    assert 0 < found.se < 0.02

    def run(key):
        return shrinkage.pure.simulated_predictive_risk(key, two_normals, theta, num_draws=100)

    runs = jax.jit(jax.vmap(run))(jax.random.split(jax.random.key(0), 200))
    assert runs.se.mean() / runs.gain.std() == pytest.approx(1, abs=0.2)


def test_the_predictive_gain_integrates_the_quadratic_one():
    """Identity (3.2.10), with the variance v scaled out of each estimation problem."""
    theta, (nodes, weights) = np.full(5, 0.7), np.polynomial.legendre.leggauss(12)
    variances = 6 ** ((nodes - 1) / 2)
    risks = shrinkage.risk(shrinkage.harmonic, theta / np.sqrt(variances)[:, None]).value
    expected = np.log(6) / 4 * weights @ (5 - risks)
    found = shrinkage.predictive_risk(shrinkage.harmonic, theta, **VARIANCES)
    assert found.gain == pytest.approx(expected, abs=1e-8)


def test_a_marginal_that_lacks_its_constant_is_flagged():
    with pytest.warns(ReliabilityWarning, match="does not integrate to 1"):
        found = shrinkage.predictive_density(lambda z, v: -(z @ z) / (2 * (v + 1)), [1.0, 2.0])
    assert found.warnings


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: shrinkage.predictive_density(shrinkage.harmonic, [1, 2]), "at least 3"),
        (lambda: shrinkage.predictive_risk(shrinkage.harmonic, [1, 2]), "at least 3"),
        (lambda: shrinkage.predictive_density(shrinkage.Power(), [1, 2, 3]), "no prior"),
        (lambda: shrinkage.predictive_density(lambda z, v: z, [1, 2]), "return a scalar"),
        (lambda: shrinkage.predictive_density(lambda z: z @ z, [1, 2]), r"take \(z, variance\)"),
        (lambda: shrinkage.predictive_density(lambda z, v: np.log(v), [1, 2]), "jax.numpy"),
        (lambda: shrinkage.predictive_density(two_normals, [1, 2], variance=0), "positive"),
        (lambda: shrinkage.predictive_density(two_normals, [1, 2], variance=np.eye(2)), "matrix"),
        (lambda: shrinkage.predictive_density(shrinkage.uniform, [1]).log_density([1, 2]), "shape"),
        (lambda: jax.vmap(lambda x: shrinkage.predictive_risk(two_normals, x))(CENTRES), "pure"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()
