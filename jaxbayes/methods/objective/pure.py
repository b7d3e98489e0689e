"""For ``jit``, ``vmap`` and traced studies. Nothing is checked."""

from jaxbayes.methods.objective.empirical import log_posterior as empirical_log_posterior
from jaxbayes.methods.objective.empirical import marginal as empirical_marginal
from jaxbayes.methods.objective.empirical import solve as empirical_likelihood
from jaxbayes.methods.objective.normal import draw as normal_draws

__all__ = ["empirical_likelihood", "empirical_log_posterior", "empirical_marginal", "normal_draws"]
