"""Proper priors for a binomial probability or a normal mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import jax


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Point:
    """All the mass at one value. A plain number means the same."""

    value: float


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Beta:
    """The beta distribution, cut to an interval. The default is uniform."""

    a: float = 1.0
    b: float = 1.0
    lower: float = field(default=0.0, metadata={"static": True})
    upper: float = field(default=1.0, metadata={"static": True})


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Normal:
    """The normal distribution, cut to an interval. ``mean`` and ``sd`` are those before the cut."""

    mean: float = 0.0
    sd: float = 1.0
    lower: float = field(default=-math.inf, metadata={"static": True})
    upper: float = field(default=math.inf, metadata={"static": True})


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Mixture:
    """A mixture of priors. The weights are normalised, and are equal by default."""

    components: Sequence[Prior]
    weights: Sequence[float] | None = None


Prior = float | Point | Beta | Normal | Mixture
