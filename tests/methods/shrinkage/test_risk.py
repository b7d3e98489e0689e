import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats

from jaxbayes import InputError, ReliabilityWarning
from jaxbayes.methods import shrinkage as sh


def along(norms, p):
    return np.multiply.outer(norms, np.ones(p)) / np.sqrt(p)


def poisson_mixture(squared_norm):
    mean = squared_norm / 2
    k = np.arange(max(0, int(mean - 12 * mean**0.5) - 40), int(mean + 12 * mean**0.5) + 40)
    weights = stats.poisson.pmf(k, mean)
    return k, weights / weights.sum()


def james_stein_risk(p, squared_norm):
    k, weights = poisson_mixture(squared_norm)
    return p - (p - 2) ** 2 * weights @ (1 / (p - 2 + 2 * k))


def threshold_risk(p, squared_norm, cut):
    """Of the rule that keeps x if |x|^2 > cut, and gives zero if not."""
    kept = [stats.ncx2.sf(cut, p + extra, squared_norm) for extra in (2, 4)]
    return p * kept[0] + squared_norm * (1 + kept[1] - 2 * kept[0])


def soft(x):
    return x - jnp.clip(x, -1, 1)


def soft_risk(theta):
    inside = stats.norm.cdf(1 - theta) - stats.norm.cdf(-1 - theta)
    edges = (1 - theta) * stats.norm.pdf(1 + theta) + (1 + theta) * stats.norm.pdf(1 - theta)
    return (2 + (theta**2 - 2) * inside - edges).sum(-1)


@pytest.mark.parametrize("p", [3, 10, 10_000])
def test_the_james_stein_risk_is_the_poisson_series(p):
    norms = np.array([[0.0, 0.1, 10**0.5], [10.0, 100.0, 1e4]])
    found = sh.risk(sh.james_stein, along(norms, p))
    np.testing.assert_allclose(found.value, np.vectorize(james_stein_risk)(p, norms**2), atol=1e-7)
    assert found.exact
    assert not found.se.any()


def test_twice_the_best_shrinkage_has_the_risk_of_x():
    found = sh.risk(sh.JamesStein(16), along([0.0, 3.0], 10), covariance=2.0, loss=3.0)
    np.testing.assert_allclose(found.value, 60, rtol=1e-11)


def test_the_positive_part_has_the_mean_of_its_sure_by_quadrature():
    def term(t):
        return (t - 5 if t < 3 else 5 - 9 / t) * stats.ncx2.pdf(t, 5, 4.0)

    expected = integrate.quad(term, 0, 3)[0] + integrate.quad(term, 3, 200)[0]
    assert sh.risk(sh.positive_part, along(2.0, 5)).value == pytest.approx(expected, abs=1e-9)


def test_a_rule_that_jumps_has_an_exact_risk():
    norms = np.array([1e-3, 1.0, 3.0, 1e4])
    expected = threshold_risk(4, norms**2, 6.0)
    found = sh.risk(sh.Spherical(lambda t: t > 6), along(norms, 4))
    np.testing.assert_allclose(found.value, expected, atol=1e-8)
    declared = sh.risk(lambda x: x * (x @ x > 6), along(norms, 4), method="exact")
    np.testing.assert_allclose(declared.value, expected, atol=1e-6)


def test_an_unknown_variance_costs_james_stein_two_degrees_of_freedom():
    found = sh.risk(sh.james_stein, along([0.0, 6.0], 10), covariance=4.0, df=3)
    expected = [4 * (10 - 3 / 5 * (10 - james_stein_risk(10, n))) for n in (0.0, 9.0)]
    np.testing.assert_allclose(found.value, expected, rtol=1e-8)

    def own(x, variance):
        return (1 - 8 * 3 / 5 * variance / (x @ x)) * x

    simulated = sh.risk(own, along([0.0, 6.0], 10), covariance=4.0, df=3)
    assert np.all(np.abs(simulated.value - expected) < 4 * simulated.se)
    assert simulated.se.max() < 0.3


