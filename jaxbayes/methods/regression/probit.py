"""Probit regression under Zellner's g-prior, with the Gibbs sampler of Albert and Chib (1993)."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.linalg import solve_triangular
from jax.typing import ArrayLike

from jaxbayes.core.errors import InputError
from jaxbayes.core.program import is_traced
from jaxbayes.inference import arrays
from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import Gibbs, Params, Prior
from jaxbayes_kernels import glm, priors, random

Data = dict[str, Array]


def probit_model(X: ArrayLike, y: ArrayLike, *, g: float | None = None) -> Model:
    """``P(y = 1) = Phi(X beta)`` with ``beta ~ Normal(0, g (X'X)^-1)`` (*Frontiers* 14.1.1).

    The model supports every sampler and estimator. Its data are ``{"X": X, "y": y}``.

    Parameters
    ----------
    X
        Shape ``(n, p)``, of full column rank. Include a column of ones for an intercept.
    y
        Shape ``(n,)``, of zeros and ones.
    g
        The prior's scale. The default is ``n``, which gives it the weight of one observation.
    """
    data = {"X": arrays.widened(X, "X"), "y": arrays.widened(y, "y")}
    data = {name: value.astype(jnp.result_type(float)) for name, value in data.items()}
    _check(data["X"], data["y"], g)
    parts = _Probit(g)
    return Model(
        parts.log_joint,
        {"beta": np.zeros(data["X"].shape[1])},
        data=data,
        prior=Prior(parts.sample_prior, parts.log_prior),
        gibbs=Gibbs(parts.sample_latent, parts.sample_params, parts.log_conditional),
        observed="y",
        pointwise=parts.pointwise,
    )


@dataclass(frozen=True, eq=False)
class _Probit:
    """Below, ``R'R = X'X + X'X / g`` is the precision of ``beta`` given the latent ``z``.

    The latent summary is ``R^-T X' z``, so that ``R beta`` is that plus standard normal noise.
    """

    g: Any

    def _scale(self, data: Data) -> Any:
        return len(data["y"]) if self.g is None else self.g

    def _prior_factor(self, data: Data) -> Array:
        return priors.g_prior_factor(data["X"], self._scale(data))

    def _factor(self, data: Data) -> Array:
        return self._prior_factor(data) * (1 + self._scale(data)) ** 0.5

    def _root(self, data: Data) -> Array:
        """``R^-1``. It is computed once, where a solve would call LAPACK in every sweep."""
        return solve_triangular(self._factor(data), jnp.eye(data["X"].shape[1]))

    def log_prior(self, params: Params, data: Data) -> Array:
        return priors.multivariate_normal_log_density(params["beta"], 0, self._prior_factor(data))

    def log_joint(self, params: Params, data: Data) -> Array:
        log_likelihood = glm.probit_log_likelihood(params["beta"], data["X"], data["y"])
        return log_likelihood + self.log_prior(params, data)

    def pointwise(self, params: Params, data: Data) -> Array:
        return glm.probit_log_terms(data["X"] @ params["beta"], data["y"])

    def sample_prior(self, key: Array, data: Data) -> Params:
        root = self._root(data) * (1 + self._scale(data)) ** 0.5
        return {"beta": root @ random.normal(key, (len(root),))}

    def sample_latent(self, key: Array, params: Params, data: Data) -> Array:
        # Flipping the rows with y = 0 makes every latent variable positive.
        signed = data["X"].T * (2 * data["y"] - 1)
        mean = params["beta"] @ signed
        return (mean + random.truncated_normal(key, -mean)) @ (signed.T @ self._root(data))

    def sample_params(self, key: Array, latent: Array, data: Data) -> Params:
        noisy = latent + random.normal(key, latent.shape)
        return {"beta": self._root(data) @ noisy}

    def log_conditional(self, params: Params, latent: Array, data: Data) -> Array:
        mean = self._root(data) @ latent
        return priors.multivariate_normal_log_density(params["beta"], mean, self._factor(data))


def _check(X: Any, y: Any, g: Any) -> None:
    if X.ndim != 2 or y.shape != X.shape[:1] or not X.size:
        raise InputError(f"X must have shape (n, p) and y (n,), but got {X.shape} and {y.shape}.")
    if not (g is None or is_traced(g) or (isinstance(g, Real) and 0 < float(g) < math.inf)):
        raise InputError(f"g must be a positive number, not {g!r}.")
    if is_traced((X, y)):
        return
    X, y = np.asarray(X), np.asarray(y)
    for row in np.flatnonzero((y != 0) & (y != 1))[:1]:
        raise InputError(f"y must hold only 0 and 1, but y[{row}] is {y[row]:g}. Recode it.")
    if not np.isfinite(X).all():
        raise InputError("X contains an infinite value. Drop or fill those rows first.")
    norms = np.linalg.norm(X, axis=0)
    if not norms.all() or np.linalg.matrix_rank(X / norms) < X.shape[1]:
        raise InputError(
            "The columns of X are linearly dependent, so the g-prior is not defined. "
            "Drop a redundant column."
        )
