import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro.distributions import constraints
from scipy import stats

import jaxbayes as jb
from jaxbayes.inference.sampling import posterior_draws
from jaxbayes.kernels import priors


def binomial(successes):
    chance = numpyro.sample("chance", dist.Beta(1, 1))
    numpyro.sample("successes", dist.Binomial(20, chance), obs=successes)


LOG_Z = -np.log(21)


@pytest.fixture(scope="module")
def model():
    return jb.Model.from_numpyro(binomial, data={"successes": 4})


def exact_draws(shape=(4, 1000), seed=0):
    return {"chance": np.random.default_rng(seed).beta(5, 17, shape)}


def assert_right(z, exact, most=0.02):
    assert z.reliable
    assert abs(z.log_z - exact) < 4 * z.se
    assert z.se < most


@pytest.mark.parametrize(
    "method",
    [
        "qmc",
        pytest.param("prior", marks=pytest.mark.long_run),
        "bridge",
        "bridge_normal",
        "gelfand_dey",
    ],
)
def test_errors_match_the_spread_over_seeds(model, method):
    def one(key, draws):
        options = {"qmc": {}, "prior": {"num_draws": 4000}}.get(method, {"draws": draws})
        return jb.pure.evidence(key, model, method=method, **options)

    # Repeating each draw gives the chains an autocorrelation that the error must allow for.
    draws = {"chance": np.repeat(exact_draws((200, 2, 1000))["chance"], 3, axis=2)}
    z = jax.jit(jax.vmap(one))(jax.random.split(jax.random.key(0), 200), draws)
    errors = z.log_z - LOG_Z
    assert z.reliable.all()
    assert z.se.max() < 0.03
    assert abs(errors.mean()) < 4 * errors.std() / np.sqrt(200)
    assert 0.8 < np.sqrt(np.mean((errors / z.se) ** 2)) < 1.2


@pytest.mark.parametrize("method", ["bridge_warp3", "bridge_score", "bridge_flow"])
@pytest.mark.slow
def test_the_other_bridges_work_under_vmap(model, method):
    def one(key, draws):
        return jb.pure.evidence(key, model, method=method, draws=draws)

    z = jax.vmap(one)(jax.random.split(jax.random.key(0), 4), exact_draws((4, 4, 1000)))
    assert z.reliable.all()
    assert np.all(abs(z.log_z - LOG_Z) < 4 * z.se)
    assert z.se.max() < 0.005


def test_the_laplace_approximation_reports_its_own_error(model):
    z = jb.evidence(model, method="laplace")
    # On the logit scale the mode is at 5/22, and the curvature is 22 p (1 - p).
    p = 5 / 22
    peak = stats.binom.logpmf(4, 20, p) + np.log(p * (1 - p))
    assert z.log_z == pytest.approx(peak + np.log(2 * np.pi / (22 * p * (1 - p))) / 2)
    assert z.se == pytest.approx(abs(z.log_z - LOG_Z), rel=0.3)


@pytest.mark.parametrize("method", ["auto", "gelfand_dey"])
@pytest.mark.parametrize("shapes", [(6, 16), (10, 34), (1, 1)])
@pytest.mark.slow
def test_draws_from_another_posterior_are_marked(model, method, shapes):
    draws = {"chance": np.random.default_rng(0).beta(*shapes, (4, 1000))}
    with pytest.warns(jb.ReliabilityWarning):
        assert not jb.evidence(model, draws=draws, method=method).reliable


def test_draws_and_their_log_densities_are_enough():
    draws = exact_draws()
    values = stats.binom.logpmf(4, 20, draws["chance"])
    bounds = {"chance": constraints.unit_interval}
    assert_right(jb.evidence_from_draws(draws, values, constraints=bounds), LOG_Z)
    with pytest.raises(jb.InputError, match="log_density must have shape"):
        jb.evidence_from_draws(draws, values.T)


def test_a_bound_that_is_not_declared_with_the_draws_is_noticed():
    x = np.random.default_rng(0).exponential(size=(4, 1000))
    with pytest.warns(jb.ReliabilityWarning, match="bound"):
        jb.evidence_from_draws({"x": x}, -x)


def test_draws_are_matched_by_name_with_or_without_chains(model):
    z = jb.evidence(model, draws=exact_draws((4000,)) | {"other": None})
    assert z.method == "bridge"
    assert_right(z, LOG_Z)


@pytest.mark.slow
def test_the_draws_behind_an_estimate_leave_out_deterministic_sites():
    def fitted():
        numpyro.deterministic("long", numpyro.sample("x", dist.Normal()) * jnp.ones(1000))

    assert list(posterior_draws(jax.random.key(0), jb.Model.from_numpyro(fitted)).draws) == ["x"]


@pytest.mark.slow
def test_every_constraint_keeps_a_prior_normalised():
    def prior():
        low = numpyro.sample("low", dist.Gamma(20.0, 2.0))
        numpyro.sample("dependent", dist.TruncatedNormal(low + 2, 1, low=low))
        numpyro.sample("simplex", dist.Dirichlet(jnp.array([8.0, 5.0, 9.0])))
        numpyro.sample("correlation", dist.LKJ(3, 6.0))
        numpyro.sample("covariance", dist.Wishart(30.0, jnp.eye(2)))
        base = dist.Normal(jnp.zeros(2)).to_event(1)
        ordered = dist.TransformedDistribution(base, dist.transforms.OrderedTransform())
        numpyro.sample("ordered", ordered)

    sites = numpyro.infer.Predictive(prior, num_samples=8000)(jax.random.key(0))
    model = jb.Model.from_numpyro(prior)
    assert_right(jb.pure.evidence(jax.random.key(1), model, draws=sites), 0.0)


