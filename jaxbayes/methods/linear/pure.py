"""The fixed-shape functions of the linear family, which run under ``jit`` and ``vmap``."""

from jaxbayes.methods.linear.sparse.tuning import demi_lasso, lasso, sparse_bayes

__all__ = ["demi_lasso", "lasso", "sparse_bayes"]
