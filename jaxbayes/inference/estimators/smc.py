"""Sequential Monte Carlo with adaptive temperatures."""

from jax import Array

from jaxbayes.inference.estimators import reference, runs
from jaxbayes.inference.estimators.base import Estimate, Estimator, Options
from jaxbayes.inference.estimators.tempering import temper
from jaxbayes.inference.model import Model

_MAX_STAGES = 500


def _run(key: Array, model: Model, options: Options, _: None) -> Estimate:
    split, checks = reference.choose(model, options.proposal, widen=True)
    size, limit = runs.run_size(model, options), options.num_stages or _MAX_STAGES
    return temper(key, split, size, limit, adaptive=True).product.requiring(*checks)


ESTIMATORS = {"smc": Estimator(_run, ("num_draws", "num_stages", "proposal"), reference.check)}
