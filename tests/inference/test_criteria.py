import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from arviz_stats.base import array_stats
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import signal, special, stats

import jaxbayes as jb
from jaxbayes.inference import criteria, pointwise, predictive

# y ~ Normal(mu, 1) and mu ~ Normal(0, 1), so every criterion has a closed form.
Y = np.random.default_rng(0).normal(0.5, 1, 20)
N = len(Y)
MEAN, VARIANCE = Y.sum() / (N + 1), 1 / (N + 1)


def chains(seed, y=Y, correlation=0.5):
    noise = np.random.default_rng(seed).normal(size=(2, 600))
    series = signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[:, 100:]
    return y.sum() / (N + 1) + np.sqrt(VARIANCE) * series


def terms(mu, y=Y):
    return stats.norm.logpdf(y, mu[..., None])


def exact():
    loo = -2 * stats.norm.logpdf(Y, (Y.sum() - Y) / N, np.sqrt(1 + 1 / N)).sum()
    p_waic = np.sum((Y - MEAN) ** 2 * VARIANCE + VARIANCE**2 / 2)
    log_density = stats.norm.logpdf(Y, MEAN, np.sqrt(1 + VARIANCE)).sum()
    mean_deviance = -2 * stats.norm.logpdf(Y, MEAN).sum() + N * VARIANCE
    p_v = (N * VARIANCE) ** 2 + 2 * VARIANCE * np.sum(Y - MEAN) ** 2
    return {
        "loo": loo,
        "cpo": loo,
        "waic": -2 * (log_density - p_waic),
        "dic": mean_deviance + N * VARIANCE,
        "dic_variance": mean_deviance + p_v,
        "eaic": mean_deviance + 2,
        "ebic": mean_deviance + np.log(N),
    }


def numpyro_mean(y, mask=True):
    mu = numpyro.sample("mu", dist.Normal())
    numpyro.factor("nothing", 0 * mu)
    with numpyro.handlers.mask(mask=mask):
        numpyro.sample("y", dist.Normal(mu), obs=y)


MODEL = jb.Model.from_numpyro(numpyro_mean, Y)


def test_criteria_match_closed_forms_and_errors_match_the_spread_over_seeds():
    results = [jb.criteria(MODEL, {"mu": chains(seed)}) for seed in range(100)]
    assert "nothing" in results[0].notes[0]
    for name, expected in exact().items():
        values, errors, _ = np.transpose([result[name] for result in results])
        assert abs(values.mean() - expected) < 4 * values.std() / 10 < 0.1, name
        assert 0.75 < errors.mean() / values.std() < 1.33, name
    assert_allclose(results[0].lpml.value, results[0].pointwise.log_cpo.sum())


def test_draws_of_another_posterior_are_marked():
    with pytest.warns(jb.ReliabilityWarning, match="do not follow this model"):
        assert jb.criteria(MODEL, {"mu": chains(0) + 0.2}).status is jb.Status.FOREIGN_DRAWS


def test_a_model_may_have_more_parameters_than_there_are_draws():
    def wide(y):
        numpyro.sample("effects", dist.Normal(np.zeros(600)))
        numpyro_mean(y)

    draws = {"mu": chains(0), "effects": np.random.default_rng(0).normal(size=(2, 500, 600))}
    result = jb.criteria(jb.Model.from_numpyro(wide, Y), draws)
    assert_allclose(result["loo"], jb.criteria(MODEL, draws)["loo"])


def test_smoothing_matches_arviz_and_an_outlier_is_named():
    arviz = pytest.importorskip("arviz")
    y = np.append(Y[:-1], 30.0)
    values = terms(chains(1, y), y)
    with pytest.warns(jb.ReliabilityWarning, match="Pareto k is above 0.67 for observation 19"):
        result = jb.criteria(values)
    assert result.status is jb.Status.INFLUENTIAL_POINTS
    for index, column in enumerate(values.reshape(-1, N).T):
        r_eff = result.pointwise.r_eff[index]
        likelihoods = np.exp(values[..., index] - column.max())
        assert_allclose(r_eff * 1000, arviz.ess(likelihoods, method="mean"), rtol=0.1)
        # ArviZ rounds the tail's length down, where the paper rounds it up.
        length = np.ceil(3 * np.sqrt(1000 / r_eff)) + 0.5
        log_weights, k = array_stats.psislw(column, 9000 / length**2)
        assert_allclose(result.pointwise.pareto_k[index], k, atol=1e-8)
        expected = special.logsumexp(log_weights + column)
        assert_allclose(result.pointwise.elpd_loo[index], expected, rtol=1e-9)


