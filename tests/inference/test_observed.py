import pickle

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest

import jaxbayes as jb

Y, X, W = np.random.default_rng(0).normal(size=(3, 6))


def observing(sites, y=Y):
    def fn(y):
        mu = numpyro.sample("mu", dist.Normal())
        numpyro.factor("penalty", -(mu**2))
        for name, value in sites(y, mu).items():
            numpyro.sample(name, dist.Normal(mu), obs=value)

    return jb.Model.from_numpyro(fn, data={"y": y})


def plain(data, **options):
    return jb.Model(lambda params, data: 0.0, {"mu": 0.0}, data=data, **options).observed()


def test_the_record_ignores_names_types_shapes_splits_and_order(compilations):
    def masked():
        with numpyro.handlers.mask(mask=np.arange(8) < 6):
            numpyro.sample("y", dist.Normal(numpyro.sample("mu", dist.Normal())), obs=padded)

    padded = np.append(Y, [0, 0])
    models = [
        observing(lambda y, mu: {"y": y}),
        observing(lambda y, mu: {"other": y[:, None]}, Y.astype(np.float32)),
        observing(lambda y, mu: {"late": y[2:], "early": y[:2][::-1]}),
        observing(lambda y, mu: {"closed over": Y}, X),
        jb.Model.from_numpyro(masked),
    ]
    compilations.clear()
    records = [model.observed() for model in models]
    assert not compilations
    assert {*records, pickle.loads(pickle.dumps(records[0]))} == {plain({"z": Y}, observed="z")}


def test_other_values_differ_and_latent_ones_are_unknown():
    model = observing(lambda y, mu: {"y": y})
    for y in (Y[:-1], Y + 1e-3, np.append(Y, 0)):
        assert model.observed().differs(model.with_data({"y": y}).observed())
    logged = observing(lambda y, mu: {"y": jnp.log(y)}, np.exp(Y))
    assert logged.observed() == model.observed()
    assert observing(lambda y, mu: {"y": y - mu}).observed() is None
    assert observing(lambda y, mu: {}).observed() is None


@pytest.mark.parametrize(
    ("first", "second", "differs"),
    [
        ({"y": Y, "x": X}, {"y": Y, "x": W}, False),
        ({"y": Y, "x": X}, {"height": Y}, False),
        (np.column_stack([Y, X]), np.column_stack([Y, X, W]), False),
        ({"a": Y[:2], "b": Y[2:]}, {"all": Y}, False),
        ({"y": Y, "x": X}, {"y": W, "x": X}, True),
        ({"a": Y}, {"b": X}, True),
    ],
)
def test_a_plain_density_is_flagged_only_on_clear_grounds(first, second, differs):
    assert plain(first).differs(plain(second)) == plain(second).differs(plain(first)) == differs


def test_a_response_outside_the_data_raises_no_alarm():
    def log_density(params, data):
        return -jnp.sum((Y - params["b"] * data["x"]) ** 2)

    first, second = (jb.Model(log_density, {"b": 0.0}, data={"x": x}).observed() for x in (X, W))
    assert not first.differs(second)
    assert not first.differs(plain({"y": Y}, observed="y"))
    assert plain({"y": X}).differs(plain({"y": Y}, observed="y"))
    with pytest.raises(jb.InputError, match="Unknown key of data in observed 'z'"):
        plain({"y": Y}, observed="z")
