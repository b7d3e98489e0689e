"""The covariance of the data and the matrix of the loss, and the frame in which both are round.

Each is a number, a diagonal or a matrix, and keeps that form, so that p = 10,000 needs no matrix.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.methods.shrinkage import checks


class Frame(NamedTuple):
    """Coordinates ``y = W x`` that carry a rule for round problems over to a general one.

    ``W`` is a multiple of ``Q^(-1/2) Sigma^-1`` (Frontiers, Theorems 3.7 and 3.8). If a rule
    moves ``y`` by ``h(y)``, moving ``x`` by ``Sigma W' h / variance`` changes Stein's risk estimate
    by the same amount, times ``gain / variance``. So minimax rules stay minimax.
    """

    forward: Array
    """``W``, scaled so that the largest variance of ``y`` is ``variance``."""
    back: Array
    """``Sigma W' / variance``."""
    variance: Array
    """The largest eigenvalue of ``Sigma``."""
    gain: Array
    """The smallest eigenvalue of ``Q Sigma``."""
    spread: Array
    """The largest eigenvalue of ``Q Sigma`` over the smallest. At 1, ``y`` is spherical."""


def frame(covariance: Any, loss: Any, xp: Any = jnp) -> Frame:
    """The frame for ``X ~ N(theta, covariance)`` and the loss ``(d - theta)' loss (d - theta)``."""
    if max(covariance.ndim, loss.ndim) < 2:
        products, variance = covariance * loss, covariance.max()
        scale = xp.sqrt(products.min() * variance / loss)
        spread = products.max() / products.min()
        return Frame(scale / covariance, scale / variance, variance, products.min(), spread)
    p = max((*covariance.shape, *loss.shape))
    covariance, loss = (m if m.ndim == 2 else m * xp.eye(p) for m in (covariance, loss))
    values, vectors = xp.linalg.eigh(loss)
    root, inverse_root = ((vectors * values**power) @ vectors.T for power in (0.5, -0.5))
    products = xp.linalg.eigvalsh(root @ covariance @ root)
    variance = xp.linalg.eigvalsh(covariance)[-1]
    scaled = xp.sqrt(products[0] * variance) * inverse_root
    forward = xp.linalg.solve(covariance, scaled).T
    return Frame(forward, scaled / variance, variance, products[0], products[-1] / products[0])


def times(matrix: Any, x: Any) -> Any:
    """The product with one vector."""
    return matrix @ x if matrix.ndim == 2 else matrix * x


def quadratic(matrix: Array, x: Array) -> Array:
    """``x' matrix x``."""
    return jnp.sum(x * times(matrix, x))


def factor(covariance: Array) -> Array:
    """``L`` such that ``L L'`` is the covariance."""
    return jnp.linalg.cholesky(covariance) if covariance.ndim == 2 else jnp.sqrt(covariance)


def minimax_risk(covariance: Any, loss: Any, p: int) -> Any:
    """``trace(loss covariance)``: the risk of the observation itself."""
    if covariance.ndim == loss.ndim == 2:
        return (covariance * loss).sum()
    first, second = (m.diagonal() if m.ndim == 2 else m for m in (covariance, loss))
    return p * (first * second).mean()


def positive_definite(name: str, value: Any, p: int) -> Any:
    """A checked covariance or loss matrix."""
    matrix = checks.array(name, value, most_axes=2)
    checks.length(name, matrix, p)
    if not checks.is_concrete(matrix):
        return matrix
    if matrix.ndim < 2:
        if matrix.min() <= 0:
            raise InputError(
                f"{name} must be positive definite, but {matrix.min():g} is on its diagonal."
            )
        return matrix
    scales = np.sqrt(positive_definite(name, matrix.diagonal(), p))
    unit = matrix / np.outer(scales, scales)
    if np.abs(unit - unit.T).max() > 1e-7:
        raise InputError(f"{name} must be symmetric. If this is a factor L, pass L @ L.T.")
    if np.linalg.eigvalsh(unit)[0] <= 4 * p * np.finfo(float).eps:
        raise InputError(
            f"{name} must be positive definite, but its smallest eigenvalue is "
            f"{np.linalg.eigvalsh(matrix)[0]:.3g}. Check its entries, and drop any coordinate "
            "that is a combination of the others."
        )
    return (matrix + matrix.T) / 2


def checked(covariance: Any, loss: Any, df: Any, p: int) -> tuple[Any, Any, Any]:
    """The three arguments that describe a problem."""
    df = None if df is None else checks.number("df", df, positive=True)
    return positive_definite("covariance", covariance, p), positive_definite("loss", loss, p), df
