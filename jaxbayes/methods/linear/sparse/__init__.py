"""The lasso, sparse Bayesian learning and the demi-Bayesian lasso (Frontiers 10.2)."""
