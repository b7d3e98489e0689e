"""Continuous shrinkage priors."""
