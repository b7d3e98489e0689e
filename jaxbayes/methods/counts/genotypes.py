"""The posterior of three genotypes' frequencies, by quadrature, in NumPy or JAX (*Frontiers* 2.1).

The frequencies of AA, aa and Aa are in proportion to ``exp(a)``, ``exp(-a)`` and ``2 exp(u)``. The
likelihood is log-concave in ``(a, u)``, and equilibrium is ``u = 0``, where the priors jump.
``theta`` is the divergence from equilibrium, from 0 to log 2, and ``omega`` the frequency of A.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import interpolate, special

from jaxbayes.core.either import namespace
from jaxbayes.inference import quadrature

PRIORS = ("reference", "reference-beta", "dirichlet")
# In each half of u, and in a. The fewer serve above this many heterozygotes.
NODES, FEWER_NODES, FEW_MIXED = (32, 81), (20, 21), 12

_LOG_TWO = np.log(2)
# The tables span these logits of theta / log 2.
_LOWEST, _HIGHEST, _ENTRIES = -64.0, 32.0, 8193


class Intrinsic(NamedTuple):
    """The expected log likelihood ratio against equilibrium, and P(too many heterozygotes)."""

    d: Any
    excess: Any


class _Point(NamedTuple):
    theta: Any
    theta_variance: Any
    rarer: Any
    """The lesser of omega and 1 - omega."""
    log_product: Any
    """Of the three frequencies."""
    log_total: Any


def hardy_weinberg(
    n_AA: Any, n_Aa: Any, n_aa: Any, prior: str = "reference", nodes: tuple[int, int] = NODES
) -> Intrinsic:
    """The intrinsic statistic of checked counts, which may be arrays of loci."""
    theta, u, shares = posterior(n_AA, n_Aa, n_aa, prior, nodes)
    d = (n_AA + n_Aa + n_aa) * (shares * theta).sum(axis=-1)
    return Intrinsic(d, (shares * (u > 0)).sum(axis=-1).clip(0, 1))


def posterior(
    n_AA: Any, n_Aa: Any, n_aa: Any, prior: str, nodes: tuple[int, int] = NODES
) -> tuple[Any, Any, Any]:
    """``theta``, ``u`` and the posterior share at each node, along a new last axis."""
    xp = namespace(n_AA, n_Aa, n_aa)
    first, mixed, second = (xp.asarray(x, float)[..., None, None] for x in (n_AA, n_Aa, n_aa))
    rare, common = xp.minimum(first, second), xp.maximum(first, second)
    u, outer_weights = (x[..., 0, :, None] for x in _outer(rare, mixed, common, nodes[0]))
    total = rare + mixed + common
    omega = (rare + mixed / 2 + 0.75) / (total + 1.5)
    centre = _allele_parameter(omega, u)
    ends = xp.exp(centre), xp.exp(-centre)
    between = 2 * xp.exp(u)
    variance = (4 + between * sum(ends)) / (sum(ends) + between) ** 2
    width = xp.minimum(((total + 1.5) * variance) ** -0.5, 1.5)
    reach = 7 * width + 8 * width**2
    # With equal alleles and almost no heterozygotes, the reference priors have a spike at a = 0.
    spike = xp.exp(u / 2)
    meets = (spike < width) & (-centre < 5 * width)
    shift, fineness = xp.where(meets, -centre, 0), 2 * xp.where(meets, spike, width)
    a, inner_weights = quadrature.spread(
        centre + shift, fineness, reach + shift, reach - shift, nodes[1]
    )
    point = _at(a, u)
    log_likelihood = (rare - common) * a + mixed * u - total * point.log_total
    log_terms = log_likelihood + _log_prior(prior, point, u) + outer_weights + inner_weights
    theta, u, log_terms = (
        xp.broadcast_to(x, a.shape).reshape(*a.shape[:-2], -1) for x in (point.theta, u, log_terms)
    )
    return theta, u, quadrature.normalised(log_terms)[0]


def _outer(rare: Any, mixed: Any, common: Any, count: int) -> tuple[Any, ...]:
    """Two rules in ``u``, which meet at zero if the posterior reaches it."""
    xp, (rare, mixed, common) = namespace(rare), (x + 0.5 for x in (rare, mixed, common))
    centre = xp.log(mixed / (2 * xp.sqrt(rare * common)))
    sd = xp.sqrt(1 / mixed + (1 / rare + 1 / common) / 4)
    lower, upper = -6.5 * sd - 8 / mixed, 6.5 * sd + 8 / rare
    cut = xp.where((lower < -centre) & (-centre < upper), -centre, 0)
    sides = [quadrature.between(centre, 2 * sd, *x, count) for x in ((lower, cut), (cut, upper))]
    return tuple(xp.concatenate(part, axis=-1) for part in zip(*sides, strict=True))


def _allele_parameter(omega: Any, u: Any) -> Any:
    """The ``a`` at which an allele has a frequency ``omega`` of at most a half."""
    xp = namespace(omega, u)
    lean = (1 - 2 * omega) * xp.exp(u)
    return xp.log(2 * omega / (lean + xp.sqrt(lean**2 + 4 * omega * (1 - omega))))


def _at(a: Any, u: Any) -> _Point:
    xp = namespace(a, u)
    first, half_mixed = xp.exp(a), xp.exp(u)
    second = 1 / first
    total = first + second + 2 * half_mixed
    carriers = first + half_mixed, second + half_mixed
    # Each is the log of a frequency over its value at equilibrium.
    logs = [
        xp.log(x * total / copies**2) for x, copies in zip((first, second), carriers, strict=True)
    ]
    pairs = list(zip((first, second, 2 * half_mixed), (*logs, u + sum(logs) / 2), strict=True))
    theta = sum(x * quadrature.excess(-log) for x, log in pairs) / total
    variance = sum(x * (log - theta) ** 2 for x, log in pairs) / total
    log_total = xp.log(total)
    return _Point(theta, variance, xp.minimum(*carriers) / total, u - 3 * log_total, log_total)


def _log_prior(prior: str, point: _Point, u: Any) -> Any:
    """As a density of ``(a, u)``. Each side of equilibrium has half of a reference prior."""
    xp, side = namespace(u), (u > 0) * 1
    if prior == "dirichlet":
        return point.log_product / 3
    if prior == "reference":
        # The Jeffreys prior times the sd of theta's estimate, times a function of theta.
        spread = xp.log(xp.maximum(point.theta_variance, 1e-300)) + point.log_product
        return spread / 2 + _look_up(_reference_table(), side, point.theta)
    least, at_edge = (_least_omega(side, x) for x in (point.theta, _edge_theta(side, point.rarer)))
    # Both ends of the gap come from the table, so that its errors cancel.
    gap = xp.maximum(at_edge - least, 1e-13 * least)
    spans = _arcsine_span(point.theta) * gap * xp.maximum(1 - 2 * least - gap, 1e-16)
    return xp.log(u**2 / spans + 1e-300) / 2 + point.log_product


def _arcsine_span(theta: Any) -> Any:
    return theta.clip(1e-100) * (_LOG_TWO - theta).clip(1e-16)


def _logit(theta: Any) -> Any:
    return namespace(theta).log(theta.clip(1e-100) / (_LOG_TWO - theta).clip(1e-16))


def _edge_theta(side: Any, omega: Any) -> Any:
    """Where no heterozygote is left, or on the side of excess, no rare homozygote."""
    xp, omega = namespace(omega), omega.clip(1e-100, 0.5 - 1e-16)
    entropy = -omega * xp.log(omega) - (1 - omega) * xp.log1p(-omega)
    odds = omega / (1 - omega)
    excess = (1 - 2 * omega) * xp.log1p(-(odds**2)) - 2 * omega * xp.log1p(-omega)
    return xp.where(side > 0, excess, entropy)


def _least_omega(side: Any, theta: Any) -> Any:
    return 0.5 / (1 + namespace(theta).exp(-_look_up(_edge_table(), side, theta)))


def _look_up(table: np.ndarray, side: Any, theta: Any) -> Any:
    xp = namespace(theta)
    place = (_logit(theta) - _LOWEST) * ((_ENTRIES - 1) / (_HIGHEST - _LOWEST))
    whole, entries = xp.clip(xp.floor(place), 0, _ENTRIES - 2), xp.asarray(table)
    index = whole.astype(int) + side * _ENTRIES
    return entries[index] + (place - whole) * (entries[index + 1] - entries[index])


def _tabulated(thetas: list[np.ndarray], values: list[np.ndarray]) -> np.ndarray:
    """Both sides end to end, continued as lines where rounding would spoil them."""
    grid, parts = np.linspace(_LOWEST, _HIGHEST, _ENTRIES), []
    for x, y in zip(map(_logit, thetas), values, strict=True):
        spline, inside = interpolate.CubicSpline(x, y), np.clip(grid, x[0], x[-1])
        parts.append(spline(inside) + spline(inside, 1) * (grid - inside))
    return np.concatenate(parts)


@cache
def _edge_table() -> np.ndarray:
    """The logit of twice the least omega that a theta allows."""
    logits = [np.arange(-70, 12, 0.1), np.arange(-35, 24, 0.1)]
    thetas = [_edge_theta(side, special.expit(x) / 2) for side, x in enumerate(logits)]
    return _tabulated(thetas, logits)


@cache
def _reference_table() -> np.ndarray:
    """``log(pi(theta) / Z(theta))``, where ``Z`` normalises the prior of omega given theta."""
    logits, angles = np.arange(-40, 22.1, 0.5), quadrature.gauss(24)
    theta, tables = _LOG_TWO * special.expit(logits), []
    for side, sign in enumerate((-1, 1)):
        edge = special.logit(_least_omega(side, theta))[:, None]
        omega = special.expit(edge * np.cos((angles[0] + 1) * np.pi / 4))
        steps = -edge * np.sin((angles[0] + 1) * np.pi / 4) * angles[1] * omega * (1 - omega)
        log_size, gap = np.full(omega.shape, -25.0), 29.0
        for _ in range(32):
            gap /= 2
            u = sign * np.exp(log_size + gap)
            point = _at(_allele_parameter(omega, u), u)
            log_size += gap * (point.theta < theta[:, None])
        information = point.theta_variance / u**2 / np.exp(point.log_product)
        shares, log_z = quadrature.normalised(np.log(information) / 2 + np.log(steps))
        log_marginal = -(shares * np.log(point.theta_variance)).sum(axis=1) / 2
        log_mass = quadrature.normalised(log_marginal + np.log(_arcsine_span(theta)))[1]
        tables.append(log_marginal - log_mass - log_z)
    return _tabulated([theta, theta], tables)
