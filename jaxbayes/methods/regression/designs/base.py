"""A `Model` from independent priors."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxbayes.inference.model import Model
from jaxbayes.inference.sources import Params, Prior


def with_priors(
    terms_fn: Callable[[Params, Any], Array], priors: Mapping[str, Any], data: dict[str, Any]
) -> Model:
    """``terms_fn(params, data)`` is each unit's log-likelihood, and ``data["y"]`` is observed.

    Each prior is a NumPyro distribution of its parameter's whole shape.
    """

    def log_prior(params: Params, data: Any) -> Any:
        return sum(prior.log_prob(params[name]).sum() for name, prior in priors.items())

    def sample(key: Array, data: Any) -> Params:
        keys = jax.random.split(key, len(priors))
        return {name: x.sample(key) for key, (name, x) in zip(keys, priors.items(), strict=True)}

    def log_joint(params: Params, data: Any) -> Array:
        return terms_fn(params, data).sum() + log_prior(params, data)

    return Model(
        log_joint,
        {name: x.support.feasible_like(np.zeros(x.shape())) for name, x in priors.items()},
        data=data,
        constraints={name: prior.support for name, prior in priors.items()},
        prior=Prior(sample, log_prior),
        observed="y",
        pointwise=terms_fn,
    )


def normal_rule(spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and log weights for a standard normal. Even spacing suits a narrow peak anywhere."""
    nodes = np.linspace(-7, 7, 2 * int(np.ceil(7 / spacing)) + 1)
    return nodes, -(nodes**2) / 2 - np.log(np.exp(-(nodes**2) / 2).sum())
