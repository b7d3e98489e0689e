"""Priors for the components. Each default moves with the data's units and offset.

The weights are ``Dirichlet(concentration)`` under all of them.
"""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.methods.mixtures.conjugate import Conjugate
from jaxbayes.methods.mixtures.families import Family, Mixture
from jaxbayes.methods.mixtures.laws.hierarchical import Hierarchical
from jaxbayes.methods.mixtures.laws.weibull import Weibull
from jaxbayes.methods.mixtures.laws.wishart import Wishart
from jaxbayes.methods.mixtures.sample import Sample

__all__ = [
    "NormalInverseWishart",
    "Prior",
    "RichardsonGreen",
    "UnitInformation",
    "WeibullGamma",
    "default",
]


@jax.tree_util.register_static
@dataclass(frozen=True, kw_only=True)
class RichardsonGreen:
    """The hierarchical prior of Richardson and Green (1997), for one column of range ``R``.

    Means are ``N(midrange, R^2 / kappa)``. Precisions are ``Gamma(alpha, beta)``, and their rate
    ``beta`` is ``Gamma(g, h / R^2)``. The defaults are the paper's.
    """

    kappa: float = 1.0
    alpha: float = 2.0
    g: float = 0.2
    h: float = 10.0
    concentration: float = 1.0

    def __post_init__(self) -> None:
        _freeze(self)

    def law(self, sample: Sample, family: Family, slots: int) -> Hierarchical:
        """The prior in the sample's standard units."""
        _require(self, family, "normal")
        if len(sample.centre) > 1:
            raise InputError(
                f"RichardsonGreen is for one column, not {len(sample.centre)}. "
                "Use NormalInverseWishart."
            )
        middle, width = _extent(sample)
        concentration, alpha, g = jnp.array([self.concentration, self.alpha, self.g])
        kappa, h = self.kappa / width**2, self.h / width**2
        return Hierarchical(family, concentration, middle, kappa, alpha, g, h)


@jax.tree_util.register_static
@dataclass(frozen=True, kw_only=True)
class NormalInverseWishart:
    """``cov ~ InverseWishart(dof, scatter)`` and ``location ~ N(mean, cov / kappa)``.

    Each variance of a diagonal or spherical covariance is ``scatter / chi^2(dof)``.

    Parameters
    ----------
    mean
        In the data's units: a number, or one for each column. The default is the data's mean.
    kappa
        How many rows the prior on a mean is worth.
    dof
        The default is the least whole number that gives ``cov`` a mean, which is then ``scatter``.
    scatter
        In the data's units, squared: a number, a diagonal or a matrix. The default is the
        diagonal of the data's variances.
    """

    mean: Any = None
    kappa: float = 0.01
    dof: float | None = None
    scatter: Any = None
    concentration: float = 1.0

    def __post_init__(self) -> None:
        _freeze(self, signed=("mean", "scatter"), ranks={"mean": 1, "scatter": 2})
        if self.scatter is None:
            return
        matrix = np.array(self.scatter, ndmin=1)
        matrix = np.diag(matrix) if matrix.ndim == 1 else matrix
        is_symmetric = matrix.shape == matrix.T.shape and np.allclose(matrix, matrix.T, atol=0)
        if not (is_symmetric and _is_positive_definite(matrix)):
            raise InputError(
                f"scatter must be symmetric and positive definite, not {self.scatter}."
            )

    def law(self, sample: Sample, family: Family, slots: int) -> Wishart:
        """The prior in the sample's standard units."""
        _require(self, family, "normal")
        size, block = len(sample.centre), _block_size(family, len(sample.centre))
        for name in ("mean", "scatter"):
            if set(np.shape(getattr(self, name))) - {size}:
                raise InputError(
                    f"The prior's {name} has shape {np.shape(getattr(self, name))}, "
                    f"but the data have {size} column(s)."
                )
        dof = block + 2.0 if self.dof is None else self.dof
        if dof <= block - 1:
            raise InputError(f"The prior's dof must exceed {block - 1} to be proper, not {dof}.")
        mean, scatter = jnp.zeros(size), jnp.eye(size)
        if self.mean is not None:
            mean = (jnp.array(self.mean) - sample.centre) / sample.spread
        if self.scatter is not None:
            given = jnp.array(self.scatter)
            given = given if given.ndim == 2 else given * jnp.eye(size)
            scatter = given / sample.spread / sample.spread[:, None]
        one = Conjugate(mean, jnp.asarray(self.kappa), jnp.asarray(dof), scatter)
        every = jax.tree.map(lambda x: jnp.broadcast_to(x, (slots, *x.shape)), one)
        return Wishart.of(family, every, jnp.asarray(self.concentration))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class UnitInformation:
    """Steele and Raftery's (2010) prior, which is worth one row in each component of a ``fit``.

    Each mean is ``N(fitted mean, cov)``. Each covariance is inverse Wishart about the fitted one,
    with the fewest whole degrees of freedom that give it a variance: five for one column.
    """

    fit: Mixture
    """In the sample's standard units, with its used slots first."""

    def conjugate(self, family: Family) -> Conjugate:
        """The prior of each slot."""
        _require(self, family, "normal")
        weights, location, scale = self.fit
        used, ones, size = weights > 0, jnp.ones_like(weights), location.shape[-1]
        covariance = jnp.where(used[:, None, None], scale @ scale.mT, jnp.eye(size))
        dof = (_block_size(family, size) + 4) * ones
        return Conjugate(jnp.where(used[:, None], location, 0), ones, dof, 3 * covariance)

    def law(self, sample: Sample, family: Family, slots: int) -> Wishart:
        """The prior in the sample's standard units."""
        law = Wishart.of(family, self.conjugate(family), jnp.ones(()))
        return replace(law, num_swaps=jnp.asarray(1))


