"""Stepping stones and thermodynamic integration, on a fixed ladder of power posteriors."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxbayes.inference.estimators import reference, runs
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options
from jaxbayes.inference.estimators.tempering import Tempered, temper
from jaxbayes.inference.model import Model
from jaxbayes.inference.status import Status, inherit

_NUM_STAGES = 50


def stepping_stone(path: Tempered) -> Estimate:
    """The product of the ratios of neighbouring normalising constants (*Frontiers* 12.3.14)."""
    return path.product


@jax.jit
def thermodynamic(path: Tempered) -> Estimate:
    """The trapezoid rule (*Frontiers* 12.3.12), with a correction that the book does not make.

    The stepping stones have no discretisation error, and on the same draws share nearly all of
    the Monte Carlo error. The gap between the two therefore measures what the correction
    leaves, and joins the standard error.
    """
    gap = jnp.abs(path.integral.log_z - path.product.log_z)
    estimate = path.integral._replace(
        se=jnp.hypot(path.integral.se, gap), bias=jnp.hypot(path.integral.bias, gap)
    )
    fine = gap <= path.product.se
    return estimate.requiring(inherit(path.product.status), (fine, Status.COARSE_PATH))


def _run(
    rule_fn: Callable[[Tempered], Estimate], key: Array, model: Model, options: Options, _: None
) -> Estimate:
    split, checks = reference.choose(model, options.proposal, widen=False)
    size, num_stages = runs.run_size(model, options), options.num_stages or _NUM_STAGES
    return rule_fn(temper(key, split, size, num_stages, adaptive=False)).requiring(*checks)


_READS = ("num_draws", "num_stages", "proposal")

ESTIMATORS = {
    "stepping_stone": Estimator(partial(_run, stepping_stone), _READS, reference.check),
    "thermodynamic": Estimator(partial(_run, thermodynamic), _READS, reference.check),
}
