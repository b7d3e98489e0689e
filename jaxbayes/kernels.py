"""The `jaxbayes_kernels` package, under the engine's own name."""

from jaxbayes_kernels import batching, glm, linear, priors, quasirandom, random, special

__all__ = ["batching", "glm", "linear", "priors", "quasirandom", "random", "special"]
