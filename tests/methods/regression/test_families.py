"""Each family's terms against SciPy or quadrature, and its draws against those terms."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, special, stats

from jaxbayes.methods.regression import FAMILIES, families, thermal_growth
from jaxbayes.methods.regression.families.lifetime import Lifetime

ETA = np.array([-2.0, -0.3, 0.0, 0.4, 1.7, 3.0])
TIMES = np.array([0.02, 2.5, 0.6, 1.1, 30.0, 0.001])
COUNTS = np.array([0.0, 3, 1, 0, 40, 17])
SHARES = np.array([0.01, 0.3, 0.5, 0.999, 0.7, 0.9])


def terms(name, eta, rows, values):
    family = families.find(name)
    rows = family.completed(rows)

    def run(eta, rows, values):
        return family.log_terms(eta, family.summarised(rows), family.prepared(values))

    return np.asarray(jax.jit(run)(eta, rows, values))


def skewed(sign):
    def probability(eta):
        def integrand(z):
            return np.exp(-z) * special.stdtr(1.4, (eta + sign * 0.6 * (z - 1)) * 1.4**0.5)

        return integrate.quad(integrand, 0, np.inf)[0]

    return np.vectorize(probability)


SKEW = {"extra_df": 0.4, "skew": 0.6}
LINKS = {
    "logit": ({}, special.expit, 1e-11),
    "probit": ({}, special.ndtr, 1e-11),
    "cloglog": ({}, stats.gumbel_l.cdf, 1e-6),
    "t-link": ({"extra_df": 0.4}, stats.t(1.4, scale=1.4**-0.5).cdf, 2e-6),
    "right-skewed-t-link": (SKEW, skewed(1), 2e-4),
    "left-skewed-t-link": (SKEW, skewed(-1), 2e-4),
}
LAWS = {
    "gaussian": ({"sigma": 0.7}, TIMES, lambda eta: stats.norm(eta, 0.7)),
    "student-t": ({"sigma": 0.7, "df": 2.5}, TIMES, lambda eta: stats.t(2.5, eta, 0.7)),
    "beta": ({"precision": 6.0}, SHARES, lambda eta: stats.beta(*6 * special.expit([eta, -eta]))),
    "poisson": ({}, COUNTS, lambda eta: stats.poisson(np.exp(eta))),
    "negative-binomial": (
        {"dispersion": 0.4},
        COUNTS,
        lambda eta: stats.nbinom(2.5, 2.5 / (2.5 + np.exp(eta))),
    ),
}


def mixed(counts, survival_of_count):
    """The survival, summed over a random number of causes."""
    ks = np.arange(400)[:, None]
    weights = counts(ks)
    return (weights * survival_of_count(ks)).sum(axis=0) / weights.sum(axis=0)


def last_of_poisson(x):
    return mixed(lambda k: stats.poisson(2).pmf(k) * (k > 0), lambda k: 1 - (-np.expm1(-x)) ** k)


def first_of(counts, survival):
    return mixed(counts, lambda k: survival**k)


def cured(counts):
    return CURE, lambda t, eta: first_of(counts(eta), np.exp(-((t / 2) ** 1.3)))


def scaled(values, survival):
    return values, lambda t, eta: survival(t / np.exp(eta))


CURE = {"shape": 1.3, "scale": 2.0}
SURVIVALS = {
    "exponential": scaled({}, stats.expon.sf),
    "weibull": scaled({"shape": 0.7}, stats.weibull_min(0.7).sf),
    "exponentiated-weibull": scaled({"shape": 0.7, "power": 3.0}, stats.exponweib(3, 0.7).sf),
    "log-normal": scaled({"sigma": 1.9}, stats.lognorm(1.9).sf),
    "birnbaum-saunders": scaled({"alpha": 2.5}, stats.fatiguelife(2.5).sf),
    "exponential-poisson-max": scaled({"causes": 2.0}, last_of_poisson),
    "exponential-poisson-min": scaled(
        {"causes": 2.0}, lambda x: first_of(lambda k: stats.poisson(2).pmf(k) * (k > 0), np.exp(-x))
    ),
    "exponential-poisson-logarithmic": scaled(
        {"causes": 2.0, "phi": 0.8}, lambda x: first_of(stats.logser(0.8).pmf, last_of_poisson(x))
    ),
    "weibull-geometric": scaled(
        {"shape": 0.7, "p": 0.6}, lambda x: first_of(stats.geom(0.4).pmf, np.exp(-(x**0.7)))
    ),
    "cure-mixture": cured(lambda eta: stats.bernoulli(special.expit(eta)).pmf),
    "cure-binomial(10)": cured(lambda eta: stats.binom(10, special.expit(eta)).pmf),
    "cure-poisson": cured(lambda eta: stats.poisson(np.exp(eta)).pmf),
    "cure-geometric": cured(lambda eta: stats.nbinom(1, special.expit(-eta)).pmf),
    "cure-negative-binomial(3)": cured(lambda eta: stats.nbinom(3, special.expit(-eta)).pmf),
    "cure-logarithmic": cured(lambda eta: stats.logser(special.expit(eta), loc=-1).pmf),
}


def test_every_family_has_an_oracle():
    assert set(FAMILIES) <= {*LINKS, *LAWS, *SURVIVALS, "conditional-logit"}


@pytest.mark.parametrize("name", LAWS)
def test_a_family_has_scipys_density_and_draws_from_it(name):
    values, y, law = LAWS[name]
    expected = law(ETA).logpmf(y) if FAMILIES[name].discrete else law(ETA).logpdf(y)
    np.testing.assert_allclose(terms(name, ETA, {"y": y}, values), expected, rtol=1e-11)
    draws = jax.jit(FAMILIES[name].draw)(jax.random.key(0), jnp.full(4000, 1.0), {}, values)
    points = law(1.0).ppf([0.1, 0.5, 0.9])
    shares = (np.asarray(draws)[:, None] <= points).mean(axis=0)
    np.testing.assert_allclose(shares, law(1.0).cdf(points), atol=0.032)


@pytest.mark.parametrize("name", LINKS)
def test_a_link_gives_the_binomial_of_its_distribution_function(name):
    values, probability, tolerance = LINKS[name]
    rows = {"y": np.array([0.0, 3, 1, 0, 4, 2]), "trials": np.array([2.0, 3, 4, 1, 4, 3])}
    expected = stats.binom.logpmf(rows["y"], rows["trials"], probability(ETA))
    np.testing.assert_allclose(terms(name, ETA, rows, values), expected, atol=tolerance)


@pytest.mark.parametrize("name", SURVIVALS)
def test_a_lifetime_has_its_survival_its_density_and_its_inverse(name):
    (values, survival), family = SURVIVALS[name], families.find(name)
    times, eta = TIMES[:4], ETA[:4]
    steps = (
        survival(times * (1 + k * 1e-3), eta) * w for k, w in [(-2, -1), (-1, 8), (1, -8), (2, 1)]
    )
    density = sum(steps) / (12e-3 * times)
    rows = {"y": np.tile(times, 3), "event": np.repeat([0.0, 1, 1], 4)}
    rows["start"] = np.append(np.zeros(8), times / 2)
    expected = np.log([survival(times, eta), density, density / survival(times / 2, eta)])
    found = terms(name, np.tile(eta, 3), rows, values)
    np.testing.assert_allclose(found, expected.ravel(), atol=1e-7)
    inverse = jax.jit(lambda x: family.log_time_at(x, jnp.asarray(eta), family.prepared(values)))
    np.testing.assert_allclose(inverse(found[:4]), np.log(times), atol=1e-7)
    if not name.startswith("cure"):
        # A late entry can start a draw this far in the tail.
        levels = np.array([-30.0, -800, -3000, -1e4])
        rows = {"y": np.tile(np.exp(inverse(levels)), 3), "event": np.zeros(12)}
        found = terms(name, np.tile(eta, 3), rows | {"start": np.zeros(12)}, values)
        np.testing.assert_allclose(found[:4], levels, rtol=1e-9)


@pytest.mark.parametrize("name", [x for x in FAMILIES if isinstance(FAMILIES[x], Lifetime)])
def test_no_far_point_passes_for_a_good_fit_of_lifetimes(name):
    """Rounding or a bound on an exponential once gave such points a likelihood of e¹⁶⁰⁰⁰."""
    family, names = FAMILIES[name], list(SURVIVALS[name][0])
    times = np.linspace(1, 9, 12)
    rows = {"y": times, "event": np.ones(12), "start": 0.8 * times}
    points = np.random.default_rng(0).normal(size=(3000, 3)) * [150, 8, 8]

    def total(point):
        values = {
            x: jax.nn.sigmoid(u) * (1 - 1e-15) if x in ("p", "phi") else jnp.exp(u)
            for x, u in zip(names, point[1:], strict=False)
        }
        eta = jnp.full(12, point[0])
        return family.log_terms(eta, family.summarised(rows), family.prepared(values)).sum()

    totals = jax.jit(jax.vmap(total))(points)
    assert not np.isnan(totals).any()
    assert totals.max() < 0


@pytest.mark.parametrize("y", [[1, 0, 0, 0, 0, 1, 0, 0, 0], [1, 0, 1, 0, 1, 1, 0, 0, 1]])
def test_matched_sets_of_any_size_are_conditioned_on_their_cases(y):
    strata, y = np.array([0, 1, 0, 0, 1, 1, 0, 2, 1]), np.array(y, float)
    eta, expected, chances = np.linspace(-1, 2, 9), [], np.zeros(9)
    for members in (np.flatnonzero(strata == k) for k in range(3)):
        choices = [list(x) for x in itertools.combinations(members, int(y[members].sum()))]
        scores = np.array([eta[choice].sum() for choice in choices])
        expected.append(eta[members] @ y[members] - special.logsumexp(scores))
        for choice, chance in zip(choices, special.softmax(scores), strict=True):
            chances[choice] += chance
    family, rows = FAMILIES["conditional-logit"], {"y": y, "strata": strata}
    np.testing.assert_allclose(terms(family, eta, rows, {}), expected, atol=1e-12)
    rows = family.completed(rows)
    draw = jax.jit(jax.vmap(lambda key: family.draw(key, jnp.asarray(eta), rows, {})))
    np.testing.assert_allclose(
        draw(jax.random.split(jax.random.key(0), 4000)).mean(0), chances, atol=0.032
    )


def test_thermal_growth_solves_the_logistic_equation():
    values = {"a_K": 30.0, "b_K": 10.0, "c_K": 700.0, "a_r": 23.0, "b_r": 15.0, "c_r": 0.4}
    days = np.array([0.0, 1, 10, 35])
    for heat in (22.0, 27.0):
        capacity, rate = (
            700 * np.exp(-((heat - 30) ** 2) / 10),
            0.4 * np.exp(-((heat - 23) ** 2) / 15),
        )
        path = integrate.odeint(
            lambda size, _, r, k: r * size * (1 - size / k), 10, days, (rate, capacity)
        )
        found = thermal_growth(10)(days, np.full(4, heat), **values)
        np.testing.assert_allclose(found, path[:, 0], rtol=1e-6)
