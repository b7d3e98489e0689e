"""Intercepts and slopes that vary by group."""

from collections.abc import Mapping, Sequence
from typing import Any

from jaxbayes.core.errors import InputError
from jaxbayes.methods.regression.families.base import Family, Rows, Scale
from jaxbayes.methods.regression.parts.base import Built


def build(
    groups: Sequence[Any],
    family: Family,
    rows: Rows,
    scale: Scale,
    given: Mapping[str, Any],
    stretch: float,
) -> list[Built]:
    """A part for each `Group`."""
    raise InputError("Terms such as (1 | group) are not supported.")
