"""The default on hard posteriors. Every shape has mass one, and they share one compilation."""

import itertools
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from jax.scipy.stats import cauchy, logistic, norm
from scipy import integrate, special, stats

import jaxbayes as jb


def box(x, y, centre, share=1.0):
    return jnp.where((abs(x - centre) < 0.5) & (abs(y) < 0.5), np.log(share), -jnp.inf)


def lattice(x, y):
    """Hundreds of sharp modes. This one is not normalised."""
    return 30 * (jnp.cos(x) + jnp.cos(y)) - (x**2 + y**2) / 5000


def steps(x, y):
    """Flat in x, as a change point is, with a second plateau far from the first."""
    height = jnp.where(abs(x) < 0.5, 0.6, jnp.where(abs(x - 7) < 2, 0.1, 1e-9))
    return jnp.log(height) + jnp.where(abs(x) < 50, norm.logpdf(y), -jnp.inf)


SHAPES = {
    "skewed": lambda x, y: 30 * x - jnp.exp(x) - special.gammaln(30) + norm.logpdf(y, x),
    "banana": lambda x, y: norm.logpdf(x, 0, 10) + norm.logpdf(y, 0.1 * (x**2 - 100)),
    "funnel": lambda x, y: norm.logpdf(y, 0, 3) + norm.logpdf(x, 0, jnp.exp(y / 2)),
    "cauchy": lambda x, y: cauchy.logpdf(x, 3, 2) + cauchy.logpdf(y),
    "box": lambda x, y: box(x, y, 0),
    "boxes": lambda x, y: jnp.maximum(box(x, y, 0, 0.7), box(x, y, 1.6, 0.3)),
    "modes": lambda x, y: (
        logistic.logpdf(y)
        + jnp.logaddexp(np.log(0.8) + norm.logpdf(x, 1), np.log(0.2) + norm.logpdf(x, 25, 0.3))
    ),
    "lattice": lattice,
    "steps": steps,
    "mirrored": lambda x, y: box(abs(x), y, 40, 0.5),
}


def log_density(params, index):
    return jax.lax.switch(index, list(SHAPES.values()), params["x"], params["y"])


@pytest.fixture(scope="module")
def shape():
    model = jb.Model(log_density, {"x": 0.1, "y": 0.1}, data=0)
    return lambda name: model.with_data(list(SHAPES).index(name))


def assert_right(z, exact=0.0, most=0.03):
    assert z.reliable
    assert abs(z.log_z - exact) < 4 * z.se
    assert z.se < most


@pytest.mark.parametrize(
    ("name", "method", "why"),
    [
        ("skewed", "qmc", "qmc passed its checks"),
        ("banana", "bridge_flow", "qmc"),
        ("funnel", "bridge_flow", "Passed over qmc"),
        ("cauchy", "bridge_flow", "heavy-tailed"),
        ("box", "bridge", "No smooth posterior mode"),
    ],
)
def test_each_shape_gets_the_method_it_needs_and_says_why(shape, name, method, why):
    for seed in range(3):
        z = jb.evidence(shape(name), seed=seed)
        assert_right(z, most=0.06)
        assert method in z.method.split("+")
        assert why in repr(z)


def test_separate_modes_are_added_up(shape):
    z = jb.evidence(shape("modes"))
    assert "2 modes" in z.notes[0]
    assert_right(z)


def test_a_support_in_two_parts_is_covered(shape):
    for seed in range(3):
        assert_right(jb.evidence(shape("boxes"), seed=seed), most=0.06)


def test_a_seed_gives_the_same_result_again(shape):
    assert jb.evidence(shape("banana"), seed=4) == jb.evidence(shape("banana"), seed=4)


@pytest.mark.slow
def test_modes_without_end_are_flagged(shape):
    with pytest.warns(jb.ReliabilityWarning):
        assert jb.evidence(shape("lattice")).status == jb.Status.TOO_MANY_MODES


@pytest.mark.parametrize("name", ["skewed", "box", "modes"])
def test_target_se_is_reached(shape, name):
    target = jb.evidence(shape(name)).se / 3
    assert_right(jb.evidence(shape(name), target_se=target), most=target)


def test_a_target_beyond_the_budget_is_marked_and_the_error_still_holds(shape):
    with pytest.warns(jb.ReliabilityWarning, match="budget"):
        z = jb.evidence(shape("skewed"), target_se=1e-8, max_runs=3)
    assert "3 of at most 3 runs" in z.notes[-1]
    assert 1e-8 < z.se < 1e-3
    assert abs(z.log_z) < 4 * z.se


@pytest.mark.slow
def test_draws_from_one_mode_of_two_do_not_lose_the_other(shape):
    rng = np.random.default_rng(0)
    draws = {"x": rng.normal(1, 1, (4, 500)), "y": rng.logistic(size=(4, 500))}
    assert_right(jb.evidence(shape("modes"), draws=draws))
    with pytest.warns(jb.ReliabilityWarning, match="several modes"):
        jb.evidence(shape("modes"), draws=draws, method="bridge")


@pytest.mark.slow
def test_draws_from_one_plateau_do_not_lose_another(shape):
    rng = np.random.default_rng(0)
    draws = {"x": rng.uniform(-0.5, 0.5, (4, 500)), "y": rng.normal(size=(4, 500))}
    assert_right(jb.evidence(shape("steps"), draws=draws))


