"""Finding the NumPyro priors whose mass is not one, and which so have no evidence."""

from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from numpyro import distributions
from numpyro.distributions import constraints

from jaxbayes.core.program import is_traced
from jaxbayes.inference.sources import IMPROPER

_SCALED = (
    "is scaled by handlers.scale or a subsampled plate, so it is not normalised. "
    "Scale the observed sites alone."
)
_WIDER = (
    "declares a support that is narrower than its density, so it is not normalised. "
    "Use a truncated distribution, or a TransformedDistribution."
)


def prior_problem(site: dict[str, Any]) -> str:
    """The end of a sentence on why a latent site's prior has no mass of one, or nothing."""
    found = list(layers(site["fn"]))
    # A prior is flat wherever it is masked.
    if masks(site["fn"]) or any(isinstance(x, distributions.ImproperUniform) for x in found):
        return IMPROPER
    scale = site["scale"]
    if scale is not None and (is_traced(scale) or np.any(np.asarray(scale) != 1)):
        return _SCALED
    return _WIDER if any(map(_has_narrowed_support, found)) else ""


def layers(distribution: Any) -> Iterator[Any]:
    """A distribution, and each one that it wraps."""
    yield distribution
    if hasattr(distribution, "base_dist"):
        yield from layers(distribution.base_dist)


def masks(distribution: Any) -> list[Any]:
    """The masks on a distribution, shaped to broadcast against its values."""
    return [
        layer._mask[(..., *[None] * layer.event_dim)] if jnp.ndim(layer._mask) else layer._mask
        for layer in layers(distribution)
        if isinstance(layer, distributions.MaskedDistribution) and layer._mask is not True
    ]


def _has_narrowed_support(distribution: Any) -> bool:
    """Whether a density of NumPyro's own over all real numbers has been given another support."""
    kinds = type(distribution).__mro__
    owner = next(kind for kind in kinds if "log_prob" in vars(kind))
    is_library = owner.__module__.startswith("numpyro.")
    was_real = vars(owner).get("support") in (constraints.real, constraints.real_vector)
    return is_library and was_real and distribution.support is not vars(owner)["support"]
