import math
import os

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from numpyro.distributions import constraints
from scipy import stats

import jaxbayes as jb
from jaxbayes.inference import host


def coin(params, data):
    assert isinstance(data["y"], np.ndarray)
    heads, count = int(data["y"].sum()), len(data["y"])
    p = params["p"]
    return (
        math.log(math.comb(count, heads)) + heads * math.log(p) + (count - heads) * math.log1p(-p)
    )


def coin_model(y):
    return jb.Model(coin, {"p": 0.5}, data={"y": y}, constraints={"p": constraints.unit_interval})


@pytest.mark.parametrize("method", ["bridge", "gelfand_dey"])
def test_the_evidence_of_a_plain_python_density(method):
    model = coin_model([1, 0, 0, 1, 1, 1, 1, 0, 1])
    draws = {"p": np.random.default_rng(0).beta(7, 4, (2, 1000))}
    z = jb.evidence(model, draws=draws, method=method)
    assert not model.traceable
    assert z.reliable
    assert abs(z.log_z + np.log(10)) < 4 * z.se < 0.1


def test_nested_batches_of_data_and_positions():
    model, ys, us = coin_model([0, 0, 0]), np.tril(np.ones((3, 3), int)), np.array([[-1.0], [2.0]])
    values = jax.jit(jax.vmap(lambda y: jax.vmap(model.with_data({"y": y}).log_density)(us)))(ys)
    p = stats.logistic.cdf(us.T)
    assert_allclose(values, stats.binom.logpmf([[1], [2], [3]], 3, p) + np.log(p * (1 - p)))
    assert model.posterior.density.code == coin_model([1, 1, 0]).posterior.density.code


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs to choose its cores")
@pytest.mark.optimised
def test_a_large_batch_does_not_hang_on_one_core(python):
    output = python("""
        import faulthandler, os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        faulthandler.dump_traceback_later(120, exit=True)
        import jax, jaxbayes, numpy as np
        from jaxbayes.inference import host

        each = jax.vmap(lambda x: host.call(float, (x,), (), ""))
        total = jax.jit(lambda x: each(2 * x).sum())
        print(sum(float(total(np.ones(20_000))) for _ in range(3)))
    """)
    assert float(output) == 120_000


def test_a_gradient_method_says_why_it_cannot_run():
    model = jb.Model(lambda params: stats.norm.logpdf(params["x"]), {"x": 0.0})
    with pytest.raises(jb.InputError, match=r"untraceable.*TracerArrayConversionError"):
        jb.sample(model, method="nuts")


@pytest.mark.parametrize(
    ("fn", "message"),
    [
        (lambda params: math.exp(params["x"][0]) + params["mu"], "KeyError: 'mu'"),
        (lambda params: np.dot(params["x"], np.ones(3)), r"not aligned.*init\['x'\] \(2,\)"),
        (lambda params: stats.norm.logpdf(params["x"]), r"scalar, not shape \(2,\)"),
        (lambda params: str(np.asarray(params["x"])), "must return a scalar"),
    ],
)
def test_a_real_mistake_shows_at_construction(fn, message):
    with pytest.raises(jb.InputError, match=message):
        jb.Model(fn, {"x": [0.0, 0.0]})


def test_a_later_exception_names_its_point_and_arithmetic_gives_nan():
    def fragile(params):
        if params["x"] > 5:
            raise RuntimeError("solver gave up")
        return math.log(params["x"])

    evaluate = jax.jit(jax.vmap(jb.Model(fragile, {"x": 1.0}).log_density))
    assert_allclose(evaluate(np.array([[1.0], [-1.0]])), [0, np.nan])
    with pytest.raises(jb.InputError, match=r"'x': '6.*solver gave up"), host.clear_failures():
        np.asarray(evaluate(np.array([[1.0], [6.0]])))
