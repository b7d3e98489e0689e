"""The information criteria, as ``rule(fits, y)``: a score for each G, where lower is better."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxbayes.methods.mixtures.fits import Fits


def bic(fits: Fits, y: Any = None) -> Any:
    """``-2 log L + k log n``, for ``k`` parameters and ``n`` rows."""
    return -2 * fits.log_likelihood + fits.num_parameters * _log(fits.num_rows)[..., None]


def aic(fits: Fits, y: Any = None) -> Any:
    """``-2 log L + 2 k``."""
    return -2 * fits.log_likelihood + 2 * fits.num_parameters


def icl(fits: Fits, y: Any = None) -> Any:
    """BIC for the data and their most probable components (Biernacki et al. 2000)."""
    return bic(fits) + 2 * (fits.log_likelihood - fits.classified_log_likelihood)


def bic2(fits: Fits, y: Any = None) -> Any:
    """BIC with each component's parameters charged for its own rows (*Frontiers* 4.1.1).

    The printed formula has the penalties' signs reversed.
    """
    weights, size = fits.mixtures.weights, fits.mixtures.location.shape[-1]
    own = fits.family.num_parameters(2, size) - fits.family.num_parameters(1, size) - 1
    shares = weights + 1e-4 / fits.num_rows[..., None, None]
    return bic(fits) + own * ((weights > 0) * _log(shares)).sum(axis=-1)


RULES = {"bic": bic, "aic": aic, "icl": icl, "bic2": bic2}


def _log(x: Any) -> Any:
    """NumPy's for fits on the host, where JAX would compile each operation."""
    return jnp.log(x) if isinstance(x, jax.Array) else np.log(x)