def test_a_numpyro_model_that_is_impossible_at_the_origin_finds_a_start():
    def uniform(y):
        numpyro.sample("y", dist.Uniform(0, numpyro.sample("top", dist.Pareto(1.0, 2.0))), obs=y)

    z = jb.evidence(jb.Model.from_numpyro(uniform, np.array([1.0, 3.0])), method="prior")
    assert_right(z, np.log(2 / (4 * 3**4)), most=0.05)


@pytest.mark.slow
def test_many_skewed_coordinates_in_very_different_units():
    scales = np.logspace(-6, 6, 30)

    def log_density(params):
        x = params["x"] / scales
        return jnp.sum(priors.gamma_log_density(jnp.exp(x), 50.0) + x - np.log(scales))

    assert_right(jb.evidence(jb.Model(log_density, {"x": np.zeros(30)})), 0.0)


@pytest.mark.parametrize("df", [1.0, 2.0])
@pytest.mark.slow
def test_tails_heavier_than_the_proposal_are_always_flagged(df):
    model = jb.Model(lambda p, df: priors.student_t_log_density(p["x"], df), {"x": 0.0}, data=df)
    keys = jax.random.split(jax.random.key(0), 50)
    assert not jax.vmap(jb.pure.evidence, (0, None))(keys, model).reliable.any()


@pytest.mark.slow
def test_a_second_mode_is_flagged_and_a_tiny_one_widens_the_error():
    def log_density(params, share):
        parts = priors.normal_log_density(params["x"], np.array([-200, 200]), 0.5)
        return jax.nn.logsumexp(parts, b=jnp.array([share, 1 - share]))

    model = jb.Model(log_density, {"x": 200.0}, data=0.3)
    assert jb.pure.evidence(jax.random.key(0), model).status == jb.Status.SEVERAL_MODES
    assert_right(jb.evidence(model.with_data(1e-4)), 0.0, most=2e-4)


@pytest.mark.slow
def test_zero_density_is_fine_but_nan_is_reported():
    def log_density(params, outside):
        return jnp.where(params["x"] > -1, priors.normal_log_density(params["x"]), outside)

    model = jb.Model(log_density, {"x": 0.0}, data=-np.inf)
    assert_right(jb.evidence(model), stats.norm.logsf(-1))
    with pytest.warns(jb.ReliabilityWarning, match="NaN"):
        z = jb.evidence(model.with_data(np.inf), method="qmc")
    assert np.isfinite(z.log_z)
    key = jax.random.key(0)
    status = jax.jit(lambda x: jb.pure.evidence(key, model.with_data(x)).status)(np.nan)
    assert status == jb.Status.NAN_DENSITY


def test_gelfand_dey_is_flagged_where_its_normal_leaves_the_support():
    model = jb.Model(lambda p: priors.half_student_t_log_density(p["x"], 1e6), {"x": 1.0})
    draws = {"x": abs(np.random.default_rng(0).normal(size=4000))}
    with pytest.warns(jb.ReliabilityWarning):
        jb.evidence(model, method="gelfand_dey", draws=draws)


def test_a_distant_proposal_is_flagged(model):
    proposal = jb.Gaussian.from_covariance([6.0], [[0.1]])
    for options in ({"method": "importance"}, {"method": "bridge", "draws": exact_draws()}):
        with pytest.warns(jb.ReliabilityWarning, match="overlap"):
            jb.evidence(model, proposal=proposal, **options)


@pytest.mark.slow
def test_the_verdict_on_the_draws_travels_into_the_evidence_and_the_comparison(model):
    with pytest.warns(jb.ReliabilityWarning):
        fit = jb.sample(model, method="hmc", num_draws=30)
    with pytest.warns(jb.ReliabilityWarning, match="draws failed"):
        z = jb.evidence(model, draws=fit, method="bridge")
    with pytest.warns(jb.ReliabilityWarning, match="shaky: The posterior draws"):
        comparison = jb.compare({"shaky": z, "sound": jb.evidence(model)})
    assert not comparison.reliable
    assert not comparison.bayes_factor("sound", "shaky").reliable


def test_an_improper_prior_is_refused():
    def flat():
        scale = numpyro.sample("scale", dist.ImproperUniform(constraints.positive, (), ()))
        numpyro.sample("y", dist.Normal(0, scale), obs=np.array([1.0, 2.0]))

    with pytest.raises(jb.InputError, match="'scale' is improper"):
        jb.evidence(jb.Model.from_numpyro(flat))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "brigde"}, "Did you mean 'bridge'"),
        ({"target_se": 0}, "positive number"),
        ({"num_draws": 1000}, "target_se="),
        ({"method": "chib"}, "conditionals"),
        ({"method": "prior", "draws": exact_draws()}, "does not use draws="),
        ({"method": "importance", "proposal": (0, 1)}, "jb.Gaussian"),
        ({"draws": {"p": np.ones(100)}}, "no 'chance'"),
        ({"draws": np.ones(100)}, "dict of arrays"),
        ({"draws": exact_draws((2, 100, 1))}, r"shape \(2, 100, 1\)"),
        ({"draws": exact_draws((3,))}, "too few"),
        ({"draws": {"chance": np.linspace(0.1, 1.5, 100)}}, r"draws\['chance'\].*draw 64"),
    ],
)
def test_bad_options_are_named(model, options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.evidence(model, **options)
