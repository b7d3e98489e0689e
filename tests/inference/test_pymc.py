import math
import os

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import jaxbayes as jb

pm = pytest.importorskip("pymc")
ordered = pm.distributions.transforms.ordered

Y = np.array([0.3, -1.2, 2.0])
COUNTS = np.array([3, 0, 5])


def build(define):
    with pm.Model() as model:
        define()
    return jb.Model.from_pymc(model)


def log_mass(model, half_width, count):
    """The log integral of the density, by the trapezoid rule in coordinates u = sinh(t)."""
    axis = np.linspace(-half_width, half_width, count)
    grid = np.stack(np.meshgrid(*[axis] * model.dimension), -1).reshape(-1, model.dimension)
    values = jax.jit(jax.vmap(model.log_density))(np.sinh(grid))
    weights = np.log(np.cosh(grid) * (axis[1] - axis[0])).sum(axis=1)
    return special.logsumexp(np.nan_to_num(values, nan=-np.inf, neginf=-np.inf) + weights)


def dirichlet():
    pm.Multinomial("y", 8, pm.Dirichlet("p", np.array([1.0, 2.0, 3.0])), observed=COUNTS)


def ordered_pair():
    pm.Normal("x", 0, 2, shape=2, transform=ordered)


def ordered_scales():
    pm.Gamma("x", 3, 2, shape=2, transform=ordered, initval=[1, 2])


def zero_sum():
    pm.Normal("y", pm.ZeroSumNormal("x", sigma=2, shape=3), 1, observed=Y)


def bounded_by_another():
    top = pm.Gamma("top", 3, 1)
    pm.Normal("y", pm.Uniform("x", 0, top), 1, observed=0.5)


def bounded_exact():
    def integrand(top):
        return stats.gamma.pdf(top, 3) * (stats.norm.cdf(top - 0.5) - stats.norm.cdf(-0.5)) / top

    return np.log(integrate.quad(integrand, 0, np.inf)[0])


def covariance():
    sd = pm.LogNormal.dist(0, 0.5, shape=2)
    pm.LKJCholeskyCov("chol", n=2, eta=3, sd_dist=sd, compute_corr=False)


def correlation():
    pm.LKJCorr("r", n=2, eta=3)


CLOSED_FORMS = {
    dirichlet: stats.dirichlet_multinomial.logpmf(COUNTS, [1, 2, 3], 8),
    ordered_pair: 0.0,
    ordered_scales: 0.0,
    zero_sum: stats.multivariate_normal(cov=5 * np.eye(3) - 4 / 3).logpdf(Y),
    bounded_by_another: bounded_exact(),
    covariance: 0.0,
    correlation: 0.0,
    lambda: pm.VonMises("angle", 1.0, 2.0): 0.0,
}


@pytest.mark.parametrize("define", CLOSED_FORMS, ids=lambda define: define.__name__)
def test_the_density_integrates_to_the_closed_form(define):
    model = build(define)
    assert not model.improper
    assert_allclose(
        log_mass(model, 3.7, 101 if model.dimension < 3 else 61), CLOSED_FORMS[define], atol=1e-5
    )
    position = np.linspace(-0.5, 0.7, model.dimension)
    round_trip = jax.jit(lambda position: model.unconstrain(model.constrain(position)))
    assert_allclose(round_trip(position), position, atol=1e-12)


@pytest.fixture(scope="module")
def mean_model():
    with pm.Model(coords={"row": range(3)}) as original:
        y = pm.Data("values", Y, dims="row")
        mu = pm.Normal("mu")
        pm.Normal("y", pm.Deterministic("twice", 2 * mu), 10, observed=y, dims="row")
        pm.Potential("tilt", 0.5 * mu)
        model = jb.Model.from_pymc(original)
        y.set_value(Y + 100)
    return model


def test_data_potentials_and_small_constants_keep_full_precision(mean_model):
    exact = stats.norm.logpdf(0.4) + stats.norm.logpdf(Y, 0.8, 10).sum() + 0.2
    assert_allclose(mean_model.log_density([0.4]), exact, rtol=1e-14)
    assert mean_model.posterior.constrain.bind()(np.array([0.4]))[1] == {"twice": 0.8}
    plain = jb.Model(lambda params, data: 0.0, {"x": 0.0}, data={"y": Y}, observed="y")
    assert mean_model.observed() == plain.observed()
    assert "device_count=100" not in os.environ.get("XLA_FLAGS", "")


def test_the_pointwise_terms_leave_out_potentials(mean_model):
    site, factor = mean_model.source.pointwise({"mu": np.array(0.4)}, None)
    assert_allclose(site.values, stats.norm.logpdf(Y, 0.8, 10))
    assert (site.is_factor, factor.is_factor) == (False, True)


def test_an_invalid_parameter_has_zero_density():
    model = build(lambda: pm.Poisson("y", pm.Normal("rate"), observed=0))
    assert jax.jit(model.log_density)(np.array([-1.0])) == -math.inf


def test_priors_without_a_known_mass_are_named():
    def define():
        pm.Normal("fine", pm.Flat("flat"), pm.HalfFlat("half"))
        pm.Normal("unequal", [-1, 1], shape=2, transform=ordered)
        pm.Normal("cut", transform=pm.distributions.transforms.log, initval=1.0)

    model = build(define)
    assert model.improper == ("flat", "half", "unequal", "cut")
    assert "'unequal' is ordered" in model.prior_problem
    with pytest.raises(jb.InputError, match="'flat'"):
        jb.evidence(model)
    with pytest.raises(jb.InputError, match=r"^vague: .*'flat'"):
        jb.compare({"vague": model, "other": model})


@pytest.mark.parametrize(
    ("define", "message"),
    [(lambda: pm.Poisson("k", 1.0), "'k' is discrete"), (lambda: None, "no free variable")],
)
def test_bad_input_is_named(define, message):
    with pytest.raises(jb.InputError, match=message):
        build(define)
    with pytest.raises(jb.InputError, match=r"needs a pymc\.Model"):
        jb.Model.from_pymc(define)
