"""Why a result can or cannot be trusted."""

from enum import IntEnum

import jax.numpy as jnp
from jax import Array


class Status(IntEnum):
    """The first diagnostic that a result failed. Pure functions return it as an integer."""

    OK = 0
    NOT_FINITE = 1
    NO_MODE = 2
    SEVERAL_MODES = 3
    FAR_FROM_NORMAL = 4
    DIVERGENCES = 5
    CHAINS_DISAGREE = 6
    FEW_EFFECTIVE_DRAWS = 7
    NAN_DENSITY = 8
    HEAVY_WEIGHTS = 9
    POOR_OVERLAP = 10
    DRAWS_OUTSIDE_SUPPORT = 11
    UNRELIABLE_DRAWS = 12
    FOREIGN_DRAWS = 13
    ESTIMATORS_DISAGREE = 14
    TARGET_MISSED = 15
    APPROXIMATION = 16
    OUT_OF_STAGES = 17
    POOR_MIXING = 18
    COARSE_PATH = 19
    FAR_FROM_NULL = 20
    INFLUENTIAL_POINTS = 21
    DIFFERENT_DATA = 22
    UNMIXED = 23
    TOO_MANY_MODES = 24
    UNDECLARED_BOUND = 25
    UNCOUNTED_MODES = 26
    OUT_OF_RANGE = 27
    FEW_LINEAGES = 28
    BELOW_BOUND = 29
    VISITED_ONLY = 30
    ROUNDING_DRIFT = 31
    CROWDED = 32
    OUTSIDE_BOUNDS = 33
    UNRESOLVED = 34
    OUT_OF_STEPS = 35
    NARROW_SEARCH = 36

    @property
    def cause(self) -> str:
        """What went wrong."""
        return _TEXTS[self][0]

    @property
    def message(self) -> str:
        """What went wrong, and what to try."""
        return " ".join(_TEXTS[self]).strip()


