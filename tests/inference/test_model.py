import time
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pytest
from jax.experimental.ode import odeint
from numpy.testing import assert_allclose
from numpyro.distributions import constraints
from scipy import stats

import jaxbayes as jb
from jaxbayes.kernels import glm

Y = np.array([0.3, -1.2, 2.0])


def normal_mean(params, data):
    return dist.Normal(params["mu"]).log_prob(data["y"]).sum() + dist.Normal().log_prob(
        params["mu"]
    )


def numpyro_mean(y, sd=1.0):
    numpyro.sample("y", dist.Normal(numpyro.sample("mu", dist.Normal()), sd), obs=y)


def exact(mu, y, sd=1.0):
    return stats.norm.logpdf(y, mu, sd).sum() + stats.norm.logpdf(mu)


def lower_triangle(offset):
    return lambda matrix: matrix[np.tril_indices(3, offset)]


# A constraint, a point inside it, and the coordinates that densities on it refer to.
CONSTRAINTS = {
    "positive": (constraints.positive, [0.5, 2.0], jnp.ravel),
    "interval": (constraints.interval(-1.0, np.array([2.0, 5.0])), [0.5, 2.0], jnp.ravel),
    "less_than": (constraints.less_than(3.0), 1.0, jnp.ravel),
    "simplex": (
        constraints.simplex,
        [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]],
        lambda x: x[:, :2].ravel(),
    ),
    "ordered": (constraints.ordered_vector, [-1.0, 0.5, 0.7], jnp.ravel),
    "positive_ordered": (constraints.positive_ordered_vector, [0.1, 0.5], jnp.ravel),
    "correlation": (constraints.corr_matrix, 0.7 * np.eye(3) + 0.3, lower_triangle(-1)),
    "corr_cholesky": (
        constraints.corr_cholesky,
        np.linalg.cholesky(0.7 * np.eye(3) + 0.3),
        lower_triangle(-1),
    ),
    "covariance": (constraints.positive_definite, np.eye(3) + 0.5, lower_triangle(0)),
    "cholesky": (constraints.lower_cholesky, np.tril(np.eye(3) + 0.5), lower_triangle(0)),
}


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_the_jacobian_of_each_constraint_matches_autodiff(name):
    constraint, value, coordinates = CONSTRAINTS[name]
    model = jb.Model(lambda params: 0.0, {"x": value}, constraints={"x": constraint})
    position = model.unconstrain({"x": value})
    assert_allclose(jax.jit(model.constrain)(position)["x"], value, atol=1e-12)
    jacobian = jax.jit(jax.jacfwd(lambda u: coordinates(model.constrain(u)["x"])))(position)
    assert_allclose(
        jax.jit(model.log_density)(position), np.linalg.slogdet(jacobian)[1], atol=1e-12
    )


def test_both_kinds_of_model_keep_every_constant():
    plain = jb.Model(normal_mean, {"mu": 0}, data={"y": Y})
    assert_allclose(plain.log_density([0.4]), exact(0.4, Y))
    for model in (
        jb.Model.from_numpyro(numpyro_mean, Y, 2.0),
        jb.Model.from_numpyro(numpyro_mean, data={"y": Y}, sd=2.0),
    ):
        assert_allclose(model.log_density([0.4]), exact(0.4, Y, 2.0))


@pytest.mark.parametrize(
    "data",
    [{"y": [1, 2, 4]}, {"y": pd.Series([1, 2, 4])}, pd.DataFrame({"y": np.float32([1, 2, 4])})],
)
def test_lists_tables_and_narrow_types_are_widened(data):
    model = jb.Model(normal_mean, {"mu": np.float32(0)}, data=data)
    assert_allclose(model.log_density([0.4]), exact(0.4, [1, 2, 4]), rtol=1e-14)


