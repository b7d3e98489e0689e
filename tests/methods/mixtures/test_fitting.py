"""EM against SciPy: its likelihoods are right, and an optimiser cannot improve its fits."""

import jax
import numpy as np
import pytest
from scipy import optimize, special, stats

from jaxbayes.data import load
from jaxbayes.methods import mixtures


def fitted(y, most=3, **options):
    return mixtures.select(y, max_components=most, criteria=["bic", "aic", "icl"], **options)


def two_groups(n=120, seed=0):
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.normal(0, 1, n - n // 3), rng.normal(5, 0.6, n // 3)])


def normal_terms(y, weights, means, covariances):
    parts = zip(weights, means, covariances, strict=True)
    return np.array([np.log(w) + stats.multivariate_normal(m, c).logpdf(y) for w, m, c in parts])


def unpacked(x, covariance, size):
    """Two components from free numbers."""
    weights, means, rest = special.softmax([0, x[0]]), x[1 : 1 + 2 * size], x[1 + 2 * size :]
    factors = np.tril(rest.reshape(2, size, size))
    if covariance == "tied":
        factors = factors[[0, 0]]
    if covariance in ("diagonal", "spherical"):
        factors = np.eye(size) * (factors if covariance == "diagonal" else factors[:, :1, :1])
    return weights, means.reshape(2, size), factors @ factors.mT


def packed(found):
    weights, means, factors = (x[0, 0] for x in found.fit(2).mixtures)
    return np.concatenate([[np.log(weights[1] / weights[0])], means.ravel(), factors.ravel()])


def best_gain(objective, start):
    return objective(start) - optimize.minimize(objective, start).fun


@pytest.mark.parametrize(
    ("covariance", "size", "count"),
    [("full", 1, 5), ("tied", 1, 4), ("full", 4, 29), ("tied", 2, 8), ("diagonal", 2, 9),
     ("spherical", 2, 7)],
)  # fmt: skip
def test_a_fit_is_a_maximum_with_the_right_criteria(covariance, size, count):
    rng = np.random.default_rng(1)
    y = two_groups()[:, None] * np.arange(1, size + 1) + rng.gamma(4, size=(120, size)) / 2
    found = fitted(y, 2, covariance=covariance)

    def terms(x):
        return normal_terms(y, *unpacked(x, covariance, size))

    def deviance(x):
        return -2 * special.logsumexp(terms(x), axis=0).sum()

    x = packed(found)
    assert best_gain(deviance, x) < 2e-3
    assert found.scores["aic"][1] == pytest.approx(deviance(x) + 2 * count, abs=1e-8)
    assert found.scores["bic"][1] == pytest.approx(deviance(x) + count * np.log(120), abs=1e-8)
    classified = -2 * terms(x).max(axis=0).sum()
    assert found.scores["icl"][1] == pytest.approx(classified + count * np.log(120), abs=1e-8)


@pytest.mark.parametrize("covariance", ["full", "tied", "diagonal", "spherical"])
@pytest.mark.slow
def test_a_regularised_fit_is_the_posterior_mode(covariance):
    y = np.column_stack([two_groups(24), 3 * two_groups(24, seed=1)])
    found = fitted(y, 2, covariance=covariance, regularised=True)
    scatter = np.cov(y.T, ddof=0) / 2

    def log_prior(matrix):
        if covariance in ("full", "tied"):
            return stats.invwishart(4, scatter).logpdf(matrix)
        if covariance == "diagonal":
            return stats.invgamma(2, scale=np.diag(scatter) / 2).logpdf(np.diag(matrix)).sum()
        return stats.invgamma(2, scale=np.diag(scatter).mean() / 2).logpdf(matrix[0, 0])

    def objective(x):
        weights, means, matrices = unpacked(x, covariance, 2)
        total = special.logsumexp(normal_terms(y, weights, means, matrices), axis=0).sum()
        total += normal_terms(y.mean(axis=0), [1, 1], means, matrices / 0.01).sum()
        return -total - sum(map(log_prior, matrices[: 1 if covariance == "tied" else 2]))

    assert best_gain(objective, packed(found)) < 1e-3


@pytest.mark.parametrize("covariance", ["full", "tied"])
def test_a_censored_weibull_fit_is_a_maximum(covariance):
    rng = np.random.default_rng(2)
    life = np.concatenate([10 * rng.weibull(3, 70), 40 * rng.weibull(5, 50)])
    limit = rng.uniform(0, 90, 120)
    y, censored = np.minimum(life, limit), life > limit
    found = fitted(y, family="weibull", censored=censored, covariance=covariance)

    def objective(x):
        shapes = x[1:3] if covariance == "full" else x[[1, 1]]
        law = stats.weibull_min(shapes[:, None], scale=x[3:, None])
        return -np.log(np.array([x[0], 1 - x[0]]) @ np.where(censored, law.sf(y), law.pdf(y))).sum()

    own = found.fit(2).parameters
    x = np.concatenate([own["weight"][:1], own["shape"], own["scale"]])
    assert found.selected["bic"] == 2
    assert found.log_likelihood[1] == pytest.approx(-objective(x), abs=1e-8)
    assert best_gain(objective, x) < 1e-3
    shape, _, scale = stats.weibull_min.fit(stats.CensoredData.right_censored(y, censored), floc=0)
    one = found.fit(1).parameters
    assert [one["shape"][0], one["scale"][0]] == pytest.approx([shape, scale], rel=1e-3)


def test_the_galaxies_have_their_known_three_groups():
    velocity = load("galaxy")["velocity"].to_numpy()
    groups = np.split(np.sort(velocity), [7, 79])
    found = fitted(velocity)
    own = found.fit().parameters
    assert own["mean"] == pytest.approx([group.mean() for group in groups], rel=1e-4)
    assert own["sd"] == pytest.approx([group.std() for group in groups], rel=1e-3)


@pytest.mark.parametrize(("scale", "offset"), [(1e-150, 0), (1e150, 0), (7, 1e9)])
def test_units_offset_and_order_change_nothing(scale, offset):
    y = two_groups()
    plain, moved = fitted(y), fitted(np.random.default_rng(0).permutation(y) * scale + offset)
    assert moved.log_likelihood + 120 * np.log(scale) == pytest.approx(
        plain.log_likelihood, abs=1e-4
    )
    assert moved.fit().parameters["sd"] / scale == pytest.approx(plain.fit().parameters["sd"])


@pytest.mark.slow
def test_each_column_has_its_own_units():
    y = load("old_faithful").to_numpy()
    plain, moved = fitted(y), fitted(y[::-1] * [1e-6, 1e6] + [0, 1e9])
    assert moved.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-4)


