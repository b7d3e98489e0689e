"""Lifetimes of which a share never end."""

from jaxbayes.methods.regression.families.base import Family

FAMILIES: tuple[Family, ...] = ()
