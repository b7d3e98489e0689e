"""Linear models: which predictors matter, and what they predict."""

from jaxbayes.methods.linear.sparse.fitting import demi_lasso, lasso, sparse_bayes
from jaxbayes.methods.linear.sparse.results import SparseFit

__all__ = ["SparseFit", "demi_lasso", "lasso", "sparse_bayes"]