@pytest.mark.parametrize("method", ["auto", "bridge"])
def test_a_mirror_image_that_no_search_reaches_is_flagged(shape, method):
    model = shape("mirrored").with_init({"x": 40.0})
    x, y = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 4, 500))
    with pytest.warns(jb.ReliabilityWarning, match="modes"):
        jb.evidence(model, draws={"x": 40 + x, "y": y}, method=method)


@pytest.mark.slow
def test_mass_that_underflows_is_flagged():
    def no_events():
        rate = numpyro.sample("rate", dist.Gamma(0.001, 0.001))
        numpyro.sample("y", dist.Poisson(rate), obs=np.zeros(3, int))

    # Half of this posterior lies below the smallest float.
    draws = np.random.default_rng(0).gamma(0.001, 1 / 3.001, 8000)
    model, draws = jb.Model.from_numpyro(no_events), {"rate": draws[draws > 1e-307]}
    with pytest.warns(jb.ReliabilityWarning, match="round to its bound"):
        jb.evidence(model, draws=draws, method="bridge")
    assert jb.pure.evidence(jax.random.key(0), model, draws=draws).status == jb.Status.OUT_OF_RANGE


@pytest.mark.slow
def test_mass_that_underflows_is_flagged_when_a_method_makes_its_own_draws():
    # With no gradient, no transition diverges to give the loss away.
    def gamma(params, shape):
        rate = float(params["rate"])
        return special.xlogy(shape - 1, rate) - rate - special.gammaln(shape) if rate else -np.inf

    model = jb.Model(
        gamma, {"rate": 1.0}, data=2.0, constraints={"rate": dist.constraints.positive}
    )
    assert_right(jb.evidence(model, method="bridge"))
    with pytest.warns(jb.ReliabilityWarning, match="round to its bound"):
        jb.evidence(model.with_data(0.001), method="bridge")


@pytest.mark.slow
def test_a_density_that_jax_cannot_trace_has_its_labels_counted():
    def two_orders(params):
        a, b = map(float, params["means"])
        first, second = (a - 10) ** 2 + (b - 30) ** 2, (a - 30) ** 2 + (b - 10) ** 2
        return np.logaddexp(-first / 2, -second / 2) - np.log(4 * np.pi)

    model = jb.Model(two_orders, {"means": np.array([10.0, 30.0])})
    assert not model.traceable
    assert_right(jb.evidence(model))


@pytest.mark.slow
def test_draws_from_a_curved_posterior_get_a_richer_proposal(shape):
    rng = np.random.default_rng(0)
    x = rng.normal(0, 10, (4, 500))
    draws = {"x": x, "y": rng.normal(0.1 * (x**2 - 100))}
    z = jb.evidence(shape("banana"), draws=draws)
    assert z.method in ("bridge_mixture", "bridge_flow")
    assert_right(z)


def test_the_mixture_bridge_weighs_modes_as_the_draws_do(shape):
    rng = np.random.default_rng(0)
    far = rng.random((4, 500)) < 0.2
    draws = {"x": rng.normal(np.where(far, 25, 1), np.where(far, 0.3, 1))}
    draws["y"] = rng.logistic(size=far.shape)
    assert_right(jb.evidence(shape("modes"), draws=draws, method="bridge_mixture"), most=0.005)


@pytest.mark.slow
def test_every_order_of_a_mixtures_labels_counts():
    y = np.array([-5.5, -4.8, 0.3, -0.2, 5.1, 6.0])

    def log_joint(params):
        terms = jax.nn.logsumexp(norm.logpdf(y[:, None], params["means"]), axis=1, b=1 / 3)
        return terms.sum() + norm.logpdf(params["means"], 0, 5).sum()

    def given_labels(labels):
        return stats.multivariate_normal(cov=np.eye(6) + 25 * np.equal.outer(labels, labels)).pdf(y)

    exact = np.log(np.mean(list(map(given_labels, itertools.product(range(3), repeat=6)))))
    z = jb.evidence(jb.Model(log_joint, {"means": np.zeros(3)}))
    assert "3 labels of 'means'" in z.notes[0]
    assert_right(z, exact)


@pytest.mark.long_run
@pytest.mark.slow
def test_the_neck_of_a_centred_hierarchy_is_not_lost():
    y, sd = np.array([[28.0, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])

    def schools():
        mu, tau = numpyro.sample("mu", dist.Normal(0, 5)), numpyro.sample("tau", dist.HalfCauchy(5))
        effects = numpyro.sample("effects", dist.Normal(mu, tau).expand([8]))
        numpyro.sample("y", dist.Normal(effects, sd), obs=y)

    def marginal(tau):
        likelihood = stats.multivariate_normal(cov=np.diag(sd**2 + tau**2) + 25).pdf(y)
        return likelihood * stats.halfcauchy.pdf(tau, 0, 5)

    exact = np.log(integrate.quad(marginal, 0, np.inf, epsabs=0)[0])
    model = jb.Model.from_numpyro(schools)
    # The calibration study finds a few seeds in a hundred flagged here, and rounding picks which.
    with warnings.catch_warnings(action="ignore", category=jb.ReliabilityWarning):
        results = [jb.evidence(model, seed=seed) for seed in range(4)]
    usable = [z for z in results if z.reliable]
    assert len(usable) >= 2
    for z in usable:
        assert_right(z, exact)
