"""Which columns enter together, which are always in, and which need others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Terms:
    """The structure of a set of candidate models.

    Attributes
    ----------
    widths
        How many adjacent columns each term has.
    forced
        The terms that are in every model.
    needs
        Pairs ``(child, parent)``: a model with the first term must have the second.
    """

    widths: tuple[int, ...]
    forced: tuple[int, ...] = ()
    needs: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(
        cls,
        term_of: Sequence[int] | np.ndarray,
        force: Iterable[int] = (),
        parents: Sequence[Iterable[int]] = (),
    ) -> Terms:
        """From each column's term, the terms to force in and each term's parents."""
        needs = [(child, parent) for child, some in enumerate(parents) for parent in some]
        forced = set(force)
        while more := {parent for child, parent in needs if child in forced} - forced:
            forced |= more
        needs = [pair for pair in needs if pair[1] not in forced]
        return cls(tuple(np.bincount(term_of).tolist()), tuple(sorted(forced)), tuple(needs))

    @property
    def term_of(self) -> np.ndarray:
        """Each column's term."""
        return np.repeat(np.arange(len(self.widths)), self.widths)

    @property
    def is_forced(self) -> np.ndarray:
        """A flag for each term."""
        return np.isin(np.arange(len(self.widths)), self.forced)

    @property
    def num_optional(self) -> int:
        """How many terms may be in or out."""
        return len(self.widths) - len(self.forced)

    @property
    def forced_columns(self) -> int:
        """The size of the smallest model."""
        return sum(self.widths[term] for term in self.forced)
