"""The fixed-shape functions of the linear family, which run under ``jit`` and ``vmap``."""

from jaxbayes.methods.linear.averaging.discovery import Models
from jaxbayes.methods.linear.averaging.pure import Averaged, average, combine, search
from jaxbayes.methods.linear.averaging.terms import Terms
from jaxbayes.methods.linear.continuous.means import shrink
from jaxbayes.methods.linear.slopes.factor import ordered_slopes
from jaxbayes.methods.linear.sparse.tuning import demi_lasso, lasso, sparse_bayes

__all__ = [
    "Averaged",
    "Models",
    "Terms",
    "average",
    "combine",
    "demi_lasso",
    "lasso",
    "ordered_slopes",
    "search",
    "shrink",
    "sparse_bayes",
]