_TEXTS = {
    Status.OK: ("All diagnostics passed.", ""),
    Status.NOT_FINITE: (
        "The log density is not finite at any starting point.",
        "Check the data for NaN and for values outside the likelihood's support.",
    ),
    Status.NO_MODE: (
        "No smooth posterior mode was found.",
        "Use a method that needs none: NUTS for draws, or the default of jb.evidence.",
    ),
    Status.SEVERAL_MODES: (
        "The posterior has several modes.",
        "The default of jb.evidence adds them up. For draws, remove a symmetry with an ordering "
        "or sign constraint, and keep the prior normalised.",
    ),
    Status.FAR_FROM_NORMAL: (
        "The posterior is far from its Laplace approximation.",
        "Use method='nuts'.",
    ),
    Status.DIVERGENCES: (
        "Some trajectories diverged, so part of the posterior may be missing.",
        "Reparameterise (non-centre a hierarchy), declare constraints or tighten the priors.",
    ),
    Status.CHAINS_DISAGREE: (
        "The chains disagree (R-hat is above 1.01).",
        "Raise num_warmup and num_draws, and look for several modes or unidentified parameters.",
    ),
    Status.FEW_EFFECTIVE_DRAWS: (
        "There are too few effective draws.",
        "Raise num_draws, or reparameterise.",
    ),
    Status.NAN_DENSITY: (
        "The log density was NaN or +inf at some points, which were given no weight.",
        "Declare each parameter's constraint, return -inf outside the support, and check that "
        "the posterior is proper.",
    ),
    Status.HEAVY_WEIGHTS: (
        "The weights are heavy-tailed, so the standard error cannot be trusted.",
        "Use the default method of jb.evidence, or reparameterise.",
    ),
    Status.POOR_OVERLAP: (
        "The proposal and the posterior overlap too little.",
        "Use more draws or the default method of jb.evidence, or reparameterise.",
    ),
    Status.DRAWS_OUTSIDE_SUPPORT: (
        "Some draws are not finite, lie on a boundary or have zero density.",
        "Pass draws from this model, on the constrained scale.",
    ),
    Status.UNRELIABLE_DRAWS: (
        "The posterior draws failed their own diagnostics.",
        "Run jb.sample, and follow its warning.",
    ),
    Status.UNMIXED: (
        "The chains did not mix well enough.",
        "Reparameterise, tighten vague priors, or pass draws from a sampler that suits the model.",
    ),
    Status.TOO_MANY_MODES: (
        "New modes were still turning up when the search reached its limit.",
        "Remove a symmetry with an ordering or sign constraint, or use method='smc'.",
    ),
    Status.UNCOUNTED_MODES: (
        "The posterior has other modes, which the estimate leaves out.",
        "Remove a symmetry with an ordering or sign constraint and keep the prior normalised, or "
        "use method='smc'.",
    ),
    Status.OUT_OF_RANGE: (
        "Some draws are so extreme that a parameter is about to round to its bound or overflow.",
        "Check that the posterior is proper, and tighten very vague priors such as "
        "Gamma(0.001, 0.001).",
    ),
    Status.UNDECLARED_BOUND: (
        "The draws end abruptly, as at a bound, which biases this estimator.",
        "Declare each parameter's constraint, or give the density to jb.evidence.",
    ),
    Status.FOREIGN_DRAWS: (
        "The draws do not follow this model's posterior.",
        "Check that they come from the same model and data, on the constrained scale, "
        "and that warm-up was dropped.",
    ),
    Status.ESTIMATORS_DISAGREE: (
        "Two estimators disagree by more than their errors allow.",
        "Reparameterise, and look for several modes or unidentified parameters.",
    ),
    Status.TARGET_MISSED: (
        "The budget ran out before the standard error reached target_se.",
        "The error that is reported still holds. Raise max_runs or target_se.",
    ),
    Status.APPROXIMATION: (
        "The approximation's own error could not be bounded.",
        "Use the default method.",
    ),
    Status.OUT_OF_STAGES: (
        "The path from the prior did not reach the posterior in the stages allowed.",
        "Raise num_stages, or use the default method.",
    ),
    Status.POOR_MIXING: (
        "The moves between stages mix too slowly.",
        "Raise num_draws, reparameterise, or use the default method.",
    ),
    Status.COARSE_PATH: (
        "The temperatures are too far apart.",
        "Raise num_stages, or start the path from a proposal nearer the posterior.",
    ),
    Status.FAR_FROM_NULL: (
        "Too few draws lie near the null value to estimate the density there.",
        "Estimate each model's evidence, and use jb.compare.",
    ),
    Status.INFLUENTIAL_POINTS: (
        "Some observations are too influential to be left out by reweighting.",
        "Refit without them, or use a model with heavier tails.",
    ),
    Status.DIFFERENT_DATA: (
        "The models were not given the same observed data.",
        "Use the same rows and scale in each; add the Jacobian if one transforms the response.",
    ),
    Status.FEW_LINEAGES: (
        "Most particles descend from a few, so the standard error cannot be trusted.",
        "Raise num_particles, or use fewer columns or a simpler covariance.",
    ),
    Status.OUTSIDE_BOUNDS: (
        "An estimate lies far outside the bounds, so neither hypothesis fits the data.",
        "Give bounds that suit the units of x and y.",
    ),
    Status.UNRESOLVED: (
        "The quadrature could not resolve the posterior.",
        "Use a less extreme prior, or narrower bounds.",
    ),
    Status.VISITED_ONLY: (
        "The probabilities are shared among the models that were found, which overstates the "
        "likely terms and understates the rest by an unknown amount.",
        "Use the default method for probabilities, and this one to find good models.",
    ),
    Status.ROUNDING_DRIFT: (
        "Rounding changed the models' scores, because columns are nearly dependent or the fit "
        "is nearly perfect.",
        "Drop or combine the nearly dependent columns, or use method='exact'.",
    ),
    Status.CROWDED: (
        "The chains reached the largest model that they had room for.",
        "Raise places, or use linear.average, which does so itself.",
    ),
    Status.BELOW_BOUND: (
        "The estimate is below a lower bound on the evidence, so the particles missed a mode.",
        "Raise num_particles.",
    ),
    Status.OUT_OF_STEPS: (
        "The optimiser stopped before it converged.",
        "Raise max_steps, or use another algorithm.",
    ),
    Status.NARROW_SEARCH: (
        "The best fit may lie beyond the values that were tried.",
        "Give a wider range of values, or allow more columns to be selected.",
    ),
}


def first_failure(*checks: tuple[Array | bool, Status | Array]) -> Array:
    """The status of the first ``(passed, status)`` pair that did not pass.

    Phrase each check as the condition for passing, so that a NaN fails it.
    """
    result = jnp.asarray(Status.OK.value, jnp.int32)
    for passed, status in reversed(checks):
        result = jnp.where(passed, result, jnp.asarray(status, jnp.int32))
    return result


def inherit(status: Array) -> tuple[Array, Array]:
    """A check that passes on an earlier step's failure."""
    return status == Status.OK.value, status
