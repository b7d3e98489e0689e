"""Where a monotone curve that is measured with error meets a goal."""

import math
from collections.abc import Generator
from typing import NamedTuple

_MAX_HALVINGS = 40
# A point is at the goal within the first many standard errors. A slope is measured between two
# points that lie about the second many to either side.
_NEAR, _FAR = 2.0, 6.0


class Point(NamedTuple):
    """A level of the factor, and the measure there less the goal."""

    level: float
    gap: float
    se: float


class Root(NamedTuple):
    """The level at which the gap is zero. Where it or its error is NaN, ``problem`` says why."""

    value: float
    se: float
    problem: str = ""


Search = Generator[float, tuple[float, float], Root]
"""Yields each level to try, and is sent the gap there and its error."""


def search(low: float, high: float) -> Search:
    """Bisect until noise hides the side, then correct the last point by the local slope.

    Levels stay whole if the ends are. Only that point's error enters the result's, to first
    order, so it holds whether or not the levels share random numbers.
    """
    is_whole = isinstance(low, int)
    points: dict[float, Point] = {}

    def at(level: float) -> Generator[float, tuple[float, float], Point]:
        # Six digits keep the stored levels readable, unless the range needs more.
        digits = max(
            6 - math.floor(math.log10(abs(level) or 1)), 6 - math.floor(math.log10(high - low))
        )
        level = min(max(round(level) if is_whole else round(level, digits), low), high)
        if level not in points:
            points[level] = Point(level, *(yield level))
        return points[level]

    left, right = (yield from at(low)), (yield from at(high))
    if not left.gap * right.gap <= 0 or left.gap == right.gap:
        return _failed("The measure does not cross the goal in this range.")
    rises = right.gap > left.gap
    for _ in range(_MAX_HALVINGS):
        centre = yield from at(_middle(left.level, right.level))
        if math.isnan(centre.gap + centre.se):
            return _failed(f"The measure has no value at {centre.level}.")
        if centre in (left, right):
            between = f"The measure passes the goal between {left.level} and {right.level}."
            advice = " If the factor is continuous, write its levels as floats."
            return Root(right.level, math.nan, between + advice * is_whole)
        if abs(centre.gap) <= _NEAR * centre.se:
            break
        left, right = (left, centre) if (centre.gap > 0) == rises else (centre, right)
    slope = _slope(left, right)
    for _ in range(2):
        reach = max(_FAR * centre.se / abs(slope), float(is_whole))
        left, right = (yield from at(centre.level - reach)), (yield from at(centre.level + reach))
        if left != right:
            slope = _slope(left, right)
        if not (slope > 0 if rises else slope < 0):
            return _failed("The measure is too flat or noisy near the goal. Raise replications.")
    return Root(centre.level - centre.gap / slope, centre.se / abs(slope))


def _middle(low: float, high: float) -> float:
    """Sample sizes and scales act by their ratios."""
    return math.sqrt(low * high) if low > 0 else (low + high) / 2


def _slope(left: Point, right: Point) -> float:
    return (right.gap - left.gap) / (right.level - left.level)


def _failed(problem: str) -> Root:
    return Root(math.nan, math.nan, problem=problem)