@pytest.mark.long_run
@pytest.mark.parametrize("step", [0.1, 0.5, 1.0])
@pytest.mark.parametrize("n", [100, 8000])
@pytest.mark.slow
def test_rounded_data_give_no_spikes(step, n):
    y = step * np.round(np.random.default_rng(3).normal(size=n) / step)
    found = fitted(y, 7)
    assert found.selected["bic"] == 1
    assert found.log_likelihood[0] == pytest.approx(stats.norm(y.mean(), y.std()).logpdf(y).sum())
    assert all(found.fit(G).parameters["sd"].min() > 0.49 * step for G in range(1, 8))
    assert (np.diff(found.log_likelihood) > -1e-8).all()


@pytest.mark.parametrize("extra", [np.full(15, 0.3), np.full(15, 12.0), [40.0]])
def test_repeated_values_and_outliers_give_no_spikes(extra):
    y = np.append(np.random.default_rng(4).normal(size=100), extra)
    found = fitted(y)
    assert found.fit().parameters["sd"].min() > 0.1
    if extra[0] > 1:
        assert found.fit().parameters["mean"] == pytest.approx([y[:100].mean(), extra[0]])
        assert "shrank onto a few values" in found.notes[-1]


def test_differences_of_rounded_values_are_tied_despite_their_last_digits():
    rng = np.random.default_rng(7)
    before = rng.normal(75, 15, 120).round(1)
    after = (before + rng.normal(0, 0.3, 120)).round(1)
    exact = fitted((after - before).round(1)).log_likelihood
    assert fitted(after - before).log_likelihood == pytest.approx(exact, abs=1e-3)
    single = fitted(after.astype("f") - before.astype("f"))
    assert single.log_likelihood == pytest.approx(exact, abs=1e-2)


