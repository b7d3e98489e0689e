"""Which columns each term has, so that no term repeats what earlier ones span."""

import itertools
from collections.abc import Collection, Sequence

from jaxbayes.data.errors import quote
from jaxbayes.data.formulas.expressions import Factor
from jaxbayes.data.formulas.terms import Term, name_of

Block = dict[Factor, bool]
"""A product of factors, and for each whether its first column, the reference level, is left out."""


def code_terms(
    terms: Sequence[Term], categorical: Collection[Factor], intercept: bool
) -> tuple[list[list[Block]], list[str]]:
    """Each term's blocks of columns, and a note if a term leans on one that is not its parent.

    A term spans its numeric part times the contrasts of every subset of its categorical factors.
    It gets the subsets that nothing before it has.
    """
    owners: dict[frozenset[Factor], Term] = {frozenset(): ()} if intercept else {}
    coded, notes = [], []
    for term in terms:
        groups = [factor for factor in term if factor in categorical]
        blocks = []
        for size in range(len(groups) + 1):
            for subset in itertools.combinations(groups, size):
                block = {f: f in subset for f in term if f in subset or f not in groups}
                owner = owners.setdefault(frozenset(block), term)
                if owner is term:
                    blocks.append(block)
                elif block and not set(owner) < set(term):
                    notes.append(
                        f"{quote(name_of(term))} is coded relative to {quote(name_of(owner))}, so "
                        "a model with it alone depends on the reference level. "
                        f"Add {quote(name_of(tuple(block)))} to the formula to avoid that."
                    )
        coded.append(_joined(blocks, groups))
    return coded, notes[:1]


def _joined(blocks: list[Block], groups: list[Factor]) -> list[Block]:
    """A block with a factor's contrasts, and the same without the factor, make all its levels."""
    for factor in groups:
        for block in [block for block in blocks if factor in block]:
            if (rest := {f: drops for f, drops in block.items() if f != factor}) in blocks:
                blocks.remove(rest)
                block[factor] = False
    return blocks
