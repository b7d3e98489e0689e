import runpy
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from scipy import integrate, stats

from jaxbayes.methods.mixtures.families import Mixture

STUDY = Path(__file__).parents[2] / "experiments/mixture_selection.py"


def test_the_closed_form_errors_match_quadrature():
    weights, means, sds = np.array([[0.6, 0.4, 0], [-0.2, 3, 0], [0.8, 0.3, 1]])
    mixtures = Mixture(weights[None], means[None, :, None], sds[None, :, None, None])
    fits = SimpleNamespace(mixtures=jax.device_put(mixtures))
    truth = {"weight": np.array([0.75, 0.25]), "mean": np.array([0, 2.0]), "sd": np.array([1, 2.0])}
    judged = runpy.run_path(str(STUDY))["judged"]
    found = jax.jit(lambda: judged(np.zeros(1), fits, truth))
    x = np.linspace(-15, 20, 20_001)
    true = stats.norm.pdf(x[:, None], truth["mean"], truth["sd"]) @ truth["weight"]
    squares = 1000 * (stats.norm.pdf(x[:, None], means, sds) @ weights - true) ** 2
    assert found()["plain_mise"] == pytest.approx(integrate.simpson(squares, x=x))
    assert found()["weighted_mise"] == pytest.approx(integrate.simpson(squares * true, x=x))
