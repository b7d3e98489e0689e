"""Exact sums over all models, a block at a time, in memory that does not grow with their number."""

import functools
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from jaxbayes.core.either import branch, namespace, repeat, settled
from jaxbayes.methods.linear.averaging import subsets
from jaxbayes.methods.linear.averaging.fits import factorise, map_factorisations
from jaxbayes.methods.linear.averaging.layout import Tree
from jaxbayes.methods.linear.averaging.priors import Scoring
from jaxbayes.methods.linear.averaging.subsets import Moments
from jaxbayes.methods.linear.averaging.sums import Sums


def digits(numbers: Any, count: int) -> Any:
    """The lowest bits of each number, along a new last axis."""
    return (numbers[..., None] >> np.arange(count)) & 1


class _Choice(NamedTuple):
    """What some of a model's bits add to it."""

    size: Array
    num_optional: Array
    needs: Array


def _choice(tree: Tree, numbers: Array) -> _Choice:
    xp, bits = namespace(numbers), digits(numbers, tree.shape.num_terms)
    needs = xp.zeros_like(numbers)
    if tree.needs is not None:
        needs = xp.bitwise_or.reduce(bits * tree.needs, axis=-1)
    return _Choice((bits * tree.widths).sum(axis=-1), bits.sum(axis=-1), needs)


