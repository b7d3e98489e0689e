"""The exact tests against SciPy, enumeration and high-precision arithmetic."""

import math

import jax
import mpmath
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import jaxbayes as jb
from jaxbayes.methods import counts


def good_by_mpmath(y, median=1.0, scale=1.0):
    """The Bayes factor, integrated over the prior's quantiles."""
    t, n = len(y), sum(y)

    def at(u):
        k = mpmath.exp(max(min(mpmath.log(median) + scale * mpmath.tan(u), 45), -45))
        log_top = sum(mpmath.loggamma(k + x) - mpmath.loggamma(k) for x in y)
        return mpmath.exp(
            n * mpmath.log(t) + log_top - mpmath.loggamma(t * k + n) + mpmath.loggamma(t * k)
        )

    with mpmath.workdps(35):
        edges = [mpmath.atan((x - math.log(median)) / scale) for x in range(-45, 46, 2)]
        return float(
            mpmath.log(
                mpmath.quad(at, [-mpmath.pi / 2, *edges, mpmath.pi / 2], maxdegree=2) / mpmath.pi
            )
        )


@pytest.mark.parametrize(
    ("y", "prior"),
    [
        ([14, 25, 16, 11, 22, 12, 6], {}),
        ([5, 0, 0], {"median": 4, "scale": 2}),
        ([10**6, 1_005_000], {}),
    ],
)
def test_goods_bayes_factor_matches_high_precision_quadrature(y, prior):
    assert counts.good_test(y, **prior).log_bf == pytest.approx(
        good_by_mpmath(y, **prior), abs=1e-5
    )


def test_goods_bayes_factor_has_its_exact_values_and_limits():
    y = np.array([3, 0, 5, 1])
    uniform = 4**9 * math.factorial(3) * special.factorial(y).prod() / math.factorial(12)
    np.testing.assert_allclose(
        counts.good_test(y).log_bf_at([1, 1e30]), [np.log(uniform), 0], atol=1e-12
    )
    tables = np.array([(a, b, 6 - a - b) for a in range(7) for b in range(7 - a)])
    under_null = stats.multinomial.pmf(tables, 6, [1 / 3] * 3)
    assert under_null @ np.exp(counts.good_test(tables).log_bf) == pytest.approx(1, abs=1e-7)
    edges = counts.good_test([[0, 0, 0], [1, 0, 0], [3, 3, 3], [5, 0, 0]])
    np.testing.assert_allclose(edges.log_bf[:2], 0, atol=1e-7)
    assert edges.k_max.tolist() == [np.inf, np.inf, np.inf, 0]
    assert edges.max_log_bf[3] == pytest.approx(4 * np.log(3))
    np.testing.assert_allclose(edges.probabilities[[0, 2]], 1 / 3)


def test_goods_smoothing_averages_over_the_flattening_weight():
    y, x = np.array([14, 25, 16, 11, 22, 12, 6]), stats.cauchy.ppf(np.arange(0.5, 20_000) / 20_000)
    k = np.exp(x.clip(-20, 18))[:, None]
    weights = special.softmax(stats.dirichlet_multinomial.logpmf(y, k * np.ones(7), y.sum()))
    found = counts.good_test(y)
    np.testing.assert_allclose(found.probabilities, weights @ ((y + k) / (106 + 7 * k)), atol=1e-6)
    assert found.k_median == pytest.approx(np.interp(0.5, weights.cumsum(), k[:, 0]), rel=2e-3)
    best = optimize.minimize_scalar(
        lambda k: -stats.dirichlet_multinomial.logpmf(y, [k] * 7, 106), (5, 9)
    )
    assert found.k_max == pytest.approx(best.x, rel=1e-4)
    prior = counts.repeat_rate_prior(0.2, 0.5, 7)
    quartiles = prior["median"] * np.exp([prior["scale"], -prior["scale"]])
    np.testing.assert_allclose((quartiles + 1) / (7 * quartiles + 1), [0.2, 0.5])


def p_by_enumeration(x, nx, y, ny):
    a, b = np.arange(nx + 1)[:, None], np.arange(ny + 1)
    pooled = (a + b) / (nx + ny)
    g = sum(
        stats.binom.logpmf(k, n, k / n) - stats.binom.logpmf(k, n, pooled)
        for k, n in [(a, nx), (b, ny)]
    )
    return stats.hypergeom.pmf(a, nx + ny, a + b, nx)[g >= g[x, y] - 1e-9].sum() / (nx + ny + 1)