@jax.tree_util.register_static
@dataclass(frozen=True, kw_only=True)
class WeibullGamma:
    """Gamma priors on each Weibull component's shape and scale, each given as ``(a, rate)``.

    Parameters
    ----------
    shape
        The default is ``(2, sd(log y) / 2)``. Its mean is about three times the shape that one
        component would need.
    scale
        In the data's units. The default is no gamma but a Weibull distribution, whose scale is
        ``sqrt(min y * max y)`` and whose shape is ``1 / log(max y / min y)``.
    """

    shape: tuple[float, float] | None = None
    scale: tuple[float, float] | None = None
    concentration: float = 1.0

    def __post_init__(self) -> None:
        _freeze(self, ranks={"shape": 1, "scale": 1})
        for name, pair in (("shape", self.shape), ("scale", self.scale)):
            if pair is not None and np.shape(pair) != (2,):
                raise InputError(f"{name} must be a pair (a, rate), not {pair}.")

    def law(self, sample: Sample, family: Family, slots: int) -> Weibull:
        """The prior in the sample's standard units."""
        _require(self, family, "weibull")
        centre, spread = sample.centre[0], sample.spread[0]
        shape = (2.0, 0.5) if self.shape is None else (self.shape[0], self.shape[1] / spread)
        middle, width = _extent(sample)
        location = (1.0, 1 / width, middle)
        if self.scale is not None:
            location = (self.scale[0], spread, -(centre + math.log(self.scale[1])) / spread)
        return Weibull(family, *jnp.array([self.concentration, *shape, *location]))


Prior = RichardsonGreen | NormalInverseWishart | UnitInformation | WeibullGamma


def default(family: Family, dimension: int) -> Prior:
    """The prior for this family and number of columns, where the user names none."""
    if family.name == "weibull":
        return WeibullGamma()
    is_hierarchical = dimension == 1 and family.covariance != "tied"
    return RichardsonGreen() if is_hierarchical else NormalInverseWishart()


def _block_size(family: Family, dimension: int) -> int:
    return dimension if family.is_dense else 1


def _extent(sample: Sample) -> tuple[Array, Array]:
    """The midrange and the range. Padding is zero, which is the mean, so it changes neither."""
    low, high = sample.points.values.min(), sample.points.values.max()
    return (low + high) / 2, high - low


def _require(prior: Prior, family: Family, name: str) -> None:
    if family.name != name:
        raise InputError(f"{type(prior).__name__} is for family={name!r}, not {family.name!r}.")


def _is_positive_definite(matrix: np.ndarray) -> bool:
    diagonal = np.diag(matrix)
    if (diagonal <= 0).any():
        return False
    return bool(np.linalg.eigvalsh(matrix / np.sqrt(np.outer(diagonal, diagonal)))[0] > 0)


def _freeze(prior: Any, signed: tuple[str, ...] = (), ranks: dict[str, int] | None = None) -> None:
    """Check each setting, and store it as floats and tuples so that the prior can be hashed."""

    def nested(array: np.ndarray) -> Any:
        return tuple(map(nested, array)) if array.ndim else float(array)

    for field in fields(prior):
        name, value = field.name, getattr(prior, field.name)
        if value is None and field.default is None:
            continue
        try:
            array = np.array(value, float)
        except TypeError, ValueError:
            array = np.array(np.nan)
        rank = (ranks or {}).get(name, 0)
        is_valid = array.size and np.isfinite(array).all() and (name in signed or (array > 0).all())
        if not is_valid or array.ndim > rank:
            kind = "finite" if name in signed else "positive"
            wanted = f"{kind} numbers" if rank else f"a {kind} number"
            raise InputError(f"The prior's {name} must be {wanted}, not {value!r}.")
        object.__setattr__(prior, name, nested(array))
