"""Averaging over the subsets of a linear model's terms."""