def e_by_quadrature(x, nx, y, ny):
    pooled = (x + y) / (nx + ny)

    def log_f(p, k, n):
        return special.xlogy(k, p) + special.xlog1py(n - k, -p) - special.betaln(k + 1, n - k + 1)

    def ends(k, n, level):
        def root(edge):
            edge = np.clip(edge, 1e-300, 1 - 1e-16)
            inside = log_f(edge, k, n) > level
            return (
                edge
                if inside
                else optimize.brentq(lambda p: log_f(p, k, n) - level, edge, k / n, xtol=1e-15)
            )

        return root(0), root(1)

    def tangent(p):
        limits = ends(y, ny, level - log_f(p, x, nx))
        return np.exp(log_f(p, x, nx)) * np.diff(special.betainc(y + 1, ny - y + 1, limits))[0]

    level = log_f(pooled, x, nx) + log_f(pooled, y, ny)
    return 1 - integrate.quad(tangent, *ends(x, nx, level - log_f(y / ny, y, ny)), epsabs=1e-9)[0]


TABLES = [
    (1, 5, 4, 5),
    (5, 17, 18, 29),
    (0, 10, 10, 10),
    (0, 3, 9, 40),
    (10, 10, 2, 3),
    (60, 150, 41, 140),
]


def test_both_indices_of_homogeneity_match_their_oracles_alone_and_among_all_tables():
    found = counts.homogeneity(*np.transpose(TABLES))
    np.testing.assert_allclose(found.p_value, [p_by_enumeration(*x) for x in TABLES], rtol=1e-9)
    np.testing.assert_allclose(found.e_value, [e_by_quadrature(*x) for x in TABLES], atol=2e-6)
    pearson = stats.chi2_contingency([[5, 12], [18, 11]], correction=False).pvalue
    assert found.pearson_p[1] == pytest.approx(pearson)
    every = counts.all_tables(6, 9)
    alone = [[counts.homogeneity(x, 6, y, 9).p_value for y in range(10)] for x in range(7)]
    np.testing.assert_allclose(every.p_value, alone, rtol=1e-10)
    np.testing.assert_allclose(
        every.e_value, counts.all_tables(9, 6).e_value.T[::-1, ::-1], atol=2e-6
    )


def test_homogeneity_at_empty_margins_and_in_the_millions():
    equal = counts.homogeneity([0, 0, 4, 0, 2], [0, 7, 4, 0, 4], [3, 0, 9, 0, 3], [5, 9, 9, 0, 6])
    assert (equal.summary().drop(columns="g") == 1).all(axis=None)
    large = counts.homogeneity(250_000, 500_000, 501_500, 10**6)
    assert large.p_value == pytest.approx(large.likelihood_ratio_p, rel=1e-3)
    assert large.e_value == pytest.approx(large.asymptotic_e, rel=1e-4)
    huge = counts.homogeneity(3, 10**9, 15, 10**9)
    assert huge.e_value == pytest.approx(e_by_quadrature(3, 10**6, 15, 10**6), rel=1e-4)
    assert np.isnan(huge.p_value)
    assert "left out above" in repr(huge)


