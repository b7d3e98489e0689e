"""Log densities, special functions and random variates.

Every function is pure, works under ``jit``, ``vmap`` and ``grad``, and returns the floating
type of its input. Importing this package changes no JAX setting.
"""

from jaxbayes_kernels import batching, glm, linear, links, priors, quasirandom, random, special

__all__ = ["batching", "glm", "linear", "links", "priors", "quasirandom", "random", "special"]
