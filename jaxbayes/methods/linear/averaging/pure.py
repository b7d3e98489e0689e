"""Model averaging with fixed shapes, for ``jit``, ``vmap`` and studies."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.inference.status import Status, first_failure
from jaxbayes.methods.linear.averaging import chains, discovery, enumeration, fits, layout, sums
from jaxbayes.methods.linear.averaging.discovery import Models
from jaxbayes.methods.linear.averaging.priors import Priors
from jaxbayes.methods.linear.averaging.problem import Problem
from jaxbayes.methods.linear.averaging.terms import Terms
from jaxbayes_kernels import random


class Averaged(NamedTuple):
    """Posterior means in the data's units. A prediction is ``intercept + x @ coefficients``."""

    inclusion: Array
    inclusion_se: Array
    frequency: Array
    """For a sampler, the plain share of its models that had each term. Otherwise ``inclusion``."""
    coefficients: Array
    sd: Array
    intercept: Array
    status: Array

    @property
    def reliable(self) -> Array:
        """Whether every check passed."""
        return self.status == Status.OK.value


class _Posed(NamedTuple):
    problem: Problem
    centre: Array
    scale: Array
    """These two have the response last."""

    def report(self, total: sums.Sums, status: Any, visits: Array | None = None) -> Averaged:
        found, units = sums.pool(total), self.scale[-1] / self.scale[:-1]
        frequency = found.inclusion if visits is None else visits.sum(axis=0) / total.weight.sum()
        intercept = self.centre[-1] - self.centre[:-1] @ (found.mean * units)
        is_finite = jnp.isfinite(self.centre).all() & jnp.isfinite(found.mean).all()
        status = first_failure((is_finite, Status.NOT_FINITE), (False, status))
        coefficients = found.mean * units, found.sd * units, intercept
        return Averaged(found.inclusion, found.inclusion_se, frequency, *coefficients, status)


def _pose(
    x: Any,
    y: Any,
    *,
    terms: Terms | None = None,
    intercept: bool = True,
    noise_sd: Any = None,
    **priors: Any,
) -> _Posed:
    if jnp.ndim(x) != 2 or jnp.shape(y) != jnp.shape(x)[:1]:
        raise InputError(f"x must be (n, p) and y (n,), not {jnp.shape(x)} and {jnp.shape(y)}.")
    terms = terms or Terms((1,) * x.shape[1])
    if sum(terms.widths) != x.shape[1]:
        raise InputError(f"terms has {sum(terms.widths)} columns, but x has {x.shape[1]}.")
    if noise_sd is not None and priors.get("prior") != "g":
        raise InputError("A known noise_sd needs prior='g'.")
    data = jnp.column_stack([x, y]).astype(float)
    centre = data.mean(axis=0) * intercept
    length = jnp.linalg.norm(data - centre, axis=0)
    # A constant becomes a column of zeros, which no model can have.
    varies = length > 100 * jnp.finfo(data.dtype).eps * jnp.linalg.norm(data, axis=0)
    scale = jnp.where(varies, length, 1)
    data = varies * (data - centre) / scale
    variance = None if noise_sd is None else (noise_sd / scale[-1]) ** 2
    problem = Problem(data[:, :-1], data[:, -1], terms, Priors(**priors), intercept, variance)
    return _Posed(problem, jnp.where(varies[-1], centre, jnp.nan), scale)


