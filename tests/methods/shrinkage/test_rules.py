import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special

from jaxbayes import InputError, ReliabilityWarning
from jaxbayes.methods import shrinkage as sh

RNG = np.random.default_rng(1)
X, CENTRES = 2 * RNG.normal(size=6), RNG.normal(size=(2, 6))
SIGMA, Q = (m @ m.T + np.eye(6) for m in RNG.normal(size=(2, 6, 6)))
GENERAL = {"covariance": SIGMA, "loss": Q}
STEP = np.linalg.inv(SIGMA @ Q)
METRIC = np.linalg.inv(SIGMA @ Q @ SIGMA)


def mean_share(k, u):
    return k / u * special.gammainc(k + 1, u) / special.gammainc(k, u)


def test_james_stein_for_a_general_covariance_and_loss_is_example_3_6():
    t = X @ METRIC @ X
    np.testing.assert_allclose(sh.estimate(sh.james_stein, X, **GENERAL), X - 4 * STEP @ X / t)
    expected = np.trace(Q @ SIGMA) - 16 / t
    assert sh.sure(sh.james_stein, X, **GENERAL).value == pytest.approx(expected)

    own = sh.from_marginal(lambda x: -2 * jnp.log(x @ METRIC @ x))
    assert sh.pure.sure(own, X, **GENERAL) == pytest.approx(expected)


def test_bergers_estimator_is_the_posterior_mean():
    c = 1.5 / np.linalg.eigvals(Q @ SIGMA).real.min()
    expected = X - mean_share(3.5, X @ METRIC @ X / (2 * c)) * STEP @ X / c
    np.testing.assert_allclose(sh.estimate(sh.Berger(spread=1.5), X, **GENERAL), expected)


def test_multiple_shrinkage_is_example_3_5():
    rule = sh.MultipleShrinkage([sh.Recentred(sh.Power(1.5), centre) for centre in CENTRES])
    t = np.array([gap @ METRIC @ gap for gap in X - CENTRES])
    expected = X - 3 * STEP @ (t**-2.5 @ (X - CENTRES)) / np.sum(t**-1.5)
    np.testing.assert_allclose(sh.estimate(rule, X, **GENERAL), expected)


def test_shrinking_to_a_subspace_shrinks_the_residuals():
    fitted = CENTRES.T @ np.linalg.lstsq(CENTRES.T, X)[0]
    expected = X - 2 * 0.5 * 8 / 10 * (X - fitted) / np.sum((X - fitted) ** 2)
    rule = sh.Towards(sh.james_stein, subspace=CENTRES.T)
    np.testing.assert_allclose(sh.estimate(rule, X, covariance=0.5, df=8), expected)


@pytest.mark.parametrize(
    ("rule", "kept"),
    [(sh.positive_part, 0.0), (sh.harmonic, 1 / 5000), (sh.Baranchik(lambda u: u / (2 + u)), 0.5)],
)
def test_rules_and_their_derivatives_are_right_at_zero(rule, kept):
    p = 10_000

    def at(x):
        slope = jax.grad(lambda v: sh.pure.estimate(rule, v)[0])(x)[0]
        return sh.pure.estimate(rule, x), slope, sh.pure.sure(rule, x)

    estimate, slope, sure = jax.jit(at)(np.zeros(p))
    assert not estimate.any()
    assert slope == pytest.approx(kept, abs=1e-11)
    assert sure == pytest.approx(p * (2 * kept - 1), abs=1e-6)


def test_sure_with_an_estimated_variance_is_the_known_unbiased_estimate():
    expected = 6 * 2.0 - 16 * (2.0 * 5 / 7) ** 2 / (X @ X)
    assert sh.sure(sh.james_stein, X, covariance=2.0, df=5).value == pytest.approx(expected)


def test_sure_is_trusted_for_soft_thresholding_and_not_for_hard():
    found = sh.sure(lambda x: x - jnp.clip(x, -1, 1), X)
    assert found.value == pytest.approx(6 + np.minimum(X**2, 1).sum() - 2 * (abs(X) < 1).sum())
    with pytest.warns(ReliabilityWarning, match="discontinuous"):
        assert not sh.sure(lambda x: jnp.where(abs(x) > 1, x, 0), X).reliable
    with pytest.raises(InputError, match=r"jax\.numpy"):
        sh.sure(lambda x: np.maximum(x, 0), X)


@pytest.mark.parametrize(
    ("b", "minimax", "superharmonic"), [(2, True, True), (4, True, False), (4.01, False, False)]
)
def test_the_minimax_check_finds_the_range_of_the_exponent(b, minimax, superharmonic):
    found = sh.check_minimax(sh.JamesStein(2 * b), 6, **GENERAL)
    assert (found.minimax, found.superharmonic) == (minimax, superharmonic)


def test_the_minimax_check_takes_a_users_marginal_or_rule():
    assert sh.check_minimax(sh.from_marginal(lambda z, v: -2 * jnp.log(v + z @ z)), 6).superharmonic
    assert not sh.check_minimax(lambda x: 0.99 * x, 6)