@pytest.mark.parametrize(
    ("seen", "size", "prior"),
    [((38, 42), 100, 1), ((0, 6), 31, 0.5), ((40, 40), 100, 1), ((7, 3), 10, 2)],
)
def test_a_finite_total_is_beta_binomial(seen, size, prior):
    found, totals = counts.finite_population(seen, size, prior=prior), np.arange(size + 1)
    law = stats.betabinom(size - sum(seen), *np.add(seen, prior), loc=seen[0])
    pmf = law.pmf(totals)
    np.testing.assert_allclose(found.pmf(), pmf, atol=1e-13)
    np.testing.assert_allclose(found.at_most(totals).finite, law.cdf(totals), atol=1e-12)
    milder = (pmf <= pmf[:, None] * (1 + 1e-9)) @ pmf
    np.testing.assert_allclose(found.e_value(totals).finite, milder, atol=1e-12)
    assert found.majority.finite[0] == pytest.approx(law.sf(size // 2), abs=1e-12)


@pytest.mark.parametrize("size", [40, 41])
def test_a_runoff_is_the_same_from_tails_and_from_every_total(size):
    seen, weights = [9, 2, 9], [1, 0.5, 2]
    tails = counts.finite_population(seen, size, prior=weights)
    listed = counts.finite_population(
        seen, size, prior=lambda x: stats.dirichlet_multinomial.pmf(x, weights, size)
    )
    rest = listed.totals - seen
    pmf = stats.dirichlet_multinomial.pmf(rest, np.add(seen, weights), size - 20)
    expected = pmf[2 * listed.totals.max(axis=1) <= size].sum()
    np.testing.assert_allclose([tails.runoff.finite, listed.runoff.finite], expected, rtol=1e-10)
    assert listed.e_value(15, 2).finite == pytest.approx(tails.e_value(15, 2).finite)
    np.testing.assert_allclose(listed.mean, tails.mean)


def test_a_large_population_is_like_an_infinite_one():
    found = counts.finite_population([480, 520], 10**7)
    for answer in (found.at_most(5 * 10**6), found.e_value(5 * 10**6)):
        assert answer.finite == pytest.approx(answer.infinite, abs=1e-4)
    law = stats.beta(481, 521)
    other = optimize.brentq(lambda p: law.logpdf(p) - law.logpdf(0.5), 0.3, 0.48)
    assert found.e_value(5 * 10**6).infinite == pytest.approx(law.cdf(other) + law.sf(0.5))
    assert counts.finite_population([4, 0], 9, prior=counts.floor_prior(2, 3)).pmf()[9] == 0


def divergence(frequencies):
    """The mutual information of an individual's two alleles."""
    first, mixed, _ = frequencies
    p = first + mixed / 2
    return special.rel_entr(frequencies, np.array([p * p, 2 * p * (1 - p), (1 - p) ** 2])).sum(
        axis=0
    )


@pytest.mark.parametrize(
    "genotypes", [(2, 13, 15), (0, 10, 90), (3, 0, 3), (250_000, 498_000, 252_000)]
)
def test_the_intrinsic_statistic_matches_sampling_under_the_dirichlet_prior(genotypes):
    first, mixed, second = genotypes
    draws = np.random.default_rng(0).dirichlet(np.add(genotypes, 1 / 3), 200_000).T
    found = counts.hardy_weinberg(n_AA=first, n_Aa=mixed, n_aa=second, prior="dirichlet")
    for value, values in [
        (found.d, sum(genotypes) * divergence(draws)),
        (found.excess, draws[1] ** 2 > 4 * draws[0] * draws[2]),
    ]:
        assert abs(value - values.mean()) < 4 * values.std() / len(values) ** 0.5 + 1e-5


def log_reference_weights(frequencies, theta, spacing):
    """The exact prior on one side's grid of (theta, omega), from the inverse information."""
    first, mixed, _ = frequencies
    omega = first + mixed / 2
    s = np.log(frequencies / [omega**2, 2 * omega * (1 - omega), (1 - omega) ** 2])
    v11, v22 = (frequencies * s**2).sum(axis=0) - theta**2, first + mixed / 4 - omega**2
    v12 = first * s[0] + mixed * s[1] / 2 - theta * omega
    given = special.softmax(np.log(v11 / (v11 * v22 - v12**2) * spacing**2) / 2, axis=1)
    marginal = np.log(spacing) - (given * np.log(v11)).sum(axis=1) / 2
    return np.log(given) + special.log_softmax(marginal)[:, None]


@pytest.mark.parametrize("prior", ["reference", "reference-beta"])
def test_the_reference_priors_match_a_grid_in_their_own_coordinates(prior):
    def solve(fn, low, high):
        for _ in range(45):
            middle = (low + high) / 2
            low, high = np.where(fn(middle), middle, low), np.where(fn(middle), high, middle)
        return low

    def at(omega, mixed):
        return np.array([omega - mixed / 2, mixed, 1 - omega - mixed / 2]).clip(0)

    shares, points = np.sin(np.arange(0.5, 120) / 120 * np.pi / 2) ** 2, []
    theta = np.log(2) * shares[:, None]
    for edge in (lambda x: 0 * x, lambda x: 2 * np.minimum(x, 1 - x)):
        least = solve(
            lambda x, edge=edge: divergence(at(x, edge(x))) < theta, 0 * theta, 0 * theta + 0.5
        )
        omega = least + (1 - 2 * least) * shares
        mixed = solve(
            lambda x, omega=omega: divergence(at(omega, x)) < theta,
            2 * omega * (1 - omega),
            edge(omega),
        )
        points.append(at(omega, mixed))
    log_prior = 0
    if prior == "reference":
        spacing = np.sqrt(shares * (1 - shares))
        log_prior = np.array([log_reference_weights(x, theta, spacing) for x in points])
    for genotypes in [(2, 13, 15), (12, 6, 12), (0, 10, 90), (2, 0, 2), (0, 4, 0)]:
        terms = special.xlogy(np.reshape(genotypes, (3, 1, 1)), points).sum(axis=1)
        weights = special.softmax(terms + log_prior)
        first, mixed, second = genotypes
        found = counts.hardy_weinberg(n_AA=first, n_Aa=mixed, n_aa=second, prior=prior)
        assert found.d == pytest.approx(sum(genotypes) * (weights * theta).sum(), abs=3e-3)
        assert found.excess == pytest.approx(weights[1].sum(), abs=3e-3)


def test_the_reference_statistic_has_its_symmetry_its_limit_and_its_pure_twin():
    first, mixed, second = np.array(
        [(2, 13, 15), (15, 13, 2), (0, 0, 0), (92_000, 416_000, 492_000)]
    ).T
    found = counts.hardy_weinberg(n_AA=first, n_Aa=mixed, n_aa=second)
    assert found.d[0] == found.d[1] == pytest.approx(0.566, abs=1e-3)
    assert (found.d[2], found.exact_p[2]) == (0, 1)
    assert found.excess[2] == pytest.approx(0.5, abs=1e-3)
    half_g_squared = 1e6 * divergence(np.array([0.092, 0.416, 0.492]))
    assert found.d[3] == pytest.approx(half_g_squared + 0.5, rel=1e-3)
    traced = jax.jit(jax.vmap(counts.pure.hardy_weinberg))(first, mixed, second)
    np.testing.assert_allclose(traced.d, found.d, atol=1e-4)
    lone = counts.hardy_weinberg(n_AA=12, n_Aa=6, n_aa=12)
    density, edges = lone.density()
    assert density @ np.diff(edges**2) / 2 == pytest.approx(lone.d, rel=2e-3)


@pytest.mark.parametrize(
    "genotypes", [(12, 6, 12), (0, 10, 90), (1, 30, 4), (0, 0, 5), (150, 700, 500)]
)
def test_the_exact_test_of_equilibrium_matches_whole_number_arithmetic(genotypes):
    first, mixed, second = genotypes
    n, copies = sum(genotypes), 2 * first + mixed

    def ways(h):
        return 2**h * math.comb(n, h) * math.comb(n - h, (copies - h) // 2)

    each = [ways(h) for h in range(copies % 2, min(copies, 2 * n - copies) + 1, 2)]
    expected = sum(x for x in each if x <= ways(mixed)) / sum(each)
    found = counts.hardy_weinberg(n_AA=first, n_Aa=mixed, n_aa=second).exact_p
    assert found == pytest.approx(expected, rel=1e-9)


def test_one_step_bounds_are_closed_and_agree_with_the_search():
    each = counts.predictive_bounds([[3, 0, 7], [0, 0, 0]])
    np.testing.assert_allclose(
        [each.lower, each.upper],
        [[[3 / 12, 0, 7 / 12], [0] * 3], [[5 / 12, 2 / 12, 9 / 12], [1] * 3]],
    )
    payoffs = np.array([2.0, -1, 0.5])
    for system in ("idmm", "walley", "haldane", "vacuous"):
        for seen in ([3, 0, 7], [0, 0, 0]):
            closed, found = (
                counts.predictive_bounds(seen, x, system=system).summary()
                for x in (payoffs, payoffs.__matmul__)
            )
            np.testing.assert_allclose(found, closed, atol=1e-9)


def test_bounds_over_several_steps_reach_inside_the_set_of_priors():
    differ = counts.predictive_bounds([0, 0], lambda x: x[0] != x[1], n_future=2, s=3, ordered=True)
    assert (differ.lower, differ.upper) == (0, pytest.approx(3 / 8))
    merged = counts.predictive_bounds([5, 2], lambda m: m[0] == 2, n_future=4)
    split = counts.predictive_bounds([4, 1, 2], lambda m: m[0] + m[1] == 2, n_future=4)
    a, b = np.meshgrid(*[np.linspace(0, 2, 401)] * 2)
    values = stats.betabinom.pmf(2, 4, 5 + a, 2 + b)[a + b <= 2 + 1e-9]
    for found in (merged, split):
        np.testing.assert_allclose(
            [found.lower, found.upper], [values.min(), values.max()], atol=1e-6
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: counts.good_test([3, -1]), r"can't be negative, but is -1 at index \[1\]"),
        (lambda: counts.homogeneity(1.5, 5, 2, 5), "x must be a whole number"),
        (lambda: counts.homogeneity(6, 5, 2, 5), "x can't exceed nx"),
        (lambda: counts.homogeneity([1, 2], 5, [1, 2, 3], 5), "shapes don't match"),
        (lambda: counts.hardy_weinberg(n_AA=np.nan, n_Aa=1, n_aa=1), "n_AA contains NaN"),
        (lambda: counts.good_test([1, np.inf]), "at most 10,000,000,000"),
        (lambda: counts.finite_population([5, 6], 10), "at least the sum of the counts"),
        (lambda: counts.predictive_bounds([1] * 30, sum, n_future=30), "Merge the categories"),
        (lambda: counts.all_tables(10**4, 10**4), "more than 5,000,000 tables"),
    ],
)
def test_bad_counts_are_refused(call, message):
    with pytest.raises(jb.InputError, match=message):
        call()
