import sys

import jax
import jax.numpy as jnp
import pytest

from jaxbayes.runner import config_reader, dependencies, fingerprints
from jaxbayes.runner.files import Files, Modules
from jaxbayes.runner.study import Study

CODE = """
import scipy.stats
import numpy as np
import helper
from other import shift
from library import deep

RULES = {}

def rule(fn):
    RULES[fn.__name__] = fn
    return fn

@rule
def first(y):
    return y[0]

def setup():
    global SCALE
    SCALE = 1.0

setup()

def simulate(key):
    return 0.0

def analyse(seed, y, *, a, b):
    mean = np.mean(RULES["first"](y)) * SCALE
    return {"x": helper.used(mean) + shift + deep() + scipy.stats.norm.cdf(a - b)}
"""
FILES = {
    "mean.py": CODE,
    "helper.py": "def used(x): return 2 * x\ndef unused(x): return 3 * x",
    "other.py": "shift = 1\nidle = 2",
    "lib/library.py": "def deep(): return 4",
    "mean.yaml": "study: mean.py\nreplications: 1\nmethods: {m: {options: {a: 1, b: 9}}}",
}


@pytest.fixture
def digest(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "lib")

    def digest(*edits):
        for name, text in FILES.items():
            for old, new in edits:
                text = text.replace(old, new)
            (tmp_path / name).write_text(text)
        config = config_reader.load(tmp_path / "mean.yaml")
        study = Study(config, Modules(Files.read(config, tmp_path)))
        function = study.methods["m"]
        return dependencies.combined(function, dependencies.of_function(study.modules, function))

    yield digest
    sys.modules.pop("library", None)


@pytest.mark.parametrize(
    "edit",
    [
        ("a: 1, b: 9", "a: 9, b: 1"),
        ("y[0]", "y[1]"),
        ("SCALE = 1.0", "SCALE = 3.0"),
        ("2 * x", "5 * x"),
        ("shift = 1", "shift = 2"),
        ("return 4", "return 5"),
        ("\nsetup()", "\nsetup()\nRULES['first'] = max"),
    ],
)
def test_an_edit_that_matters_is_seen(digest, edit):
    assert digest(edit) != digest()


def test_a_function_that_looks_up_names_depends_on_the_whole_file(digest):
    lookup = 'RULES["first"]', 'globals()["simulate"]'
    assert digest(lookup, ("return 0.0", "return 1.0")) != digest(lookup)


@pytest.mark.parametrize(
    "edit",
    [
        ("def simulate", "def mean(key, y): return y\ny = 3\ndef simulate"),
        ("import scipy.stats", "import scipy.stats, scipy.optimize"),
        ("def simulate", "with np.errstate(all='ignore'):\n    z = np.log(0)\ndef simulate"),
        ("return 0.0", "return 1.0"),
        ("3 * x", "7 * x"),
        ("idle = 2", "idle = 3"),
    ],
)
def test_an_edit_elsewhere_is_not(digest, edit):
    assert digest(edit) == digest()


def test_a_traced_program_is_known_to_the_last_digit_of_its_numbers():
    def of(limit):
        return fingerprints.of_program(jax.make_jaxpr(lambda p: jnp.minimum(p, limit))(0.5))

    assert of(1 - 1e-12) == of(1 - 1e-12) != of(1 - 1e-15)
