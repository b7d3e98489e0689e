"""Covariates as a few bins each, and the prior on the ways to group those."""

import math
from typing import NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.data.errors import quote
from jaxbayes.data.formulas import ModelMatrix
from jaxbayes.methods.regression.designs.tessellation import MAX_BINS


class Covariate(NamedTuple):
    """A number has the upper ``edges`` of its bins but the last, and a factor its ``levels``."""

    name: str
    columns: list[int]
    edges: np.ndarray | None
    levels: tuple[str, ...]

    @property
    def size(self) -> int:
        """The number of bins."""
        return len(self.levels) if self.edges is None else len(self.edges) + 1

    def bins(self, x: np.ndarray) -> np.ndarray:
        """For the rows of a model matrix."""
        if self.edges is None:
            return (x[:, self.columns] @ np.arange(1, self.size)).astype(int)
        return np.searchsorted(self.edges, x[:, self.columns[0]])

    def describe(self, groups: np.ndarray) -> str:
        """A grouping, in words."""
        groups = groups[: self.size]
        if self.edges is not None:
            cuts = ", ".join(f"{edge:.6g}" for edge in self.edges[np.diff(groups) > 0])
            return f"cut above {cuts}" if cuts else "whole"
        members = (np.array(self.levels)[groups == group] for group in dict.fromkeys(groups))
        return " ".join(f"{{{', '.join(each)}}}" for each in members) if groups.any() else "whole"

    def log_prior(self, split: float) -> np.ndarray:
        """Of one row of marks, for each number of groups from zero.

        That number is geometric, and the groupings that have it are equally likely.
        """
        from scipy.special import stirling2

        size, found = self.size, np.full(MAX_BINS + 1, -np.inf)
        shares = split ** np.arange(1, size)
        for count, share in enumerate([1 - split, *(split * shares / shares.sum())], 1):
            labelled = stirling2(size, count, exact=True) * math.perm(size, count)
            ways = labelled if self.edges is None else math.comb(size - 1, count - 1)
            found[count] = math.log(share / ways)
        return found


def covariates(matrix: ModelMatrix) -> list[Covariate]:
    """A number with many values is cut at its deciles. Constant columns are left out."""
    found, encoding = [], matrix.encoding
    for name, columns, blocks in zip(matrix.terms, matrix.members, encoding.blocks, strict=True):
        factor, *others = (factor for block in blocks for factor in block)
        is_factor = factor in encoding.categorical
        if others or not matrix.intercept or (len(columns) > 1 and not is_factor):
            raise InputError(f"Write a sum of single covariates, without {quote(name)} or 0 +.")
        levels, edges = encoding.state[factor.key] if is_factor else (), None
        if len(levels) > MAX_BINS:
            raise InputError(f"{quote(name)} has {len(levels)} levels. Merge them to {MAX_BINS}.")
        if not is_factor:
            values = matrix.x[:, columns[0]]
            edges = np.unique(values)
            if len(edges) > MAX_BINS:
                edges = np.unique(np.quantile(values, np.arange(1, 11) / 10, method="inverted_cdf"))
            edges = edges[:-1]
        found.append(Covariate(name, list(columns), edges, levels))
    return [each for each in found if each.size > 1]
