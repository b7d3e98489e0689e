import jax
import numpy as np
import pytest
from scipy import integrate, stats

from jaxbayes import InputError, ReliabilityWarning
from jaxbayes.inference.status import Status
from jaxbayes.methods import linear
from jaxbayes.methods.hypothesis.priors import Beta, Normal
from jaxbayes.methods.linear import pure

BEFORE = np.array(
    [0.62, 0.7, 0.9, 0.95, 1.2, 0.1, 0.57, 1.35, 0.45, 1.15, 1.27, 0.87, 0.82, 0.97, 0.5, 0.73]
)
AFTER = np.array(
    [0.57, 0.64, 0.8, 0.92, 1.17, 0.1, 0.55, 1.32, 0.4, 0.65, 1.22, 0.8, 0.77, 0.95, 0.47, 0.35]
)
BRUSH = np.repeat(["A", "B"], 8)
TOLERANCE = {"epsabs": 0, "epsrel": 1e-8}


def likelihood(shape, rate):
    """Of the two slopes, for the plaque data, up to a constant."""

    def at(first, second):
        misfit = AFTER - np.where(BRUSH == "A", first, second) * BEFORE
        return ((misfit @ misfit / 2 + rate) / (0.12 + rate)) ** -(8 + shape)

    return at


def bell(mean, sd):
    return lambda slope: np.exp(-(((slope - mean) / sd) ** 2) / 2)


def on_line(fn, low=0, high=1):
    return integrate.quad(fn, low, high, **TOLERANCE)[0]


def on_region(fn, low=0, high=1, ordered=True):
    top = (lambda first: first) if ordered else high
    return integrate.dblquad(lambda b, a: fn(a, b), low, high, low, top, **TOLERANCE)[0]


def bayes_factor(fit, first, second, null=None, low=0, high=1, ordered=True):
    """From prior densities that need not be normalised."""
    null = null or (lambda slope: first(slope) * second(slope))
    equal = on_line(lambda b: null(b) * fit(b, b), low, high) / on_line(null, low, high)
    mass = on_region(lambda a, b: first(a) * second(b), low, high, ordered)
    total = on_region(lambda a, b: first(a) * second(b) * fit(a, b), low, high, ordered)
    return total / mass / equal


def plaque(**options):
    return linear.ordered_slopes(BEFORE, AFTER, BRUSH, **{"precision_prior": (1, 0.0169)} | options)


def large_sample(first, second, n=1_000_000):
    rng = np.random.default_rng(0)
    x, group = rng.uniform(0.5, 1.5, n), np.arange(n) % 2
    return x, np.where(group, second, first) * x + 0.1 * rng.normal(size=n), group


def test_least_squares_match_the_printed_table():
    estimates = plaque().details.estimates
    np.testing.assert_allclose(estimates.slope, [0.8915, 0.9548, 0.8292], atol=5e-5)
    np.testing.assert_allclose(estimates.se, [0.0387, 0.0517, 0.0512], atol=5e-5)
    np.testing.assert_allclose(estimates.residual[:2], [0.280323, 0.231085], atol=5e-7)
    np.testing.assert_allclose(estimates.squares[1:], [6.1843, 6.2910], atol=5e-5)


@pytest.mark.parametrize(
    ("options", "densities"),
    [
        ({}, [np.ones_like] * 2),
        (
            {"prior": (Beta(5, 2), Beta(2, 3))},
            [lambda b: b**4 * (1 - b), lambda b: b * (1 - b) ** 2],
        ),
        (
            {"prior": (Normal(0.114, 0.054), Normal(0.116, 0.053))},
            [bell(0.114, 0.054), bell(0.116, 0.053)],
        ),
        (
            {"prior": Normal(0.9, 0.1), "null_prior": Beta(3, 1), "bounds": (0.5, 1.2)},
            [bell(0.9, 0.1), bell(0.9, 0.1), lambda b: (b - 0.5) ** 2, 0.5, 1.2],
        ),
    ],
)
def test_the_bayes_factor_matches_adaptive_quadrature(options, densities):
    exact = bayes_factor(likelihood(1, 0.0169), *densities)
    assert plaque(**options).bf == pytest.approx(exact, rel=1e-6)


