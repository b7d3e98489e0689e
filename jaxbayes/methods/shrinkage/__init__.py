"""Shrinkage estimators of many normal means, and their risk."""

from jaxbayes.methods.shrinkage import spherical
from jaxbayes.methods.shrinkage.marginals import (
    MultipleShrinkage,
    Power,
    Recentred,
    Strawderman,
    harmonic,
    uniform,
)

__all__ = [
    "MultipleShrinkage",
    "Power",
    "Recentred",
    "Strawderman",
    "harmonic",
    "spherical",
    "uniform",
]
