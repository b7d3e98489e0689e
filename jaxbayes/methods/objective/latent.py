"""Approximate reference priors from a model's latent variables (*Frontiers* 2.2).

Two of them give improper posteriors, so they are curves to look at, and no fit accepts them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.inference import quadrature
from jaxbayes.methods import checks

_IMPROPER = {
    "student-t-df": "the likelihood levels off, and the prior falls as 1 / df",
    "negative-binomial": "the likelihood levels off, and the prior falls as 1 / shape",
}


@dataclass(frozen=True)
class LatentPrior:
    """The unnormalised prior of a model."""

    model: str

    def log_density(self, value: Any, mean: Any = 1.0) -> np.ndarray:
        """At the coefficients, the scale, the degrees of freedom or the gamma shape.

        ``mean`` is the negative binomial's mean, or a vector with that of each row.
        """
        if self.model == "probit":
            return np.zeros(checks.numbers("value", value).shape[:-1])
        if self.model == "student-t":
            return -np.log(checks.numbers("value", value, 0))
        why = " The information does not exist below that."
        if self.model == "student-t-df":
            df = checks.numbers("value", value, 4, why=why)[..., None]
            own = _trigamma_excess(df / 2) / 4
            cross, latent = -1 / (df - 2), df**2 * (df - 1) / (2 * (df - 2) * (df - 4))
        else:
            shape, means = checks.numbers("value", value, 2, why=why)[..., None], _means(mean)
            own, cross = _trigamma_excess(shape), -1 / (shape - 1)
            latent = len(means) * (means * shape / (shape - 1) + shape**2 / (shape - 2))
        return np.log(marginal_information(own[..., 0], cross, latent)) / 2

    def distribution(self) -> Any:
        """As an improper NumPyro distribution, for the scale or the coefficients of a model."""
        import numpyro.distributions as dist

        if self.model in _IMPROPER:
            raise InputError(
                f"The posterior under this prior is improper: {_IMPROPER[self.model]}. Use a "
                "proper prior, such as the default of regression.fit."
            )
        flat = dist.ImproperUniform(dist.constraints.real, (), ())
        is_flat = self.model == "probit"
        return (
            flat if is_flat else dist.TransformedDistribution(flat, dist.transforms.ExpTransform())
        )


def latent_prior(model: str) -> LatentPrior:
    """For ``probit``, ``student-t`` with known df, ``student-t-df`` or ``negative-binomial``."""
    check_choice("model", model, ("probit", "student-t", *_IMPROPER))
    return LatentPrior(model)


def marginal_information(own: Any, cross: Any, latent: Any) -> Any:
    """``|I| / |I_zz|`` for a parameter and independent latent variables, along the last axis.

    The arguments are the information's corner, the rest of its first row, and its diagonal.
    """
    return own - np.sum(np.square(cross) / latent, axis=-1)


def negative_binomial_log_mean_prior(mean: Any, most_shape: float) -> np.ndarray:
    """The log prior of the mean (2.2.13), with the shape held between 2 and ``most_shape``."""
    means, prior = checks.numbers("mean", mean, 0), LatentPrior("negative-binomial")
    most_shape = checks.number("most_shape", most_shape, 2, why=" Without it, no prior exists.")
    shapes, log_weights = quadrature.between(2.0, 0.01, 0.0, most_shape - 2)

    def at(mean: float) -> float:
        shares, _ = quadrature.normalised(prior.log_density(shapes, mean) + log_weights)
        return shares @ np.log(shapes / (mean * (mean + shapes))) / 2

    return np.vectorize(at)(means)


def _means(mean: Any) -> np.ndarray:
    return checks.numbers("mean", mean, 0).ravel()


def _trigamma_excess(x: np.ndarray) -> np.ndarray:
    """``psi'(x) - 1 / x``, whose terms cancel for a large ``x``."""
    return np.where(x > 1e4, (3 + 1 / x) / (6 * x**2), special.polygamma(1, x) - 1 / x)