def _within_block(tree: Tree) -> _Choice:
    """For each model of a block, from the two halves of its number."""
    xp, bits = namespace(tree), tree.shape.bits
    low = _choice(tree, xp.arange(1 << bits // 2))
    high = _choice(tree, xp.arange(0, 1 << bits, 1 << bits // 2)[:, None])
    both = low.size + high.size, low.num_optional + high.num_optional, low.needs | high.needs
    return _Choice(*(x.ravel() for x in both))


def _factorise_each(matrix: Array, used: Array) -> Array:
    if namespace(matrix) is np:
        return factorise(matrix, used)
    return map_factorisations(functools.partial(factorise, matrix), used)


class _Block:
    """One block's factorisations, and the work that can follow them."""

    def __init__(self, tree: Tree, scoring: Scoring, number: Array) -> None:
        self.tree, self.scoring, shape = tree, scoring, tree.shape
        self.xp = namespace(tree)
        self.start = number << shape.bits
        own = _choice(tree, self.start)
        self.own = own._replace(size=own.size + shape.forced_columns)
        lanes = self.start + self.xp.arange(1 << shape.lane_bits)
        self.used = (lanes[:, None] >> tree.undoubled) & 1 == 1
        optional = tree.factor[shape.forced_columns :, shape.forced_columns :]
        factors = _factorise_each(optional, self.used)
        split = len(tree.undoubled)
        pivots = self.xp.diagonal(factors, axis1=1, axis2=2)[:, :split]
        self.full_rank = subsets.independent(pivots).all(axis=1)
        factors = self.xp.moveaxis(factors, 0, -1).copy()
        self.rows, self.rest = factors[:split], factors[split:, split:]

    def bound(self) -> Array:
        """No score here passes this, since none fits better than with all of its terms."""
        added = self.xp.arange(self.tree.shape.bits + 1)
        residual = self.xp.full(added.shape, (self.rest[-1, -1] ** 2).min())
        return self.scoring.score(
            self.own.size + added, self.own.num_optional + added, residual
        ).max()

    def visit(self, within: _Choice, cutoff: Array, summing: Array) -> tuple[Part, Array]:
        """The sums over the models that score at least ``cutoff``, and each one's score."""
        residual, valid, dropped = subsets.descend(self.rest, self.tree.shape.doubled)
        valid &= self.xp.tile(self.full_rank, 1 << len(dropped))
        if self.tree.needs is not None:
            numbers = self.start + self.xp.arange(len(valid))
            valid &= (within.needs | self.own.needs) & ~numbers == 0
        size = self.own.size + within.size
        score = self.scoring.score(size, self.own.num_optional + within.num_optional, residual)
        score = settled(self.xp.where(valid & (score >= cutoff), score, -np.inf))
        best = score.max()
        part = branch(
            summing & (best > -np.inf),
            lambda: self._add_up(score, best, size, residual, dropped),
            lambda: _nothing(self.tree)._replace(best=best),
        )
        return part, score

    def _add_up(
        self, score: Array, best: Array, size: Array, residual: Array, dropped: list[Array]
    ) -> Part:
        weight = settled(self.xp.exp(score - best))
        mean, square, noise = (weight * x for x in self.scoring.shrinkage(size, residual))
        leaves = settled(Moments(-mean[None], square[None, None], noise))
        moments = subsets.ascend(leaves, dropped)
        first, second, noise = subsets.extend(moments, moments, self.rows)
        used = self.xp.pad(self.used.T, ((0, len(self.rest)), (0, 0)), constant_values=True)
        moments = Moments(first * used, second * used * used[:, None], noise)
        moments = Moments(*(x.sum(axis=-1) for x in moments))
        return Part(best, *self._margins(weight), moments)

    def _margins(self, weight: Array) -> tuple[Array, Array, Array]:
        shape = self.tree.shape
        low, high = (digits(np.arange(1 << n), n) for n in (shape.bits // 2, -(-shape.bits // 2)))
        grid = weight.reshape(len(high), len(low))
        total = grid.sum()
        own = digits(self.start, shape.num_terms)[shape.bits :] * total
        inclusion = self.xp.concatenate([grid.sum(axis=0) @ low, grid.sum(axis=1) @ high, own])
        left, right = (np.eye(x.shape[1] + 1)[x.sum(axis=1)] for x in (high, low))
        pairs = left.T @ grid @ right
        count = self.own.num_optional + sum(np.indices(pairs.shape))
        matches = count.ravel()[:, None] == np.arange(shape.num_terms + 1)
        return total, inclusion, pairs.ravel() @ matches


class Part(NamedTuple):
    """Sums over some blocks, with weights relative to their best model."""

    best: Any
    weight: Any
    inclusion: Any
    counts: Any
    moments: Moments


def _nothing(tree: Tree) -> Part:
    xp = namespace(tree)
    terms, columns = tree.shape.num_terms, len(tree.factor) - tree.shape.forced_columns
    moments = Moments(*map(xp.zeros, (columns, (columns, columns), ())))
    return Part(xp.full((), -np.inf), xp.zeros(()), xp.zeros(terms), xp.zeros(terms + 1), moments)


def merge(parts: Part) -> Part:
    """Add up along a first axis."""
    xp, best = namespace(parts.best), parts.best.max()
    scale = xp.exp(parts.best - xp.where(best > -np.inf, best, 0))
    return jax.tree.map(lambda x: xp.tensordot(scale, x, 1), parts._replace(best=None))._replace(
        best=best
    )


class Visit(NamedTuple):
    """What `visit_blocks` finds."""

    total: Part
    bests: Array
    log_totals: Array
    """These two are for each block."""
    scores: Any
    """Of each model in the last block."""


def visit_blocks(
    tree: Tree, scoring: Scoring, numbers: Any, count: Any, cutoff: Any, summing: Any
) -> Visit:
    """Score the first ``count`` of these blocks, and add them up if ``summing``.

    Models that score under ``cutoff`` are left out, and a block that has no others is skipped.
    """
    xp = namespace(tree)
    within = _within_block(tree)
    nothing, no_scores = _nothing(tree), xp.full(1 << tree.shape.bits, -np.inf)

    def step(i: Array, past: Visit) -> Visit:
        block = _Block(tree, scoring, numbers[i])
        part, scores = branch(
            # The margin covers rounding and the error of an interpolated score.
            block.bound() + 1 >= cutoff,
            lambda: block.visit(within, cutoff, summing),
            lambda: (nothing, no_scores),
        )
        total = merge(jax.tree.map(lambda *pair: xp.stack(pair), past.total, part))
        here = xp.arange(len(numbers)) == i
        log_totals = xp.where(here, part.best + xp.log(part.weight), past.log_totals)
        return Visit(total, xp.where(here, part.best, past.bests), log_totals, scores)

    unvisited = xp.full(len(numbers), -np.inf)
    return repeat(count, step, Visit(nothing, unvisited, unvisited, no_scores))


def window_cutoff(best: Any, window: Any) -> Any:
    """The least score in Occam's window, whose width is on the scale of BIC."""
    return best - window / 2 - 1e-9


def finish(tree: Tree, part: Part, num_terms: int) -> Sums:
    """Bring in the forced columns and put all in the data's order, as a single chain."""
    xp, moments = namespace(part.best), part.moments
    if forced := tree.shape.forced_columns:
        moments = _extend(moments, tree.factor[:forced])
    order = xp.argsort(tree.columns)
    has_bit = xp.arange(num_terms)[:, None] == tree.terms
    inclusion = xp.where(has_bit.any(axis=1), has_bit @ part.inclusion, part.weight)
    first, second = moments.first[order], moments.second.diagonal()[order]
    return Sums(
        *(xp.asarray(x)[None] for x in (part.weight, inclusion, first, second, part.counts))
    )


def _extend(moments: Moments, rows: Array) -> Moments:
    moments = Moments(*(x[..., None] for x in moments))
    return Moments(*(x[..., 0] for x in subsets.extend(moments, moments, rows[..., None])))
