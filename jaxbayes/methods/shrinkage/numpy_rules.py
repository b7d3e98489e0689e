"""Rules that JAX cannot trace, called from Python on one vector at a time.

They stay outside compiled code, because a callback from it can deadlock XLA's thread pool.
"""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxbayes.core.errors import InputError, first_line
from jaxbayes.methods.shrinkage import problems, risk_formulas, rules
from jaxbayes.methods.shrinkage.problems import Problem
from jaxbayes.methods.shrinkage.risk_formulas import RiskArrays

_block_noise = jax.jit(risk_formulas.block_noise, static_argnums=(1, 2))
_summarised = jax.jit(risk_formulas.summarised, static_argnums=2)


def estimates(rule: Callable[..., Any], given: Problem, x: np.ndarray, ratios: Any = 1.0) -> Any:
    """The estimate for each row. A rule that takes a variance gets its ratio times the true one."""
    columns: list[Any] = [np.array(x)]
    if rules.takes_two(rule):
        columns.append(np.multiply.outer(np.broadcast_to(ratios, len(x)), given.covariance))
    try:
        with np.errstate(all="ignore"):
            found = np.array([rule(*row) for row in zip(*columns, strict=True)], float)
    except Exception as error:
        message = f"The rule fails on an x of shape {x.shape[1:]}: {first_line(error)}"
        raise InputError(message) from error
    problems.check_estimate(found[0], x.shape[1])
    return found


def simulated(
    key: Any, rule: Callable[..., Any], thetas: np.ndarray, given: Problem, num_draws: int
) -> RiskArrays:
    """`risk_formulas.simulated` on the same noise."""
    p, loss = thetas.shape[1], given.loss
    num_blocks, width = risk_formulas.block_shape(p, num_draws)

    def losses(theta: np.ndarray, noise: np.ndarray, ratios: np.ndarray) -> np.ndarray:
        errors = estimates(rule, given, theta + noise, ratios) - theta
        return np.sum(errors * (errors @ loss if loss.ndim == 2 else errors * loss), axis=1)

    found, controls = [], []
    for each in jax.random.split(key, num_blocks):
        drawn = _block_noise(each, width, p, given.covariance, loss, given.df)
        noise, ratios, control = jax.device_get(drawn)
        pairs = [losses(theta, noise, ratios) + losses(theta, -noise, ratios) for theta in thetas]
        with np.errstate(invalid="ignore"):
            found.append(risk_formulas.block_moments(np.array(pairs) / 2 - control, np))
        controls.append(control.mean())
    probes = np.asarray(risk_formulas.pole_probes(np.zeros((1, p)), given.covariance))
    result = _summarised(np.array(found), np.array(controls), width)
    return risk_formulas.marked_for_poles(result, estimates(rule, given, probes) - probes, p)
