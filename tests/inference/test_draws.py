import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from numpyro.distributions import constraints

import jaxbayes as jb
from jaxbayes.inference.estimators.draws import as_positions, by_chain, check_interior, verdict

MODEL = jb.Model(
    lambda params: 0.0,
    {"p": [0.2, 0.3, 0.5], "cov": np.eye(2)},
    constraints={"p": constraints.simplex, "cov": constraints.positive_definite},
)


def make_draws():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(2, 20, 2, 5))
    return {"p": rng.dirichlet([1, 1, 1], (2, 20)), "cov": roots @ roots.swapaxes(-1, -2)}


def test_labelled_draws_are_read_in_any_order_of_dimensions():
    xarray = pytest.importorskip("xarray")
    draws = make_draws()
    dims = {"p": ("chain", "draw", "k"), "cov": ("chain", "draw", "i", "j")}
    dataset = xarray.Dataset({name: (dims[name], draws[name]) for name in draws})
    dataset = dataset.transpose("k", "draw", "i", "chain", "j")
    diverged = xarray.Dataset({"diverging": (("chain", "draw"), np.eye(2, 20, dtype=bool))})
    groups = {"posterior": dataset, "sample_stats": diverged}
    whole = xarray.DataTree.from_dict(groups)
    for given in [dataset, dict(dataset), whole, whole["posterior"]]:
        assert_allclose(as_positions(MODEL, given), as_positions(MODEL, draws))
    assert verdict(whole) is jb.Status.DIVERGENCES
    assert verdict(dataset) is verdict(draws) is jb.Status.OK


def test_a_numpyro_mcmc_gives_its_draws_and_its_divergences():
    def scale():
        numpyro.sample("s", dist.Exponential())

    model = jb.Model.from_numpyro(scale)
    kernel = numpyro.infer.HMC(scale, step_size=100.0, num_steps=1, trajectory_length=None)
    mcmc = numpyro.infer.MCMC(kernel, num_warmup=0, num_samples=20, progress_bar=False)
    with pytest.raises(jb.InputError, match="no draws yet"):
        as_positions(model, mcmc)
    mcmc.run(jax.random.key(0))
    samples = mcmc.get_samples()
    for given in (mcmc, pd.DataFrame(samples)):
        assert_allclose(as_positions(model, given)[0, :, 0], np.log(samples["s"]))
    assert verdict(mcmc) is jb.Status.DIVERGENCES


def test_swapped_axes_are_refused_and_many_short_chains_are_not():
    model = jb.Model(lambda params: 0.0, {"x": 0.0})
    walks = np.random.default_rng(0).normal(size=(200, 10))
    assert by_chain(model, {"x": walks.cumsum(axis=1)})["x"].shape == (200, 10)
    with pytest.raises(jb.InputError, match="swapaxes"):
        by_chain(model, {"x": walks.cumsum(axis=0)})


def test_float32_draws_keep_a_tiny_element_of_a_simplex():
    draws = make_draws()
    draws["p"][0, 0] = [0.3, 0.7 - 1e-12, 1e-12]
    narrow = {name: value.astype(np.float32) for name, value in draws.items()}
    assert_allclose(as_positions(MODEL, narrow), as_positions(MODEL, draws), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("p", [0.2, 0.3, 0.4]),
        ("p", [0.5, 0.5, 0.0]),
        ("p", [0.6, 0.6, -0.2]),
        ("cov", [[1.0, 0.5], [0.1, 1.0]]),
        ("cov", [[1.0, 2.0], [2.0, 1.0]]),
    ],
)
def test_a_draw_off_its_constraint_is_named(name, value):
    draws = make_draws()
    draws[name][1, 7] = value
    with pytest.raises(jb.InputError, match=rf"draws\['{name}'\].*chain 1, draw 7"):
        check_interior(MODEL, as_positions(MODEL, draws))