def test_with_data_works_under_vmap_and_for_other_shapes():
    model = jb.Model.from_numpyro(numpyro_mean, data={"y": Y})
    for ys in (np.arange(6.0).reshape(2, 3), np.arange(10.0).reshape(2, 5)):
        values = jax.jit(jax.vmap(lambda y: model.with_data({"y": y}).log_density([0.4])))(ys)
        assert_allclose(values, [exact(0.4, y) for y in ys])


def test_a_model_is_a_pytree():
    model = jb.Model(normal_mean, {"mu": 0}, data={"y": Y})
    assert_allclose(jax.jit(lambda model: model.log_density([0.4]))(model), exact(0.4, Y))


def test_new_data_never_recompile(compilations):
    def build(y):
        return jb.Model.from_numpyro(numpyro_mean, y)

    jb.evidence(build(Y))
    compilations.clear()
    z = jb.evidence(build(Y + 1), seed=5)
    assert not compilations
    assert_allclose(z.log_z, stats.multivariate_normal(cov=np.eye(3) + 1).logpdf(Y + 1))


def test_a_rebuilt_kernel_model_is_the_same_program():
    def build(seed):
        X = np.random.default_rng(seed).normal(size=(9000, 2))
        return jb.Model(lambda p: glm.probit_log_likelihood(p["b"], X, X[:, 0] > 0), {"b": [0, 0]})

    assert build(0).posterior.density.code == build(1).posterior.density.code


def test_a_changed_global_never_meets_a_stale_compilation():
    settings = {"sd": 1.0, "y": Y.copy()}

    def log_density(params):
        inner = jax.jit(lambda mu: dist.Normal(mu, settings["sd"]).log_prob(settings["y"]).sum())
        return inner(params["mu"]) + dist.Normal().log_prob(params["mu"])

    evaluate = jax.jit(lambda density: density.bind()(jnp.array([0.4])))
    for sd, y in [(1.0, Y), (2.0, Y), (2.0, 3 * Y)]:
        settings.update(sd=sd, y=y)
        model = jb.Model(log_density, {"mu": 0.0})
        assert_allclose(evaluate(model.posterior.density), exact(0.4, y, sd))


def test_writing_to_the_original_array_does_not_change_a_model():
    y = Y.copy()
    models = [
        jb.Model.from_numpyro(numpyro_mean, y),
        jb.Model(normal_mean, {"mu": 0}, data={"y": y}),
    ]
    y[:] = 99
    for model in models:
        assert_allclose(model.log_density([0.4]), exact(0.4, Y))


def test_work_on_the_data_alone_is_done_outside_the_loops():
    def counts(y):
        numpyro.sample("y", dist.Poisson(jnp.exp(numpyro.sample("a", dist.Normal()))), obs=y)

    code = jb.Model.from_numpyro(counts, data={"y": [1, 5]}).posterior.density.code
    assert "lgamma" in str(code.setup)
    assert "lgamma" not in str(code.body)


def test_with_init_moves_the_start():
    model = jb.Model.from_numpyro(lambda: numpyro.sample("s", dist.Exponential()))
    assert_allclose(model.with_init({"s": 5.0}).posterior.start, [np.log(5)])
    with pytest.raises(jb.InputError, match="'s' must lie strictly inside"):
        model.with_init({"s": -1.0})


@pytest.mark.parametrize("scales", [(1.0, 100.0), (np.ones(1), np.full(1, 100.0))])
def test_tracing_again_refuses_a_changed_loop_variable(scales):
    models = []
    for scale in scales:
        models.append(jb.Model.from_numpyro(lambda y: numpyro_mean(y, scale), data={"y": Y}))  # noqa: B023
    longer = {"y": np.ones(5)}
    assert_allclose(models[1].with_data(longer).log_density([0.4]), exact(0.4, np.ones(5), 100))
    with pytest.raises(jb.InputError, match="has changed since"):
        models[0].with_data(longer)
    with pytest.raises(jb.InputError, match="has changed since"):
        jb.evidence(models[0], method="prior")


