"""A sensitive prevalence from a randomised-response survey (*Frontiers* 2.2.2.1).

Each respondent answers the sensitive question with the probability ``p_sensitive``, and otherwise
an unrelated one, to which a known share ``p`` say yes.
"""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from jaxbayes.core.errors import InputError, check_choice, check_level
from jaxbayes.inference import quadrature
from jaxbayes.methods import checks
from jaxbayes.methods.discrete import at_least, first
from jaxbayes.methods.figures import Figures, over_rows

PRIORS = ("latent", "jeffreys")
_EDGE, _REACH, _NODES = 40.0, 60.0, 161


@dataclass(frozen=True, repr=False, eq=False)
class Prevalence(Figures):
    """The posterior of the prevalence, with equal-tailed limits."""

    mean: Any
    sd: Any
    lower: Any
    median: Any
    upper: Any
    _: KW_ONLY
    prior: str
    surveys: tuple[np.ndarray, ...]

    def quantile(self, probability: float) -> Any:
        """For each survey."""
        probabilities = np.array([checks.number("probability", probability, 0, 1)])
        return over_rows(partial(_figures, self.prior, probabilities), *self.surveys)[-1]

    def density(self, prevalence: Any) -> np.ndarray:
        """For a single survey, at prevalences between 0 and 1."""
        if np.ndim(self.mean):
            raise InputError("density takes a single survey.")
        theta = checks.numbers("prevalence", prevalence, 0, 1)
        log_fn: quadrature.LogFn = partial(_log_posterior, self.prior, *self.surveys)
        log_total = _posterior(log_fn, np.zeros(1))[2]
        return np.exp(log_fn(special.logit(theta)) - log_total) / (theta * (1 - theta))


def randomised_response(
    yes: Any, n: Any, p: Any, *, prior: str = "latent", p_sensitive: Any = 0.5, level: float = 0.95
) -> Prevalence:
    """The prevalence behind ``yes`` answers out of ``n``. Arrays are many surveys.

    Parameters
    ----------
    prior
        ``latent`` is Beta(1/2, 1/2), whatever the design. ``jeffreys`` depends on the design.
    """
    check_level(level)
    surveys = checks.together(yes=checks.tallies("yes", yes), **_design(n, p, p_sensitive, prior))
    checks.out_of("yes", surveys[0], "n", surveys[1])
    probabilities = np.array([1 - level, 1, 1 + level]) / 2
    found = over_rows(partial(_figures, prior, probabilities), *surveys, width=256)
    notes = (f"Under the {prior} prior. The limits hold {100 * level:g} %.",)
    return Prevalence(*found, prior=prior, surveys=surveys, notes=notes)


def randomised_response_coverage(
    n: Any,
    theta: Any,
    p: Any,
    *,
    prior: str = "latent",
    p_sensitive: Any = 0.5,
    level: float = 0.95,
) -> Any:
    """The exact probability that the posterior's ``level`` quantile is at least ``theta``."""
    check_level(level)

    def coverage(theta: np.ndarray, n: np.ndarray, p: np.ndarray, asked: np.ndarray) -> np.ndarray:
        def covers(yes: np.ndarray) -> np.ndarray:
            upper = _figures(prior, np.array([level]), np.minimum(yes, n), n, p, asked)[-1]
            return upper[:, None] >= theta

        # The quantile rises with the answers of yes.
        return at_least(first(covers, 0, n + 1), n, asked * theta + (1 - asked) * p)

    theta = checks.probabilities("theta", theta)
    return over_rows(coverage, *checks.together(theta=theta, **_design(n, p, p_sensitive, prior)))


def _design(n: Any, p: Any, asked: Any, prior: str) -> dict[str, np.ndarray]:
    check_choice("prior", prior, PRIORS)
    asked = checks.probabilities("p_sensitive", asked)
    checks.refuse(asked == 0, "p_sensitive must be above 0", asked)
    return {"n": checks.tallies("n", n), "p": checks.probabilities("p", p), "p_sensitive": asked}


def _log_posterior(prior: str, yes: Any, n: Any, p: Any, asked: Any, logit: Any) -> np.ndarray:
    odds = np.exp(logit)
    rest = 1 / (1 + odds)
    theta, is_jeffreys = odds * rest, prior == "jeffreys"
    found = (yes - is_jeffreys / 2) * np.log(asked * theta + (1 - asked) * p)
    found = found + (n - yes - is_jeffreys / 2) * np.log(asked * rest + (1 - asked) * (1 - p))
    return found + np.log(theta * rest) * (1 + is_jeffreys) / 2


def _posterior(log_fn: quadrature.LogFn, like: np.ndarray) -> tuple[np.ndarray, ...]:
    """The logits of the prevalence, their shares, and the log of the integral."""
    centre = quadrature.highest(log_fn, 0 * like - _EDGE, 0 * like + _EDGE, 8)
    centre, width = quadrature.polish(log_fn, centre, 0 * like + 1, 1)
    logits, log_weights = quadrature.spread(centre, 2 * width.clip(0, 1), _REACH, _REACH, _NODES)
    return logits, *quadrature.normalised(log_fn(logits) + log_weights)


def _figures(prior: str, probabilities: np.ndarray, *survey: np.ndarray) -> tuple[np.ndarray, ...]:
    logits, shares, _ = _posterior(partial(_log_posterior, prior, *survey), survey[0])
    theta = special.expit(logits)
    mean = (shares * theta).sum(axis=1)
    sd = np.sqrt((shares * (theta - mean[:, None]) ** 2).sum(axis=1))
    return mean, sd, *special.expit(quadrature.quantiles(logits, shares, probabilities)).T
