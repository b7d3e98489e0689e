"""Regression models."""

from jaxbayes.methods.regression.probit import probit_model

__all__ = ["probit_model"]