def test_group_codes_that_start_at_one_are_refused():
    def groups(group):
        means = numpyro.sample("means", dist.Normal().expand([3]))
        numpyro.sample("y", dist.Normal(means[group]), obs=Y)

    codes = np.arange(3)
    model = jb.Model.from_numpyro(groups, data={"group": codes})
    assert_allclose(jb.evidence(model).log_z, stats.norm.logpdf(Y, 0, np.sqrt(2)).sum())
    for bad in (jb.Model.from_numpyro(groups, codes + 1), model.with_data({"group": codes + 1})):
        with pytest.raises(jb.InputError, match="Indices start at 0"):
            jb.evidence(bad)
    with pytest.raises(jb.InputError, match=r"data set 1.*Indices start at 0"):
        jb.sample_many(model, {"group": np.stack([codes, codes + 1])})


@pytest.mark.slow
def test_a_density_with_no_second_derivative_goes_straight_to_nuts():
    def censored():
        shape = numpyro.sample("shape", dist.LogNormal())
        numpyro.factor("below", jnp.log(dist.Gamma(shape).cdf(2.0)))

    z = jb.evidence(jb.Model.from_numpyro(censored))
    expected = stats.lognorm(1).expect(lambda shape: stats.gamma.cdf(2, shape))
    assert z.method == "bridge"
    assert abs(z.log_z - np.log(expected)) < 4 * z.se < 0.02


def test_a_density_with_no_gradient_is_refused_by_the_gradient_samplers():
    def log_density(params):
        return -jax.lax.while_loop(lambda x: x > 1, lambda x: x / 2, params["x"] ** 2)

    with pytest.raises(jb.InputError, match="cannot differentiate"):
        jb.sample(jb.Model(log_density, {"x": 0.0}))


def test_a_model_may_solve_a_differential_equation():
    def log_density(params):
        return odeint(lambda x, t, rate: -rate * x, 1.0, jnp.arange(2.0), params["rate"])[1]

    model = jb.Model(log_density, {"rate": 0.0})
    assert_allclose(jax.grad(model.log_density)(np.ones(1)), -np.exp(-1), rtol=1e-5)


def test_numpyro_priors_without_a_mass_of_one_are_named():
    class PositiveNormal(dist.Normal):
        support = constraints.positive

    def priors():
        numpyro.sample("half", dist.HalfNormal())
        numpyro.sample("truncated", dist.TruncatedNormal(low=0.0).expand([2]).to_event(1))
        numpyro.sample("folded", dist.FoldedDistribution(dist.Normal()))
        numpyro.sample("flat", dist.ImproperUniform(constraints.ordered_vector, (), (2,)))
        numpyro.sample("narrowed", PositiveNormal())
        with numpyro.handlers.scale(scale=0.5):
            numpyro.sample("scaled", dist.Normal())

    model = jb.Model.from_numpyro(priors)
    assert model.improper == ("flat", "narrowed", "scaled")
    assert "'scaled' is scaled by handlers.scale" in model.prior_problem


def regression(X, y):
    beta = numpyro.sample("beta", dist.Normal().expand([X.shape[1]]))
    numpyro.sample("y", dist.Normal(X @ beta), obs=y)


def plated(x, y, **options):
    slope = numpyro.sample("slope", dist.Normal())
    with numpyro.plate("rows", len(y)):
        numpyro.sample("y", dist.Normal(slope * x), obs=y, **options)


def plain(init, constraints=None, fn=lambda params: 0.0):
    return lambda: jb.Model(fn, init, constraints=constraints)


