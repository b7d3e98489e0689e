"""Finite mixtures: fitting them, and choosing the number of components."""

from jaxbayes.methods.mixtures import priors, pure
from jaxbayes.methods.mixtures.components import Components
from jaxbayes.methods.mixtures.fits import Fits
from jaxbayes.methods.mixtures.results import Selection, Selections
from jaxbayes.methods.mixtures.selection import select, select_many

__all__ = [
    "Components",
    "Fits",
    "Selection",
    "Selections",
    "priors",
    "pure",
    "select",
    "select_many",
]
