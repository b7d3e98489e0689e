"""The intrinsic test of Hardy-Weinberg equilibrium, for one locus or many (*Frontiers* 2.1)."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.methods import checks
from jaxbayes.methods.counts import genotypes
from jaxbayes.methods.counts.laws import RareHomozygotes, e_value
from jaxbayes.methods.figures import Figures, over_rows

_FINE_NODES = (400, 201)
_NODES_AT_ONCE = 2**15


@dataclass(frozen=True, repr=False, eq=False)
class HardyWeinberg(Figures):
    """The evidence against equilibrium.

    Attributes
    ----------
    d
        The posterior mean of ``delta``, the expected log likelihood ratio against equilibrium.
    ratio
        ``exp(d)``, which is not a Bayes factor.
    excess
        The probability that heterozygotes are more common than equilibrium allows.
    exact_p
        The two-sided p-value of the exact test, given the allele counts.
    """

    d: Any
    ratio: Any
    excess: Any
    exact_p: Any
    _: KW_ONLY
    counts: tuple[np.ndarray, ...]
    prior: str

    def density(self, bins: int = 60) -> tuple[np.ndarray, np.ndarray]:
        """The posterior density of ``delta`` at one locus, and the edges of its bins."""
        if np.ndim(self.d) or not sum(self.counts):
            raise InputError("density takes a single locus, with at least one individual.")
        first, mixed, second = self.counts
        theta, _, shares = genotypes.posterior(first, mixed, second, self.prior, _FINE_NODES)
        delta = sum(self.counts) * theta
        ends = np.quantile(delta, [1e-4, 1 - 1e-4], weights=shares, method="inverted_cdf")
        masses, edges = np.histogram(delta, checks.count("bins", bins), tuple(ends), weights=shares)
        return masses / np.diff(edges), edges


def hardy_weinberg(*, n_AA: Any, n_Aa: Any, n_aa: Any, prior: str = "reference") -> HardyWeinberg:
    """Test the counts of three genotypes. Arrays are many loci.

    Parameters
    ----------
    prior
        The ``reference`` prior for the divergence from equilibrium; ``reference-beta``, the book's
        approximation to it; or ``dirichlet``, with weights of 1/3.
    """
    check_choice("prior", prior, genotypes.PRIORS)
    given = {"n_AA": n_AA, "n_Aa": n_Aa, "n_aa": n_aa}
    counts = checks.together(**{name: checks.tallies(name, x) for name, x in given.items()})
    rows = np.minimum(counts[0], counts[2]), counts[1], np.maximum(counts[0], counts[2])
    found, is_few = np.empty((2, *rows[1].shape)), rows[1] <= genotypes.FEW_MIXED
    for chosen, nodes in [(is_few, genotypes.NODES), (~is_few, genotypes.FEWER_NODES)]:
        if chosen.any():
            test = partial(genotypes.hardy_weinberg, prior=prior, nodes=nodes)
            width = _NODES_AT_ONCE // (2 * nodes[0] * nodes[1])
            found[:, chosen] = over_rows(test, *(x[chosen] for x in rows), width=width)
    d, excess = found
    with np.errstate(over="ignore"):
        ratio = np.exp(d)
    notes = ("A d above 2.3 is mild evidence against equilibrium, and above 4.6 strong.",)
    exact_p = over_rows(_exact_p, *rows, width=4096)
    return HardyWeinberg(d, ratio, excess, exact_p, counts=counts, prior=prior, notes=notes)


def _exact_p(rare: np.ndarray, mixed: np.ndarray, common: np.ndarray) -> np.ndarray:
    law = RareHomozygotes(rare + mixed // 2, rare + mixed + common, 2 * rare + mixed)
    return e_value(law, rare)
