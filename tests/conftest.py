import os
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import jax
import pytest

from jaxbayes.data import load
from jaxbayes.methods.regression import probit_model

MEAN_STUDY = """
import jax
import jax.numpy as jnp

def simulate(key, *, n, effect):
    return effect + jax.random.normal(key, (n,))

def analyse(key, data):
    return {"mean": data.mean()}

def noisy(key, data, *, scale=1.0):
    return {"mean": data.mean() + scale * jax.random.normal(key), "ends": data[jnp.array([0, -1])]}
"""


@pytest.fixture
def compilations():
    """A list that gains an entry each time XLA compiles a program."""
    seen = []

    def listen(event, duration, **details):
        if event == "/jax/core/compile/backend_compile_duration":
            seen.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.fixture(scope="session")
def pima():
    """The two models of Table 14.1, and their exact log evidences."""
    table = load("pima_te")
    designs = [table[["glu", "bp"]], table[["glu", "bp", "ped"]]]
    small, large = (probit_model(X, table["type"]) for X in designs)
    return SimpleNamespace(small=small, large=large, log_z=(-200.2391741911, -201.3729625314))


@pytest.fixture
def python():
    """Run code in a fresh interpreter, and return what it printed."""

    def run(code, **environment):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def study(tmp_path):
    """Write a config and its study file, and return the config's path."""

    def write(config="replications: 200\ngrid: {n: [20], effect: [0.5]}", code=MEAN_STUDY):
        (tmp_path / "mean.py").write_text(textwrap.dedent(code))
        path = tmp_path / "mean.yaml"
        path.write_text("study: mean.py\n" + textwrap.dedent(config), encoding="utf-8")
        return path

    return write
