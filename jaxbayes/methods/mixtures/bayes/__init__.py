"""The Bayesian engine: posterior draws, evidence and DIC, as pure functions of fixed shapes."""

from jaxbayes.methods.mixtures.bayes.evidence import (
    NUM_PARTICLES,
    Integrated,
    UnitIntegrated,
    integrate,
    unit_information,
)
from jaxbayes.methods.mixtures.bayes.gibbs import Draws, draw

__all__ = [
    "NUM_PARTICLES",
    "Draws",
    "Integrated",
    "UnitIntegrated",
    "draw",
    "integrate",
    "unit_information",
]
