"""How an enumeration is cut into blocks.

A model's number has a bit for each optional term. The lowest bits are a block's lanes, each of
which starts from a QR factorisation. The next are doubled by `subsets`. The rest number the block.
"""

from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.methods.linear.averaging.fits import triangle
from jaxbayes.methods.linear.averaging.terms import Terms

# In the units of `work`: about 30 and 36 terms of one column.
_AFFORDABLE = 1.25 * 2**30
_MOST_WORK = 1.25 * 2**36
_MOST_TERMS = 36
# Each doubling saves half the factorisations, but adds to the compilation.
_MOST_DOUBLINGS = 12
_LEAST_UNDOUBLED = 7
# The bits in a block's number of models, and in its largest array's number of elements.
_CPU_BITS = (15, 21)
_ACCELERATOR_BITS = (21, 26)


@dataclass(frozen=True)
class Shape:
    """What a compilation depends on."""

    num_terms: int
    forced_columns: int
    lane_bits: int
    doubled: tuple[int, ...]
    """The widths of the terms that are doubled."""

    @property
    def bits(self) -> int:
        """In a model's number within its block."""
        return self.lane_bits + len(self.doubled)

    @property
    def num_blocks(self) -> int:
        """How many blocks hold all the models."""
        return 1 << (self.num_terms - self.bits)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Tree:
    """The data and the terms, in the order of the enumeration."""

    shape: Shape = field(metadata={"static": True})
    factor: Any
    """Triangular. Its columns are the forced, the undoubled, the doubled and the response."""
    columns: Any
    """Where those columns came from."""
    undoubled: Any
    """The bit of each undoubled column."""
    terms: Any
    """The term of each bit."""
    widths: Any
    needs: Any
    """For each bit, a number with the bits that it needs; or None, if no term needs another."""


def plan(terms: Terms, strength: np.ndarray | None = None) -> tuple[Shape, np.ndarray]:
    """The shape, and the term of each bit. Strong terms go last, so that blocks can be skipped."""
    optional = np.flatnonzero(~terms.is_forced)
    widths = np.array(terms.widths)
    if strength is not None:
        optional = optional[np.argsort(strength[optional], kind="stable")]
    narrow_first = optional[np.argsort(widths[optional], kind="stable")]
    most_bits, element_bits = _CPU_BITS if jax.default_backend() == "cpu" else _ACCELERATOR_BITS
    doublings = int(np.clip(len(optional) - _LEAST_UNDOUBLED, 0, _MOST_DOUBLINGS))
    lane_bits = min(len(optional), most_bits) - doublings
    while lane_bits + doublings:
        left = 1 + np.cumsum(widths[narrow_first[:doublings]][::-1])
        sizes = np.append(left, widths[optional].sum()) ** 2.0
        lanes = 2.0 ** (lane_bits + np.append(np.arange(doublings)[::-1], 0))
        if (sizes * lanes).max() <= 2**element_bits:
            break
        lane_bits, doublings = (lane_bits - 1, doublings) if lane_bits else (0, doublings - 1)
    doubled = narrow_first[:doublings][::-1]
    others = optional[~np.isin(optional, doubled)]
    shape = Shape(len(optional), terms.forced_columns, lane_bits, tuple(widths[doubled].tolist()))
    return shape, np.concatenate([others[:lane_bits], doubled, others[lane_bits:]])


def work(terms: Terms) -> float:
    """The cost of the enumeration, counted in models with one column to a term."""
    if terms.num_optional > _MOST_TERMS:
        return np.inf
    doubled = plan(terms)[0].doubled
    columns = sum(terms.widths) - terms.forced_columns
    left = 1 + np.cumsum(doubled[::-1])
    rotations = (doubled[::-1] * left**2 * 0.5 ** np.arange(1, len(doubled) + 1)).sum()
    return 2.0**terms.num_optional * (0.5 + rotations / 22 + columns**3 / 100 / 2 ** len(doubled))


def choose_method(method: str, terms: Terms) -> str:
    """Settle ``auto``, and refuse an enumeration that would run for hours."""
    if method == "auto":
        return "exact" if work(terms) <= _AFFORDABLE else "tempered"
    if method == "exact" and work(terms) > _MOST_WORK:
        raise InputError(
            f"{terms.num_optional:,} optional terms are too many to enumerate. The limit is "
            f"{_MOST_TERMS}, or fewer with factors. Use the default method, or force some terms in."
        )
    return method


def arrange(x: Any, y: Any, terms: Terms, strength: np.ndarray | None = None) -> Tree:
    """Factorise the data, which are NumPy's or JAX's arrays."""
    shape, by_bit = plan(terms, strength)
    doubled = np.arange(shape.lane_bits, shape.bits)
    undoubled = np.delete(np.arange(shape.num_terms), doubled)
    order = [*terms.forced, *by_bit[undoubled], *by_bit[doubled]]
    columns = np.concatenate([np.flatnonzero(terms.term_of == term) for term in order])
    widths = np.array(terms.widths)[by_bit]
    bit_of = {term: bit for bit, term in enumerate(by_bit.tolist())}
    needs = np.zeros(shape.num_terms, int)
    for child, parent in terms.needs:
        needs[bit_of[child]] |= 1 << bit_of[parent]
    factor = triangle(x[:, columns], y)
    bits = np.repeat(undoubled, widths[undoubled])
    return Tree(shape, factor, columns, bits, by_bit, widths, needs if terms.needs else None)