def test_every_source_and_block_size_gives_the_same_figures(monkeypatch):
    mu = chains(2)
    plug_in = terms(mu.mean())
    expected = jb.criteria(terms(mu), plug_in=plug_in, num_parameters=1)
    monkeypatch.setattr(pointwise, "_BLOCK_ELEMENTS", 25_000)
    monkeypatch.setattr(pointwise, "_CHUNK_ELEMENTS", 20_000)
    monkeypatch.setattr(criteria, "_MAX_CHECKED_DIMENSION", 0)
    mask = np.arange(79) % 4 == 0
    masked = jb.Model.from_numpyro(numpyro_mean, np.repeat(Y, 4)[:79], mask)
    plain = jb.Model(
        lambda params: 0.0, {"mu": 0.0}, pointwise=lambda p: stats.norm.logpdf(Y, p["mu"])
    )
    for model in (masked, plain):
        result = jb.criteria(model, {"mu": mu})
        assert_allclose(result.summary()["value"], expected.summary()["value"])
        assert_allclose(result.pointwise, expected.pointwise)
        assert_allclose(result["loo"], expected["loo"])


def test_the_pure_twin_runs_under_vmap_and_flags_bad_terms():
    stack = np.stack([terms(chains(3))] * 4)
    stack[1, 0, 0, 0], stack[2, 0, 0, 0], stack[3] = np.nan, -np.inf, -1.0
    found = jax.jit(jax.vmap(predictive.criteria))(stack)
    expected = ["OK", "NAN_DENSITY", "DRAWS_OUTSIDE_SUPPORT", "OK"]
    assert [jb.Status(code).name for code in found.status.tolist()] == expected
    assert_allclose(found.figures["loo"].value[0], jb.criteria(stack[0])["loo"].value)
    assert_allclose(np.array(found.figures["waic"])[:, 3], [2 * N, 0, 0], atol=1e-12)
    with pytest.raises(jb.InputError, match=r"predictive\.criteria"):
        jax.vmap(jb.criteria)(stack)


def test_differences_are_paired():
    near, far = jb.criteria(terms(chains(4))), jb.criteria(terms(chains(5) + 0.3))
    ranking = jb.compare({"far": far, "near": near}, criterion="waic")
    each = near.pointwise.deviances()["waic"] - far.pointwise.deviances()["waic"]
    mcse = np.hypot(near["waic"].mcse, far["waic"].mcse)
    assert ranking.best == "near"
    assert_allclose(ranking.difference("near", "far"), [each.sum(), mcse, N * stats.sem(each)])
    assert "smaller is better" in repr(ranking)
    assert len(ranking.plot(Figure().subplots()).patches) == 2
    with pytest.raises(jb.InputError, match="needs a model, or plug_in="):
        jb.compare({"far": far, "near": near}, criterion="dic")


def test_a_ranking_by_a_criterion_that_is_not_finite_is_marked():
    values = terms(chains(4))
    results = {name: jb.criteria(values, plug_in=x) for name, x in [("a", -np.inf), ("b", -30.0)]}
    with pytest.warns(jb.ReliabilityWarning, match="a: Its dic is -inf"):
        ranking = jb.compare(results, criterion="dic")
    assert ranking.best == "b"
    assert ranking.summary()["reliable"].tolist() == [False, True]
    assert jb.compare(results).reliable


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((np.zeros(100),), {}, r"shape \(chain, draw, observation\)"),
        (("y",), {}, "not str"),
        ((np.zeros((100, 3)),), {"plug_in": np.zeros(2)}, r"shape \(3,\)"),
        ((np.zeros((100, 3)), {}), {}, "go with a jb.Model"),
        ((jb.Model(lambda params: 0.0, {"x": 0.0}),), {}, "pointwise="),
        ((MODEL,), {"sites": "yy"}, "Did you mean 'y'"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.criteria(*arguments, **options)
