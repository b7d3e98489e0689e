"""The fixed-shape functions of the linear family, which run under ``jit`` and ``vmap``."""

from jaxbayes.methods.linear.continuous.means import shrink
from jaxbayes.methods.linear.slopes.factor import ordered_slopes
from jaxbayes.methods.linear.sparse.tuning import demi_lasso, lasso, sparse_bayes

__all__ = ["demi_lasso", "lasso", "ordered_slopes", "shrink", "sparse_bayes"]
