"""Labels, numbers and lists as plain text, before any format's escapes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from jaxbayes.core.text import printable, to_precision
from jaxbayes.runner.config import Config

UNDEFINED = "n/a"


def shortened(text: str, width: int) -> str:
    """Without its middle if it is too long, since similar labels often differ at the end."""
    if len(text) <= width:
        return text
    tail = width // 3
    return f"{text[: width - tail - 1]}…{text[-tail:]}"


def named(name: str, level: Any) -> str:
    """``n=20`` for a factor. A method or a measure needs only its own name."""
    return str(level) if name in ("method", "measure") else f"{name}={level}"


def place(row: Mapping[str, Any], names: Sequence[str]) -> str:
    """Such as ``n=20, effect=0.5, bayes``."""
    return ", ".join(named(name, row[name]) for name in names)


def pairing(config: Config, name: str) -> str:
    """A sentence for a measure that compares methods, which its name alone may not say."""
    measure = config.measures.get(name)
    if measure is None or measure.versus is None:
        return ""
    if measure.kind == "relative_efficiency":
        meaning = f"the method's efficiency relative to {measure.versus}"
    else:
        meaning = f"the method's {measure.kind} minus that of {measure.versus}"
    return printable(f"{name} is {meaning}, on the same data.")


def counted(count: int, noun: str) -> str:
    """Such as ``1 cell`` or ``1,200 cells``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[Any], limit: int, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    more = [f"and {len(items) - limit:,} more"] if len(items) > limit else []
    return separator.join([*map(printable, items[:limit]), *more])


def estimate(value: float, se: float) -> tuple[str, str]:
    """A value and its error, to the same decimal place. A value that is NaN has no error."""
    if math.isnan(value):
        return UNDEFINED, ""
    if math.isnan(se):
        return to_precision(value, se), UNDEFINED
    error = to_precision(se, se) if 1e-11 <= se < 1e12 else f"{se:.2g}"
    return to_precision(value, se), error


def plus_minus(text: str, error: str) -> str:
    """``text ± error``, or the text alone."""
    return f"{text} ± {error}" if error else text


def duration(seconds: float) -> str:
    """To three digits, in a unit that suits."""
    for unit, size in (("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"
