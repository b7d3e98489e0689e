import jax
import numpy as np
import pytest
from numpyro.distributions import HalfNormal
from scipy import integrate, optimize, stats

from jaxbayes.core.errors import InputError
from jaxbayes.methods import shrinkage

RHOS = np.array([0.3, 0.5, 0.7, 0.9])
TABLE = np.array([[[220, 130], [90, 60]], [[150, 125], [85, 140]]])


def direct_risk(rho, delta, unit=None):
    """(3.3.25) and (3.3.26), as printed."""

    def loss(x):
        weight = 1 / (1 + (unit or rho) ** 2 * (x + delta) ** 2)
        return ((1 - weight) * x - weight * delta) ** 2 * np.exp(-x * x / 2) / np.sqrt(2 * np.pi)

    return 1 - rho**2 + rho**2 * integrate.quad(loss, -12, 12, epsabs=1e-13, epsrel=1e-13)[0]


@pytest.mark.parametrize(("scale", "unit"), [("robust", None), ("difference", 1.0)])
def test_the_risk_is_the_printed_integral(scale, unit):
    rho, delta = np.array([0.0, 0.01, -0.6, 1.0]), np.array([0.0, 1.3, -4.0, 90.0, 1e4])
    expected = [[direct_risk(r, d, unit) for d in delta] for r in rho]
    found = shrinkage.compromise_risk(rho[:, None], delta, scale=scale)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize(("scale", "unit"), [("robust", None), ("difference", 1.0)])
def test_the_worst_case_is_the_maximum(scale, unit):
    rhos = np.array([0.02, 0.3, 0.7, 1.0])
    for rho, risk, delta in zip(
        rhos, *shrinkage.compromise_worst_case(rhos, scale=scale), strict=True
    ):
        best = optimize.minimize_scalar(
            lambda d, rho=rho: -direct_risk(rho, d, unit), bounds=(0, 5 / (unit or rho))
        )
        assert risk == pytest.approx(-best.fun, abs=1e-9)
        assert delta == pytest.approx(best.x, rel=1e-4)
    assert shrinkage.compromise_worst_case(rhos, scale=scale).risk.argmax() == 3


def test_the_independently_computed_table():
    worst = shrinkage.compromise_worst_case(RHOS)
    assert worst.risk.round(3).tolist() == [1.236, 1.230, 1.234, 1.245]
    assert worst.delta.round(2).tolist() == [4.26, 3.30, 2.96, 2.78]
    assert shrinkage.compromise_risk(RHOS, 0).round(4).tolist() == [0.9146, 0.7923, 0.6573, 0.5276]
    assert shrinkage.break_even_sd(RHOS).round(2).tolist() == [1.41, 1.92, 2.48, 3.07]


def test_the_partially_bayes_risk_averages_the_risk():
    skewed = stats.gamma(2.0, loc=-1.0)
    deltas, weights = np.polynomial.legendre.leggauss(60)
    deltas, weights = 14 * deltas + 13, 14 * weights
    expected = (weights * skewed.pdf(deltas)) @ [direct_risk(0.7, d) for d in deltas]
    assert shrinkage.partially_bayes_risk(0.7, skewed) == pytest.approx(expected, abs=1e-6)
    sds = np.array([0.1, 2.0, 30.0, 1e4])
    by_cells = [shrinkage.partially_bayes_risk(0.7, stats.norm(0, sd)) for sd in sds]
    np.testing.assert_allclose(shrinkage.partially_bayes_risk(0.7, sds), by_cells, atol=1e-6)
    # The risk is even, so folding the prior changes nothing.
    folded = shrinkage.partially_bayes_risk(0.7, HalfNormal(2.0))
    assert folded == pytest.approx(by_cells[1], abs=1e-6)


def test_the_estimate_moves_at_most_half_an_sd():
    gaps = np.array([0.0, 1.0, 2.0, -4.0, 1e200])
    found = shrinkage.compromise_estimate(0.0, 4.0, gaps, var_efficient=3.0)
    np.testing.assert_allclose(found.weight, [1, 0.8, 0.5, 0.2, 0])
    np.testing.assert_allclose(found.estimate, [0, 0.8, 1, -0.8, 0], atol=1e-100)
    np.testing.assert_allclose(found.worst_risk, 1.230, atol=5e-4)
    assert "worst_risk" in repr(found)
    other = shrinkage.compromise_estimate(0.0, 4.0, 1.0, var_efficient=3.0, scale="difference")
    assert other.estimate == pytest.approx(0.5)


def test_many_estimates_each_get_their_own_worst_case():
    rho = np.resize(RHOS, 2000)
    found = shrinkage.compromise_estimate(0.0, 1.0, 0.5, var_efficient=1 - rho**2)
    expected = np.resize(shrinkage.compromise_worst_case(RHOS).risk, 2000)
    np.testing.assert_allclose(found.worst_risk, expected, rtol=0, atol=1e-7)


