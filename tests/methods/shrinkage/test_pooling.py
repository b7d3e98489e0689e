import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import jaxbayes as jb
from jaxbayes.methods import shrinkage

Y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
SE = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


@pytest.mark.parametrize(("size", "spread"), [(4, 1), (4, 1e4), (10_000, 1), (10_000, 3)])
def test_equal_errors_give_the_harmonic_estimator(size, spread):
    y = spread * np.random.default_rng(0).normal(size=size)
    half, shape = size * y.var() / 2, (size - 3) / 2
    weight = shape / half * special.gammainc(shape + 1, half) / special.gammainc(shape, half)
    found = shrinkage.shrink(y, 1.0)
    assert found.value == pytest.approx(y - weight * (y - y.mean()), abs=1e-7)


@pytest.mark.parametrize("toward", [None, 2.0])
def test_unequal_errors_match_a_joint_normal_with_a_wide_prior(toward):
    table = shrinkage.shrink(Y, SE, toward=toward).summary()
    centre = toward or 0

    def integrand(square):
        prior = square * np.eye(8) + (1e9 if toward is None else 0)
        total = prior + np.diag(SE**2)
        gain = np.diag(SE**2) @ np.linalg.inv(total)
        mean, sd = Y - gain @ (Y - centre), SE * np.sqrt(1 - np.diag(gain))
        quadratic = (Y - centre) @ np.linalg.solve(total, Y - centre)
        density = np.exp(-(np.linalg.slogdet(total)[1] + quadratic) / 2 + 30)
        below = stats.norm.cdf(table["lower"], mean, sd)
        return density * np.array([np.ones(8), mean, mean**2 + sd**2, below])

    mass, *sums = integrate.quad_vec(integrand, 0, np.inf, epsrel=1e-6)[0]
    mean, square, below = sums / mass
    assert table["shrunk"].to_numpy() == pytest.approx(mean, abs=1e-4)
    assert table["sd"].to_numpy() == pytest.approx((square - mean**2) ** 0.5, abs=1e-4)
    assert below == pytest.approx(0.025, abs=1e-5)


def test_units_offset_and_equal_estimates():
    plain = shrinkage.shrink(Y, SE).value
    assert shrinkage.shrink(1e-150 * Y, 1e-150 * SE).value * 1e150 == pytest.approx(plain)
    assert shrinkage.shrink(Y + 1e12, SE).value - 1e12 == pytest.approx(plain, abs=1e-3)
    assert shrinkage.shrink(0 * Y, SE).value == pytest.approx(0)


@pytest.mark.parametrize(
    ("estimates", "se", "message"),
    [
        (Y[:3], 1, "from 4 estimates"),
        (Y, SE[:4], "shapes"),
        (pd.Series(Y, list("abcdefgh")), SE - 9, "that of 'e' is 0"),
        (pd.Series(Y), pd.Series(SE)[::-1], "different indexes"),
        (Y * np.inf, SE, "holds an infinity"),
        (Y, np.append(SE[:7], 1e-200), "too small"),
    ],
)
def test_bad_input_names_its_cause(estimates, se, message):
    with pytest.raises(jb.InputError, match=message):
        shrinkage.shrink(estimates, se)