def test_shrinking_to_the_grand_mean_loses_one_dimension():
    theta = 50 + np.arange(6.0)
    found = sh.risk(sh.Towards(sh.james_stein, subspace="mean"), theta)
    assert found.value == pytest.approx(1 + james_stein_risk(5, 6 * theta.var()), abs=1e-9)


def test_the_risk_is_invariant_under_the_canonical_transform():
    rng = np.random.default_rng(0)
    root, theta = rng.normal(size=(10, 10)), rng.normal(size=10)
    options = {"covariance": root @ root.T, "loss": np.linalg.inv(root @ root.T)}
    found = sh.risk(sh.james_stein, root @ theta, **options)
    assert found.exact
    assert found.value == pytest.approx(james_stein_risk(10, theta @ theta), abs=1e-7)
    simulated = sh.risk(sh.james_stein, root @ theta, method="monte_carlo", **options)
    assert abs(simulated.value - found.value) < 4 * simulated.se < 0.1


def test_monte_carlo_errors_match_the_spread_over_seeds(compilations):
    theta = np.array([[0.0] * 4, [3.0, -1.0, 0.5, 0.0]])
    runs = [sh.risk(soft, theta, num_draws=2048)]
    compilations.clear()
    runs += [sh.risk(soft, theta, num_draws=2048, seed=seed) for seed in range(1, 200)]
    assert not compilations
    z = np.array([(run.value - soft_risk(theta)) / run.se for run in runs])
    assert np.all(np.abs(z.mean(axis=0)) < 4 / 200**0.5)
    assert np.all(np.abs(z.std(axis=0) - 1) < 4 / 400**0.5)
    assert runs[0].se.max() < 0.05

    in_numpy = sh.risk(lambda x: np.sign(x) * np.maximum(abs(x) - 1, 0), theta[1], num_draws=2048)
    assert in_numpy.value == pytest.approx(runs[0].value[1], rel=1e-12)


def test_a_loss_of_infinite_variance_is_flagged():
    with pytest.warns(ReliabilityWarning, match="infinite variance"):
        assert not sh.risk(lambda x: x - 2 * x / (x @ x), np.ones(4), num_draws=256).reliable
    with pytest.warns(ReliabilityWarning, match="few draws dominate"):
        assert not sh.risk(lambda x: x - 1 / (x - 1), np.ones(2), num_draws=2048).reliable


def test_an_infinite_risk_is_flagged():
    with pytest.warns(ReliabilityWarning):
        assert not sh.risk(sh.Spherical(lambda t: 1 - 1 / t), np.zeros(2)).reliable


def test_the_pure_risk_has_a_gradient_at_zero():
    def value(theta):
        return sh.pure.risk(None, sh.james_stein, theta).value

    theta = along([0.0, 2.0], 10)
    slope = (james_stein_risk(10, 4.0001) - james_stein_risk(10, 3.9999)) / 0.0002
    np.testing.assert_allclose(jax.jit(jax.vmap(jax.grad(value)))(theta), 2 * slope * theta, 1e-6)


@pytest.mark.parametrize(
    ("rule", "p", "options", "message"),
    [
        (sh.james_stein, 2, {}, "at least 3, but p is 2"),
        (sh.grand_mean, 3, {}, "at least 4"),
        (soft, 2, {"covariance": [[1, 2], [2, 1]]}, "smallest eigenvalue is -1"),
        (soft, 2, {"covariance": [[1, 0], [0.5, 1]]}, "symmetric"),
        (soft, 2, {"loss": [1, 0]}, "loss must be positive definite"),
        (soft, 2, {"covariance": np.ones(3)}, "p = 2"),
        (soft, 2, {"df": 4}, "estimated variance"),
        (soft, 3, {"method": "exact"}, "not spherical"),
        (jnp.sum, 3, {}, "same shape"),
        (lambda x: x.nothing, 3, {}, "AttributeError"),
        (sh.JamesStein, 3, {}, "is the class"),
    ],
)
def test_bad_problems_are_refused(rule, p, options, message):
    with pytest.raises(InputError, match=message):
        sh.risk(rule, np.zeros(p), **options)