def test_priors_with_poles_match_a_change_of_variable():
    # The square of the sine of a uniform angle is Beta(1/2, 1/2).
    fit = likelihood(1, 0.0169)
    by_angle = lambda *angles: fit(*np.sin(np.pi / 2 * np.array(angles)) ** 2)  # noqa: E731
    exact = bayes_factor(by_angle, np.ones_like, np.ones_like)
    found = plaque(prior=Beta(0.5, 0.5), null_prior=Beta(0.5, 0.5))
    assert found.bf == pytest.approx(exact, rel=1e-5)


def test_the_posteriors_match_adaptive_quadrature():
    fit, table = likelihood(1, 0.0169), plaque(level=0.9).summary()
    total, (common, first, second) = on_region(fit), table.itertuples()
    assert first.mean == pytest.approx(on_region(lambda a, b: a * fit(a, b)) / total)
    variance = on_region(lambda a, b: (b - second.mean) ** 2 * fit(a, b)) / total
    assert second.sd == pytest.approx(variance**0.5)
    tails = [
        on_region(fit, high=first.lower) / total,
        on_region(fit, low=second.upper) / total,
        on_line(lambda b: fit(b, b), high=common.lower) / on_line(lambda b: fit(b, b)),
    ]
    np.testing.assert_allclose(tails, 0.05, atol=2e-4)


def test_ordering_multiplies_the_factor_by_the_gain_in_its_probability():
    first, second, fit = bell(0.95, 0.05), bell(0.83, 0.05), likelihood(1, 0.0169)
    found = plaque(prior=(Normal(0.95, 0.05), Normal(0.83, 0.05))).details
    prior = lambda a, b: first(a) * second(b)  # noqa: E731
    posterior = lambda a, b: prior(a, b) * fit(a, b)  # noqa: E731
    before, after = (on_region(fn) / on_region(fn, ordered=False) for fn in (prior, posterior))
    np.testing.assert_allclose(
        [found.prior_order_probability, found.order_probability], [before, after], rtol=1e-6
    )
    assert np.exp(found.log_bf - found.log_bf_unordered) == pytest.approx(after / before)
    # Savage-Dickey: the density of the difference at zero, before and after the data.
    at_zero = [
        on_line(lambda b, fn=fn: fn(b, b)) / on_region(fn, ordered=False)
        for fn in (prior, posterior)
    ]
    assert np.exp(found.log_bf_unordered) == pytest.approx(at_zero[0] / at_zero[1])


def test_a_known_variance_and_unbounded_normal_priors_give_the_closed_form():
    found = plaque(prior=Normal(0.8, 0.2), bounds=(-np.inf, np.inf), precision_prior=(1e9, 2e7))
    x = BEFORE[:, None] * (BRUSH[:, None] == ["A", "B"])
    spreads = 0.04 * x @ x.T, 0.02 * np.outer(BEFORE, BEFORE)
    free, equal = (
        stats.multivariate_normal.logpdf(AFTER, 0.8 * BEFORE, spread + 0.02 * np.eye(16))
        for spread in spreads
    )
    precision = np.diag(x.T @ x) / 0.02 + 25
    mean = (x.T @ AFTER / 0.02 + 20) / precision
    ordered = stats.norm.cdf((mean[0] - mean[1]) / np.sqrt(np.sum(1 / precision)))
    assert found.log_bf == pytest.approx(free - equal + np.log(2 * ordered), abs=1e-5)


@pytest.mark.parametrize("slopes", [(0.5, 0.5), (0.6, 0.4), (0.4, 0.6)])
def test_a_million_rows_match_the_t_distribution_of_the_difference(slopes):
    x, y, group = large_sample(*slopes)
    (common,), *_ = np.linalg.lstsq(x[:, None], y)
    columns = x[:, None] * (group[:, None] == [0, 1])
    estimates, (rss,), *_ = np.linalg.lstsq(columns, y)
    df, difference = len(x) - 2, estimates[0] - estimates[1]
    se = np.sqrt(rss / df * np.sum(1 / np.sum(columns**2, axis=0)))
    # Far inside the bounds, the factor is twice the mass above zero over the density at zero.
    t = difference / se
    log_density = stats.t(df).logpdf
    if t < -30:
        ratio = lambda u: np.exp(log_density(t - u) - log_density(t))  # noqa: E731
        exact = np.log(2 * se * integrate.quad(ratio, 0, -50 / t)[0])
    else:
        exact = np.log(2 * se * stats.t.cdf(t, df)) - log_density(t)
    found = linear.ordered_slopes(x, y, group)
    assert found.log_bf == pytest.approx(exact, abs=1e-4)
    assert found.summary()["mean"]["common"] == pytest.approx(common, abs=1e-8)
    assert ("opposite order" in repr(found)) == (slopes == (0.4, 0.6))