@pytest.mark.slow
def test_a_column_that_is_constant_in_each_group_leaves_the_others_alone():
    flag = np.arange(120) < 60
    x = np.random.default_rng(8).normal(100 * flag)
    own = fitted(np.column_stack([x, flag])).fit().parameters
    assert own["sd"][:, 0] == pytest.approx([x[~flag].std(), x[flag].std()])


@pytest.mark.slow
def test_groups_that_differ_in_one_column_of_many_are_found():
    y = np.random.default_rng(0).normal(size=(400, 20))
    y[:200, 7] += 8
    assert fitted(y, 2).fit(2).parameters["weight"] == pytest.approx([0.5, 0.5], abs=1e-3)


def test_a_heap_and_a_group_that_never_fails_are_pointed_out():
    rng = np.random.default_rng(9)
    assert "25 % of y is exactly 0" in fitted(np.append(two_groups(90), np.zeros(30))).notes[0]
    life = np.append(rng.weibull(1.5, 70), np.full(50, 9.0))
    cured = fitted(life, family="weibull", censored=life == 9).fit()
    assert cured.parameters["weight"] == pytest.approx([7 / 12, 5 / 12], abs=0.01)
    assert "Component 2 holds almost no observed event" in repr(cured)


@pytest.mark.parametrize(("mean", "sd"), [(0.5, 1e-4), (1e8, 1.0)])
def test_a_real_component_may_be_narrow_or_distant(mean, sd):
    rng = np.random.default_rng(5)
    own = rng.normal(mean, sd, 30)
    found = fitted(np.append(rng.normal(size=90), own))
    assert found.selected["bic"] == 2
    assert found.fit().parameters["sd"][1] == pytest.approx(own.std(), rel=0.02)


@pytest.mark.long_run
@pytest.mark.slow
def test_long_data_keep_a_rare_component():
    rng = np.random.default_rng(6)
    y = np.append(two_groups(50_000), rng.normal(-12, 0.5, 20))
    found = fitted(y, 4)
    own = found.fit().parameters
    assert own["mean"] == pytest.approx([y[-20:].mean(), 0, 5], abs=0.02)
    terms = normal_terms(y, own["weight"], own["mean"], own["sd"] ** 2)
    assert found.log_likelihood[2] == pytest.approx(special.logsumexp(terms, axis=0).sum())


def test_bic2_charges_each_component_for_its_own_rows():
    found = mixtures.select(two_groups(), max_components=3, criteria="bic2")
    sizes = 120 * found.fit(2).parameters["weight"]
    expected = -2 * found.log_likelihood[1] + 2 * np.log(sizes + 1e-4).sum() + np.log(120)
    assert found.scores["bic2"][1] == pytest.approx(expected)


def test_the_pure_fit_reads_only_the_counted_rows_under_vmap():
    y = two_groups()
    padded = np.stack([np.append(y, np.full(8, filler)) for filler in (np.nan, 1e30)])

    def scores(one):
        return mixtures.pure.bic(
            mixtures.pure.fit(jax.random.key(0), one, count=120, max_components=2)
        )

    assert jax.jit(jax.vmap(scores))(padded) == pytest.approx(
        np.tile(fitted(y).scores["bic"][:2], (2, 1)), abs=1e-2
    )


def test_the_pure_functions_lower_for_accelerators():
    def analyse(key, y):
        fits = mixtures.pure.fit(key, y, max_components=2, num_starts=1)
        return mixtures.pure.evidence(key, fits, y).log_z

    keys = jax.random.split(jax.random.key(0), 3)
    export = jax.export.export(jax.jit(jax.vmap(analyse)), platforms=["cuda", "tpu"])
    assert export(keys, np.ones((3, 20))).out_avals[0].shape == (3, 2)
