"""Numbers and names as text."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

# Controls, line separators, overrides of the writing direction, and what XML forbids.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(value: Any) -> str:
    """One line of text. A character that would act, not show, is written as its escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def to_precision(value: float, se: float) -> str:
    """``value``, to the second digit of its standard error."""
    if not 0 < se < math.inf:
        return f"{value:.6g}"
    digits = max(1 - math.floor(math.log10(se)), 0)
    return f"{value:.{digits}f}" if digits <= 12 and abs(value) < 1e12 else f"{value:.12g}"


def with_error(value: float, se: float) -> str:
    """``value ± se``."""
    return f"{to_precision(value, se)} ± {se:.2g}"


def with_nulls(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row for JSON, which has only null for a number that is not finite."""
    return {k: None if isinstance(x, float) and not math.isfinite(x) else x for k, x in row.items()}


def element_names(name: str, shape: tuple[int, ...]) -> list[str]:
    """``name`` for a scalar, and ``name[0]``, ``name[1]``, ... for an array."""
    return [name + str(list(index) or "") for index in np.ndindex(shape)]
