"""Linear models: which predictors matter, and what they predict."""

from jaxbayes.methods.linear import pure
from jaxbayes.methods.linear.averaging.average import average
from jaxbayes.methods.linear.averaging.result import Average
from jaxbayes.methods.linear.continuous.fitting import shrink
from jaxbayes.methods.linear.continuous.results import ShrinkageFit
from jaxbayes.methods.linear.slopes.comparison import OrderedSlopes, ordered_slopes
from jaxbayes.methods.linear.sparse.fitting import demi_lasso, lasso, sparse_bayes
from jaxbayes.methods.linear.sparse.results import SparseFit

__all__ = [
    "Average",
    "OrderedSlopes",
    "ShrinkageFit",
    "SparseFit",
    "average",
    "demi_lasso",
    "lasso",
    "ordered_slopes",
    "pure",
    "shrink",
    "sparse_bayes",
]
