"""Lifetimes that are the first or the last of a random number of times."""

from jaxbayes.methods.regression.families.base import Family

FAMILIES: tuple[Family, ...] = ()