def average(
    key: Array,
    x: Any,
    y: Any,
    *,
    method: str = "auto",
    window: Any = None,
    num_chains: int = 8,
    num_steps: int = 2**14,
    num_warmup: int | None = None,
    places: int | None = None,
    **model: Any,
) -> Averaged:
    """`linear.average` with a fixed amount of work.

    Parameters
    ----------
    method
        ``auto``, ``exact``, ``tempered``, ``gibbs``, ``nott-kohn`` or ``mc3``.
    window
        Occam's window, for ``exact``.
    num_chains, num_steps, num_warmup
        A step looks at one term. Steps are rounded up to a multiple of 256, and the warm-up is a
        quarter as many again by default. A single chain gives no error and no check of agreement.
    places
        The columns in the largest model that the chains have room for, past 96 columns.
    **model
        The priors of `linear.average`, of which ``g`` may be traced; ``terms``, a `Terms`;
        ``intercept=False``; and ``noise_sd``, if it is known. Copies of a column are not merged.
    """
    check_choice("method", method, ["auto", "exact", *chains.RULES])
    posed = _pose(x, y, **model)
    method = layout.choose_method(method, posed.problem.terms)
    if method == "exact":
        return posed.report(_enumerate(posed.problem, window), Status.OK)
    if window is not None:
        raise InputError("Occam's window needs method='exact', or search() and then combine().")
    space = jax.tree.map(jnp.asarray, posed.problem.space(places))
    starting, key = jax.random.split(key)
    uniforms = random.uniform(starting, (num_chains, len(space.widths) + 1))
    lengths = num_steps // 4 if num_warmup is None else num_warmup, num_steps
    advance = jax.vmap(functools.partial(chains.advance, method=method), (0, 0, None, None))

    def stage(chain: chains.Chain, given: tuple[Array, Array]) -> tuple[chains.Chain, Any]:
        found = advance(given[0], chain, space, given[1])
        return found.chain, (found.tally, found.drift.max())

    given = jax.random.split(key, (2, num_chains)), -(-np.array(lengths) // chains.ROUND)
    both = jax.lax.scan(stage, chains.start(uniforms, space.room, method), given)[1]
    tally, drift = jax.tree.map(lambda x: x[1], both)
    found = posed.report(tally.sums, chains.verdict(tally, drift), tally.visits)
    return found._replace(inclusion_se=found.inclusion_se * (1 if num_chains > 1 else jnp.nan))


def _enumerate(problem: Problem, window: Any) -> sums.Sums:
    tree = layout.arrange(problem.x, problem.y, problem.terms)
    tree, scoring = jax.tree.map(jnp.asarray, (tree, problem.scoring()))
    blocks = tree.shape.num_blocks
    visit = functools.partial(enumeration.visit_blocks, tree, scoring, jnp.arange(blocks), blocks)
    cutoff = -jnp.inf
    if window is not None:
        cutoff = enumeration.window_cutoff(visit(cutoff, False).total.best, window)
    return enumeration.finish(tree, visit(cutoff, True).total, len(problem.terms.widths))


def search(
    key: Array,
    x: Any,
    y: Any,
    *,
    method: str = "shotgun",
    num_steps: int | None = None,
    keep: int | None = None,
    places: int | None = None,
    **model: Any,
) -> Models:
    """The best ``keep`` models met by ``fincs``, ``shotgun``, ``without-replacement`` or ``mc3``.

    Their scores are log posteriors, up to a constant. The other arguments are as in `average`.
    """
    check_choice("method", method, discovery.ROUNDS)
    space = _pose(x, y, **model).problem.space(places)
    steps, usual = discovery.usual_effort(method, len(space.widths))
    rounds = -(-(num_steps or steps) // discovery.steps_in_round(method, keep or usual))
    return discovery.explore(key, space, rounds, method=method, keep=keep or usual)


def combine(
    models: Models, x: Any, y: Any, *, window: Any = None, places: int | None = None, **model: Any
) -> Averaged:
    """Average over listed models, weighted by their scores and fitted to these data.

    The data need not be those that gave the scores. ``window`` may be a vector, and every field
    then gains its axis. The status is ``VISITED_ONLY`` unless the list holds every model.
    """
    posed = _pose(x, y, **model)
    problem, factor = posed.problem, jnp.column_stack([posed.problem.x, posed.problem.y])
    if len(factor) > factor.shape[1]:
        factor = fits.triangle(problem.x, problem.y)
    places = min(places or problem.largest, problem.largest)
    scoring = jax.tree.map(jnp.asarray, problem.scoring(places))
    chosen = models.masks[:, problem.terms.term_of]

    def fit_one(flags: Array) -> fits.Fits:
        found = fits.fit(factor[:, :-1], factor[:, -1], flags[None], places)
        return jax.tree.map(lambda leaf: leaf[0], found)

    found = fits.map_factorisations(fit_one, chosen)
    shrinkage = scoring.shrinkage(found.used.sum(axis=1), found.residual)
    listed = models.scores > -jnp.inf
    status = first_failure(
        ((~listed | (chosen.sum(axis=1) <= places)).all(), Status.CROWDED),
        ((~listed | found.full_rank).all(), Status.NOT_FINITE),
        (listed.sum() >= 2.0**problem.terms.num_optional, Status.VISITED_ONLY),
    )

    def within(window: Array) -> Averaged:
        best = models.scores.max()
        kept = models.scores >= enumeration.window_cutoff(best, window)
        weights = jnp.where(kept, jnp.exp(models.scores - best), 0)
        total = fits.add_up(found, shrinkage, models.masks, weights, problem.terms)
        result = posed.report(jax.tree.map(lambda leaf: leaf[None], total), status)
        return result._replace(inclusion_se=result.inclusion_se * jnp.where(status, jnp.nan, 1))

    window = jnp.asarray(jnp.inf if window is None else window, float)
    return jax.vmap(within)(window) if window.ndim else within(window)