def from_numpyro(*args, **kwargs):
    return lambda: jb.Model.from_numpyro(*args, **kwargs)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (from_numpyro(numpyro_mean, data={"y": [1, np.nan]}), r"data\['y'\] contains NaN at .*1"),
        (from_numpyro(numpyro_mean, y=np.array([np.nan])), "y contains NaN"),
        (from_numpyro(numpyro_mean, data={"y": [1, None]}), r"data\['y'\] contains NaN"),
        (from_numpyro(numpyro_mean, data={"y": ["a"]}), "must hold numbers"),
        (from_numpyro(numpyro_mean, data={"z": Y}), r"data\['z'\]"),
        (from_numpyro(regression, np.ones((4, 2)), Y), r"'y' observes shape \(3,\).*\(4,\)"),
        (from_numpyro(regression, np.ones((3, 2)), Y[:, None]), r"observes shape \(3, 1\)"),
        (from_numpyro(lambda: numpyro.sample("k", dist.Poisson(1.0))), "'k' is discrete"),
        (from_numpyro(plated, Y[:, None], Y), r"observes shape \(3,\).*\(3, 3\)"),
        (from_numpyro(plated, Y, Y, obs_mask=Y > 0), "handlers.mask"),
        (from_numpyro(plated, Y, y=[1.0, 2.0, 3.0]), "y \\(a list"),
        (from_numpyro(lambda: None), "no unobserved"),
        (plain({"s": -1.0}, {"s": constraints.positive}), r"init\['s'\] breaks"),
        (plain({"s": 1.0}, {"ss": constraints.positive}), "Did you mean 's'"),
        (plain({"s": 1.0}, {"s": "positive"}), "continuous constraint"),
        (plain({"s": [0.0, 1.0]}, {"s": constraints.ordered_vector, "t": 1}), "Unknown parameter"),
        (plain({"s": 0.0}, {"s": constraints.nonnegative}), "boundary"),
        (plain([1.0]), "init must be a dict"),
        (plain({"x": [0, 0]}, fn=lambda params: params["x"]), r"scalar, not shape \(2,\)"),
        (plain({"x": [0, 0]}, fn=lambda params: params["x"] @ Y), r"init\['x'\] \(2,\)"),
        (plain({"x": 0}, fn=lambda params: params["mu"]), "KeyError: 'mu'"),
        (from_numpyro(lambda: np.exp(numpyro.sample("x", dist.Normal()))), "Use jax.numpy"),
        (plain({"x": 0}, fn=lambda p: p["x"] * jnp.log(jnp.int32(3))), "float32"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(jb.InputError, match=message):
        build()


def test_a_density_that_is_not_finite_at_the_start_is_refused():
    with pytest.raises(jb.InputError, match=r"not finite at the start \(it is nan\)"):
        jb.sample(jb.Model(lambda params: jnp.log(params["x"]), {"x": -1.0}))

    def coin(y):
        numpyro.sample("flips", dist.Bernoulli(numpyro.sample("p", dist.Beta(1, 1))), obs=y)

    with pytest.raises(jb.InputError, match="The site 'flips' is the cause"):
        jb.evidence(jb.Model.from_numpyro(coin, data={"y": [0, 2]}))


@pytest.mark.parametrize("name", ["sample", "evidence"])
def test_an_outer_function_under_jit_names_its_pure_twin(name):
    model = jb.Model(normal_mean, {"mu": 0}, data={"y": Y})
    with pytest.raises(jb.InputError, match=f"jb.pure.{name}"):
        jax.vmap(lambda y: getattr(jb, name)(model.with_data({"y": y})))(np.ones((2, 3)))
    with pytest.raises(jb.InputError, match=f"jb.pure.{name}"):
        jax.jit(lambda: getattr(jb, name)(model))()


def test_numpyro_models_built_on_several_threads_keep_their_own_sites():
    def build(name):
        def model():
            numpyro.sample(f"{name}_first", dist.Normal())
            time.sleep(0.02)
            numpyro.sample(f"{name}_second", dist.Normal())

        return list(jb.Model.from_numpyro(model).shapes)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(build, "ab")) == [["a_first", "a_second"], ["b_first", "b_second"]]