def test_slopes_outside_the_bounds_are_flagged_and_still_integrated_rightly():
    with pytest.warns(ReliabilityWarning, match="slopes are 0.9548 and 0.8292"):
        found = plaque(bounds=(0, 0.3))
    exact = bayes_factor(likelihood(1, 0.0169), np.ones_like, np.ones_like, high=0.3)
    assert (found.reliable, found.bf) == (False, pytest.approx(exact, rel=1e-6))

    x, y, group = large_sample(3.0, 2.0)
    with pytest.warns(ReliabilityWarning, match="outside the bounds"):
        found = linear.ordered_slopes(x, y, group)
    # All the mass is in the corner (1, 1), from which the likelihood falls exponentially.
    rate = len(x) * np.sum((x * (y - x))[group == 1]) / np.sum((y - x) ** 2)
    assert found.log_bf == pytest.approx(np.log(2 / rate), abs=1e-4)


def test_a_tight_prior_far_from_precise_data_is_flagged():
    x, y, group = large_sample(0.9, 0.8, n=16)
    with pytest.warns(ReliabilityWarning, match="two peaks"):
        found = linear.ordered_slopes(x, 0.9 * x + 1e-4 * y, group, prior=Normal(0.1, 0.05))
    assert found.status == Status.SEVERAL_MODES


def test_the_larger_group_is_named_and_neither_row_order_nor_units_matter():
    default = linear.ordered_slopes(BEFORE, AFTER, BRUSH)
    assert "slope(A) > slope(B)" in repr(default)
    assert default.probabilities["ordered"] == pytest.approx(default.bf / (1 + default.bf))
    other = linear.ordered_slopes(BEFORE, AFTER, BRUSH, larger="B")
    assert other.log_bf == pytest.approx(default.details.log_bf_reversed)
    moved = linear.ordered_slopes(BEFORE[::-1], 1e6 * AFTER[::-1], BRUSH[::-1], bounds=(0, 1e6))
    assert moved.log_bf == pytest.approx(default.log_bf)


def test_the_pure_twin_traces_under_vmap_and_the_outer_function_names_it():
    def run(fn, group):
        each = lambda y, sd: fn(BEFORE, y, group, prior=Normal(0.5, sd))  # noqa: E731
        return jax.eval_shape(jax.vmap(each), np.stack([AFTER] * 3), np.ones(3))

    assert run(pure.ordered_slopes, BRUSH == "A").posterior.shape == (3, 3, 4)
    with pytest.raises(InputError, match=r"pure\.ordered_slopes"):
        run(linear.ordered_slopes, BRUSH)


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"prior": Beta(0.5, 0.5)}, "improper along the diagonal"),
        ({"prior": "normal"}, "must be 'uniform'"),
        ({"prior": Normal(0.5, -1)}, "positive sd"),
        ({"prior": Normal(0.5, 1, lower=0)}, "bounds="),
        ({"bounds": (0, np.inf)}, "need normal priors"),
        ({"bounds": (1, 0)}, "lower and then a higher"),
        ({"precision_prior": (-1, 1)}, "0 or more"),
        ({"larger": "C"}, "'A' or 'B'"),
        ({"group": np.arange(16)}, "two labels"),
        ({"group": [None, *BRUSH[1:]]}, "missing labels"),
        ({"group": BRUSH[1:]}, "one length"),
        ({"x": BEFORE * (BRUSH == "A")}, "group 'B'"),
        ({"y": 0.7 * BEFORE}, "fit exactly"),
    ],
)
def test_bad_input_is_named(changes, text):
    with pytest.raises(InputError, match=text):
        linear.ordered_slopes(**{"x": BEFORE, "y": AFTER, "group": BRUSH} | changes)
