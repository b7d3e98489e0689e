"""Which terms and columns carry information of their own, and notes on those that don't."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.methods import screening
from jaxbayes.methods.linear.sources import Source

# Beyond these, the search for collinear sets would cost more than a fit.
MAX_GRAM_COLUMNS = 2_000
MAX_GRAM_WORK = 2e10
PERFECT_FIT = 1e-12
NEAR_COPY = 0.9999
_MAX_SETS = 3
_MAX_NAMES = 8


class Kept(NamedTuple):
    """The map between the user's terms and columns and the kept ones.

    Attributes
    ----------
    terms, columns
        The user's position of each kept term and column.
    term, column
        The kept position for each of the user's, or -1.
    share
        Each of the user's columns' signed share of its kept column's coefficient.
    lone
        For each of the user's terms, its column if it has just one, or else -1.
    """

    terms: np.ndarray
    columns: np.ndarray
    term: np.ndarray
    column: np.ndarray
    share: np.ndarray
    term_of: np.ndarray
    parents: tuple[tuple[int, ...], ...]
    lone: np.ndarray


def reduce(source: Source, columns: screening.Standardised) -> tuple[Kept, list[str]]:
    """Leave out constant and aliased columns, and merge terms that are copies of each other."""
    screening.check_offsets(columns, source.terms, source.members, source.parents)
    first, sign = screening.find_copies(columns)
    aliased = _aliased(source, columns, first)
    original, unused = first.tolist(), (columns.constant | aliased).tolist()
    usable = [[j for j in members if not unused[j]] for members in source.members]
    recoded = _recoded(columns.values, usable, first)
    term, column = np.full(len(source.terms), -1), np.full(len(first), -1)
    seen: dict[frozenset[int], tuple[int, dict[int, int]]] = {}
    terms: list[int] = []
    kept: list[int] = []
    term_of = []
    for t, used in enumerate(usable):
        key = frozenset(original[j] for j in used)
        if t in recoded:
            term[t] = term[recoded[t]]
        if t in recoded or not key:
            continue
        if key not in seen:
            seen[key] = len(terms), {}
            terms.append(t)
        term[t], places = seen[key]
        for j in used:
            if original[j] not in places:
                places[original[j]] = len(kept)
                kept.append(j)
                term_of.append(term[t])
            column[j] = places[original[j]]
    if not kept:
        raise InputError("Every predictor is constant. Give at least one that varies.")

    counts = np.bincount(column[column >= 0])
    share = np.where(column < 0, 0.0, sign * sign[kept][column] / counts[column])
    parents = _parents(source, term.tolist())
    lone = np.array([used[0] if len(used) == 1 else -1 for used in usable])
    result = Kept(
        np.array(terms), np.array(kept), term, column, share, np.array(term_of), parents, lone
    )
    notes = []
    if recoded:
        pairs = (np.array([earlier, t]) for t, earlier in recoded.items())
        notes.append(
            "Terms that differ only in their coding count as one, and the first carries the "
            f"effects: {_sets(source.terms, pairs, len(recoded))}."
        )
    if columns.constant.any():
        names = _names(source.columns, np.flatnonzero(columns.constant))
        notes.append(f"Left out as constant: {names}.")
    if aliased.any():
        notes.append(
            "Left out as a combination of other columns of the same term or of its main effects: "
            f"{_names(source.columns, np.flatnonzero(aliased))}."
        )
    if len(copied := np.flatnonzero(counts > 1)):
        sets = (np.flatnonzero(column == k) for k in copied)
        notes.append(
            "Copies up to units and sign count as one predictor, and share its coefficient: "
            f"{_sets(source.columns, sets, len(copied))}."
        )
    return result, notes


def describe_fit(
    x: np.ndarray, y: np.ndarray, names: Sequence[str]
) -> tuple[list[np.ndarray], list[str]]:
    """The collinear sets, and notes on them, on more columns than rows, and on a perfect fit."""
    (n, p), notes, products = x.shape, [], y @ x
    if len(same := np.flatnonzero(1 - products**2 < PERFECT_FIT)):
        notes.append(
            f"The response equals {_names(names, same)} up to units, so the fit is perfect. "
            "Remove any column that was computed from the response."
        )
    if p >= n - 1 or p > MAX_GRAM_COLUMNS or n * p**2 > MAX_GRAM_WORK:
        sets = screening.near_copies(x)
    else:
        gram = np.ones((p + 1, p + 1))
        gram[:p, :p], gram[p, :p], gram[:p, p] = x.T @ x, products, products
        pivots = screening.pivots(gram)
        sets = screening.collinear_sets(gram[:p, :p], pivots[:p] < screening.MIN_PIVOT)
        named = {tuple(each) for each in sets}
        pairs = np.argwhere(np.triu(abs(gram[:p, :p]) > NEAR_COPY, 1))[:MAX_GRAM_COLUMNS]
        sets += [pair for pair in pairs if tuple(pair) not in named]
        if pivots[p] < PERFECT_FIT and not len(same):
            notes.append(
                "The model with every column is a perfect fit. "
                "Check that the response was not computed from the predictors."
            )
    if sets:
        notes.insert(
            0,
            "In each of these collinear sets, one column is a combination of the others, or very "
            f"nearly, so they share the credit for an effect: {_sets(names, sets, len(sets))}.",
        )
    if p >= n - 1:
        notes.append(
            f"There are {p:,} columns and only {n:,} rows, so the data cannot judge the model "
            "with all of them, and the prior matters more than usual."
        )
    return sets, notes


def _recoded(x: np.ndarray, members: list[list[int]], first: np.ndarray) -> dict[int, int]:
    """For each term that spans what an earlier one does, with other columns: that earlier one.

    Such terms, like a factor's codes and its names, project any vector alike.
    """
    wide = [t for t, own in enumerate(members) if 1 < len(own) < len(x) - 1]
    if len(wide) < 2:
        return {}
    probe = np.random.default_rng(0).normal(size=len(x))
    blocks = (x[:, members[t]] for t in wide)
    fitted = np.column_stack([block @ np.linalg.lstsq(block, probe)[0] for block in blocks])
    pairs = zip(
        wide, np.take(wide, screening.find_copies(screening.standardise(fitted))[0]), strict=True
    )
    return {t: int(u) for t, u in pairs if set(first[members[t]]) != set(first[members[u]])}


def _aliased(source: Source, columns: screening.Standardised, first: np.ndarray) -> np.ndarray:
    """The columns that their own term and its parents determine, as an empty cell causes."""
    aliased = np.zeros(len(first), bool)
    for members, parents in zip(source.members, source.parents, strict=True):
        if len(members) == 1 and not parents:
            continue
        # Copies within a term are merged instead.
        own = np.array(members)[np.sort(np.unique(first[list(members)], return_index=True)[1])]
        block = [*(j for parent in parents for j in source.members[parent]), *own]
        if len(block) <= MAX_GRAM_COLUMNS:
            dependent = screening.are_dependent(columns.values[:, block])[-len(own) :]
            aliased[list(members)] = np.isin(first[list(members)], first[own[dependent]])
    return aliased & ~columns.constant


def _parents(source: Source, term: list[int]) -> tuple[tuple[int, ...], ...]:
    """Each kept term needs what all of its copies need."""
    needs: dict[int, set[int]] = {}
    for kept, parents in zip(term, source.parents, strict=True):
        if kept >= 0:
            found = {term[parent] for parent in parents} - {-1, kept}
            needs[kept] = needs.get(kept, found) & found
    return tuple(tuple(sorted(found)) for found in needs.values())


def _names(names: Sequence[str], positions: np.ndarray) -> str:
    shown = ", ".join(repr(names[j]) for j in positions[:_MAX_NAMES])
    hidden = len(positions) - _MAX_NAMES
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def _sets(names: Sequence[str], sets: Iterable[np.ndarray], count: int) -> str:
    shown = "; ".join(_names(names, each) for _, each in zip(range(_MAX_SETS), sets, strict=False))
    return f"{shown}; and {count - _MAX_SETS:,} more sets" if count > _MAX_SETS else shown
