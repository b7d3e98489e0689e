"""Single-arm phase II trials of a response rate, by exact binomial tails (*EBEB* 4)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.methods import checks
from jaxbayes.methods.discrete import at_least, first
from jaxbayes.methods.figures import Figures

_MOST_PATIENTS = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class SingleArm(Figures):
    """Development goes on if at least ``cutoff`` of ``n`` patients respond.

    Attributes
    ----------
    false_positive, false_negative
        The chance of going on at the poor rate, and of stopping at the good one.
    """

    n: Any
    cutoff: Any
    false_positive: Any
    false_negative: Any
    power: Any

    def power_at(self, rate: Any) -> Any:
        """The chance of going on, at any response rates."""
        return at_least(self.cutoff, self.n, checks.probabilities("rate", rate))

    def posterior_above(self, responses: Any, rate: float) -> Any:
        """The probability that the rate exceeds ``rate``, under a uniform prior."""
        seen, n = checks.together(responses=checks.tallies("responses", responses), n=self.n)
        checks.out_of("responses", seen, "n", n)
        return special.betaincc(seen + 1, n - seen + 1, checks.probabilities("rate", rate))


def single_arm(n: Any, cutoff: Any, p0: Any, p1: Any) -> SingleArm:
    """The error rates of a given design, for a poor rate ``p0`` and a good rate ``p1``."""
    n, cutoff, p0, p1 = checks.together(
        n=checks.tallies("n", n),
        cutoff=checks.tallies("cutoff", cutoff),
        p0=checks.probabilities("p0", p0),
        p1=checks.probabilities("p1", p1),
    )
    checks.out_of("cutoff", cutoff, "n", n)
    checks.refuse(p1 <= p0, "p1 must be above p0", p1)
    errors = at_least(cutoff, n, p0), at_least(n - cutoff + 1, n, 1 - p1)
    notes = () if n.ndim else (f"Go on if at least {cutoff:.0f} of {n:.0f} patients respond.",)
    sizes = n.astype(int)[()], cutoff.astype(int)[()]
    return SingleArm(*sizes, *errors, at_least(cutoff, n, p1), notes=notes)


def single_arm_design(
    p0: float, p1: float, *, alpha: float = 0.05, power: float = 0.8, framing: str = "superiority"
) -> SingleArm:
    """The smallest trial that meets both goals.

    Parameters
    ----------
    framing
        For ``superiority``, the null hypothesis is a rate of at most ``p0``, and rejecting it means
        going on. For ``futility`` it is at least ``p1``, and rejecting it means stopping.
    """
    check_choice("framing", framing, ("superiority", "futility"))
    p0 = checks.number("p0", checks.probabilities("p0", p0))
    p1 = checks.number("p1", checks.probabilities("p1", p1), p0, why=" It must be above p0.")
    alpha = checks.number("alpha", alpha, 0, 1)
    beta = 1 - checks.number("power", power, alpha, 1, why=" It must be above alpha.")
    null, other = (p0, p1) if framing == "superiority" else (1 - p1, 1 - p0)
    # A larger trial can fail where a smaller one succeeds, so every size is tried.
    for n in np.split(np.arange(1, _MOST_PATIENTS + 1), 4 ** np.arange(4, 9)):
        cutoffs = first(lambda x, n=n: at_least(x, n, null) <= alpha * (1 + 1e-12), 0, n + 1)  # type: ignore[misc]
        misses = at_least(n - cutoffs + 1, n, 1 - other)
        for i in np.flatnonzero(misses <= beta * (1 + 1e-12))[:1]:
            cutoff = cutoffs[i] if framing == "superiority" else n[i] - cutoffs[i] + 1
            return single_arm(n[i], cutoff, p0, p1)
    raise InputError(
        f"No trial of up to {_MOST_PATIENTS:,} patients meets these goals: its power would be "
        f"{1 - misses[-1]:.3g}. Move p0 and p1 apart, or relax alpha or the power."
    )
