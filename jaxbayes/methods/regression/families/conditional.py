"""Matched sets."""

from jaxbayes.methods.regression.families.base import Family

FAMILIES: tuple[Family, ...] = ()
