"""The Bayesian engine: posterior draws, evidence and DIC, as pure functions of fixed shapes."""

from jaxbayes.methods.mixtures.bayes.evidence import (
    Integrated,
    UnitIntegrated,
    default_particles,
    integrate,
    pool,
    unit_information,
)
from jaxbayes.methods.mixtures.bayes.gibbs import Draws, draw

__all__ = [
    "Draws",
    "Integrated",
    "UnitIntegrated",
    "default_particles",
    "draw",
    "integrate",
    "pool",
    "unit_information",
]
