import itertools

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import jaxbayes as jb
from jaxbayes.methods.regression import probit_model

EXACT_B01 = 3.10740614


class Oracle:
    """The probit posterior in NumPy and SciPy alone, integrated by Gauss-Hermite quadrature."""

    def __init__(self, model):
        X, y = np.asarray(model.data["X"]), np.asarray(model.data["y"])
        self.signed = X.T * (2 * y - 1)
        self.prior = stats.multivariate_normal(cov=len(y) * np.linalg.inv(X.T @ X))
        root = np.linalg.cholesky(self.prior.cov * 2 / len(y))
        mode = optimize.minimize(lambda z: -self.log_joint(root @ z), np.zeros(len(root))).x
        nodes, weights = np.polynomial.hermite_e.hermegauss(24)
        grid = np.array(list(itertools.product(nodes, repeat=len(root))))
        log_weights = np.log(list(itertools.product(weights, repeat=len(root)))).sum(axis=1)
        betas = (mode + grid) @ root.T
        terms = self.log_joint(betas) + log_weights + (grid**2).sum(axis=1) / 2
        self.log_z = special.logsumexp(terms) + np.linalg.slogdet(root)[1]
        self.mean = special.softmax(terms) @ betas
        self.cov = np.cov(betas.T, aweights=special.softmax(terms), ddof=0)

    def log_joint(self, betas):
        return special.log_ndtr(betas @ self.signed).sum(axis=-1) + self.prior.logpdf(betas)


@pytest.fixture(scope="module")
def oracles(pima):
    return Oracle(pima.small), Oracle(pima.large)


@pytest.fixture(scope="module")
def gibbs(pima):
    return jb.sample(pima.large, method="gibbs", num_draws=5000)


def test_quadrature_gives_the_reference_values(pima, oracles):
    assert_allclose([oracle.log_z for oracle in oracles], pima.log_z, rtol=0, atol=1e-9)
    assert_allclose(np.exp(oracles[0].log_z - oracles[1].log_z), EXACT_B01, rtol=0, atol=5e-9)


def test_gibbs_and_the_default_sampler_match_quadrature(pima, oracles, gibbs):
    sd = np.sqrt(np.diag(oracles[1].cov))
    for fit in (gibbs, jb.sample(pima.large, num_draws=5000)):
        table = fit.summary()
        assert (table["ess_tail"] > 5000).all()
        assert (abs(table["mean"] - oracles[1].mean) < 4 * table["mcse"]).all()
        assert (abs(table["sd"] / sd - 1) < 4 / np.sqrt(2 * table["ess_tail"])).all()


@pytest.mark.parametrize(
    ("method", "most"),
    [("qmc", 1e-4), ("importance", 1e-3), ("bridge", 1e-3), ("gelfand_dey", 0.01), ("chib", 0.01)],
)
@pytest.mark.slow
def test_each_estimator_finds_the_evidence(pima, gibbs, method, most):
    draws = None if method in ("qmc", "importance") else gibbs
    z = jb.evidence(pima.large, method=method, draws=draws)
    assert z.reliable
    assert abs(z.log_z - pima.log_z[1]) < 4 * z.se
    assert z.se < most


@pytest.mark.long_run
def test_the_prior_mean_needs_a_million_draws(pima):
    z = jb.pure.evidence(jax.random.key(0), pima.large, method="prior", num_draws=1_000_000)
    assert abs(z.log_z - pima.log_z[1]) < 4 * z.se < 0.15


@pytest.mark.parametrize(("method", "most"), [("auto", 1e-4), ("embedded_bridge", 0.03)])
@pytest.mark.slow
def test_compare_finds_the_bayes_factor(pima, method, most):
    comparison = jb.compare({"large": pima.large, "small": pima.small}, method=method)
    factor = comparison.bayes_factor("small", "large")
    assert abs(factor.log_bf - np.log(EXACT_B01)) < 4 * factor.se
    assert factor.se < most
    assert "small" in repr(comparison)


def test_the_embedded_bridge_matches_a_numpy_version(pima, oracles):
    """Both get the same points, which only stand in for posterior draws."""
    rng, count = np.random.default_rng(0), 20_000
    normals = [stats.multivariate_normal(oracle.mean, oracle.cov, seed=rng) for oracle in oracles]
    small, large = (normal.rvs(count) for normal in normals)
    mean, cov = oracles[1].mean, oracles[1].cov
    slope = np.linalg.solve(cov[:2, :2], cov[:2, 2])

    def pseudo(shared):
        sd = np.sqrt(cov[2, 2] - slope @ cov[:2, 2])
        return stats.norm(mean[2] + (shared - mean[:2]) @ slope, sd)

    def bridge(points):
        completed = normals[0].pdf(points[:, :2]) * pseudo(points[:, :2]).pdf(points[:, 2])
        return 1 / (completed + normals[1].pdf(points))

    top = np.exp(oracles[0].log_joint(large[:, :2])) * pseudo(large[:, :2]).pdf(large[:, 2])
    points = np.column_stack([small, pseudo(small).rvs(random_state=rng)])
    top, bottom = top * bridge(large), np.exp(oracles[1].log_joint(points)) * bridge(points)
    result = jb.pure.embedded_bridge(
        jax.random.key(0),
        pima.small,
        pima.large,
        draws=({"beta": small}, {"beta": large}),
        approximations=[jb.Gaussian.from_covariance(o.mean, o.cov) for o in oracles],
    )
    # The pseudo-posterior is so nearly exact that its draws add almost no noise.
    assert_allclose(result.log_bf, np.log(top.mean() / bottom.mean()), atol=1e-3)
    expected = np.hypot(stats.variation(top), stats.variation(bottom)) / np.sqrt(count)
    assert_allclose(result.se, expected, rtol=0.1)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.eye(3), [0, 1], r"\(3, 3\) and \(2,\)"),
        (np.eye(3), [0, 1, 2], r"y\[2\] is 2"),
        (np.ones((3, 2)), [0, 1, 1], "linearly dependent"),
        ([[1.0], [np.nan]], [0, 1], r"X contains NaN at index \[1, 0\]"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(jb.InputError, match=message):
        probit_model(X, y)
