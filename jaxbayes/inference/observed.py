"""A fingerprint of a model's observations, to catch a comparison of different data."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxbayes.inference.status import Status

_RESPONSE_NAMES = ("y", "response", "outcome", "obs", "observed")
_MAX_COLUMNS = 64


class Digest(NamedTuple):
    """A checksum of some numbers at float32 precision, whatever their order, shape or type."""

    size: int
    checksum: int


@dataclass(frozen=True)
class Observed:
    """What is known of the values that a model observes.

    Attributes
    ----------
    values
        All the observations, if the model says which they are.
    responses
        Otherwise, each array in the data with a name such as ``y``.
    pieces
        Otherwise, everything that could be the observations: each array that the model reads,
        each column, and the data as a whole.
    """

    values: Digest | None = None
    responses: tuple[tuple[str, Digest], ...] = ()
    pieces: frozenset[Digest] = frozenset()

    @classmethod
    def of(cls, values: Iterable[Any]) -> Observed:
        """The record of these arrays of observations."""
        return cls(_joined(map(_digest, values)))

    @classmethod
    def among(cls, data: Any, others: Iterable[Any]) -> Observed:
        """The record of observations that are somewhere in ``data``, or in other arrays."""
        named = [(_name(path), np.asarray(leaf)) for path, leaf in jax.tree.leaves_with_path(data)]
        digests = [(name, _digest(array)) for name, array in named]
        pieces = {digest for _, digest in digests} | {_joined(digest for _, digest in digests)}
        pieces |= set(map(_digest, others))
        pieces |= {_digest(column) for _, array in named for column in _columns(array)}
        responses = tuple(pair for pair in digests if pair[0] in _RESPONSE_NAMES)
        return cls(None, responses, frozenset(pieces))

    def differs(self, other: Observed) -> bool:
        """Whether the two are known to be different. In doubt, they are not."""
        if self.values and other.values:
            return self.values != other.values
        if self.values or other.values:
            known, vague = (self, other) if self.values else (other, self)
            return bool(vague.responses) and known.values not in vague.pieces
        theirs = dict(other.responses)
        return self.pieces.isdisjoint(other.pieces) or any(
            name in theirs and digest not in other.pieces and theirs[name] not in self.pieces
            for name, digest in self.responses
        )


def mismatch(records: dict[str, Observed | None]) -> tuple[str, ...]:
    """A warning that names the models whose records differ, if any do."""
    known = [(name, record) for name, record in records.items() if record is not None]
    pairs = [
        f"{first!r} and {second!r}"
        for (first, one), (second, another) in combinations(known, 2)
        if one.differs(another)
    ]
    more = f"; and {len(pairs) - 3} more pairs" if len(pairs) > 3 else ""
    message = f"{Status.DIFFERENT_DATA.message} These differ: {'; '.join(pairs[:3])}{more}."
    return (message,) if pairs else ()


def _digest(values: Any) -> Digest:
    with np.errstate(over="ignore"):
        # Adding zero turns -0.0 into 0.0.
        rounded = np.ravel(values).astype(np.float32) + np.float32(0)
    # Mixed bits make the sum differ for different numbers, even ones with the same total.
    bits = rounded.view(np.uint32).astype(np.uint64) + np.uint64(1)
    for _ in range(3):
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(29)
    return Digest(bits.size, int(bits.sum()))


def _joined(digests: Iterable[Digest]) -> Digest:
    parts = list(digests)
    return Digest(sum(part.size for part in parts), sum(part.checksum for part in parts) % 2**64)


def _columns(array: np.ndarray) -> list[np.ndarray]:
    """The columns of a table that vary. A column of ones is common to unrelated data."""
    if array.ndim != 2 or array.shape[1] > _MAX_COLUMNS:
        return []
    return [column for column in array.T if (column != column[:1]).any()]


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".").lower()