def test_the_full_bayes_estimate_is_the_conjugate_posterior_mean():
    options = {"n": 10, "rho": 0.6, "nuisance_variance": 0.3}
    found = shrinkage.bivariate_shrinkage(0.4, 0.9, prior_variance=0.5, **options)
    prior, noise = np.diag([0.3, 0.5]), np.array([[1, 0.6], [0.6, 1]]) / 10
    assert found.full == pytest.approx((prior @ np.linalg.solve(prior + noise, [0.4, 0.9]))[1])
    assert (found.partial, found.sequential) == pytest.approx((0.84, 0.744681), abs=1e-6)
    assert shrinkage.bivariate_shrinkage(0.4, 0.9, **options) == pytest.approx((0.84,) * 3)


def test_the_case_control_estimate_is_that_of_a_saturated_logistic_regression():
    design = np.array([[1, g, e, g * e] for g in (0, 1) for e in (0, 1)])
    controls, cases = TABLE.reshape(2, 4)
    coefficients = np.linalg.solve(design, np.log(cases / controls))
    information = design.T * (cases * controls / (cases + controls)) @ design
    found = shrinkage.gene_environment_interaction(TABLE)
    assert found.case_control.estimate == pytest.approx(coefficients[3])
    assert found.case_control.se**2 == pytest.approx(np.linalg.inv(information)[3, 3])
    assert found.case_only.estimate == pytest.approx(np.log(150 * 140 / (125 * 85)))
    assert found.rho**2 == pytest.approx((1 / controls).sum() / (1 / TABLE).sum())
    assert not found.notes


@pytest.mark.parametrize("times", [1, 10**7])
def test_the_interval_is_that_of_a_plain_bootstrap(times):
    rng, table = np.random.default_rng(0), times * TABLE
    again = np.stack([rng.multinomial(x.sum(), x.ravel() / x.sum(), 100_000) for x in table])
    control, case = np.log(again) @ [1, -1, -1, 1]
    variance = (1 / again).sum((0, 2))
    estimates = case - control * control**2 / (variance + control**2)
    found = shrinkage.gene_environment_interaction(table)
    assert found.interval_se < 0.1 * estimates.std()
    expected = np.quantile(estimates, [0.025, 0.975])
    assert found.compromise[2:] == pytest.approx(expected, abs=4 * found.interval_se)


def test_the_intervals_error_is_its_spread_over_seeds():
    runs = [shrinkage.gene_environment_interaction(TABLE, seed=seed) for seed in range(30)]
    spread = np.std([run.compromise[2:] for run in runs], axis=0, ddof=1).max()
    assert 0.6 < np.mean([run.interval_se for run in runs]) / spread < 1.6


def test_an_empty_cell_gets_a_half_and_a_note():
    found = shrinkage.gene_environment_interaction([[[9, 4], [3, 0]], [[5, 6], [7, 8]]])
    assert found.case_control.estimate == pytest.approx(np.log(40 / 42 * 4.5 * 3.5 / (9.5 * 0.5)))
    assert np.isfinite(found.compromise).all()
    assert "controls have an empty cell" in repr(found)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: shrinkage.gene_environment_interaction(-TABLE), r"counts\[0, 0, 0\] is -220"),
        (lambda: shrinkage.gene_environment_interaction(TABLE / 1000), "whole numbers"),
        (lambda: shrinkage.gene_environment_interaction(TABLE[0]), r"shape \(2, 2, 2\)"),
        (lambda: shrinkage.gene_environment_interaction([TABLE[0], 0 * TABLE[1]]), "no cases"),
        (lambda: shrinkage.compromise_estimate(1, [1, 0], 2), "var_robust must be positive"),
        (lambda: shrinkage.compromise_estimate(1, 1, 2, var_efficient=2), "var_efficient must"),
        (lambda: shrinkage.compromise_estimate(1, 1, 2, scale="difference"), "needs var_efficient"),
        (lambda: shrinkage.compromise_estimate([1, 2], 1, [1, 2, 3]), "do not broadcast"),
        (lambda: shrinkage.compromise_risk(1.2, 0), "between -1 and 1, not 1.2"),
        (lambda: shrinkage.compromise_risk(0.2, 0, scale="robst"), "Did you mean 'robust'"),
        (lambda: jax.jit(shrinkage.compromise_risk)(0.2, 0), "pure.compromise_risk"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_an_empty_cell_does_not_narrow_the_interval():
    found = shrinkage.gene_environment_interaction([[[100, 20], [30, 0]], [[80, 25], [35, 30]]])
    assert found.compromise.se == pytest.approx(found.case_control.se, rel=0.15)
