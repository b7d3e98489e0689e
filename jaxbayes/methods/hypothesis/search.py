"""The smallest sample size that meets a goal, where more data can do worse."""

import functools
import math
from collections.abc import Callable

from jaxbayes.methods.hypothesis.results import SampleSize

# Every size is tried up to here if the curve is jagged, and up to a window if it is smooth.
_EXHAUSTIVE = 2000
_WINDOW = 32


def smallest(
    achieved_fn: Callable[[int], float], goal: float, max_n: int, *, jagged: bool
) -> SampleSize | None:
    """The first size that meets ``goal``, or None.

    The power of a discrete test is a sawtooth, on which bisection finds some crossing but seldom
    the first. Past the sizes that are all tried, the bisection is on a window of neighbours, whose
    best and worst follow the teeth's tips and roots.
    """
    achieved_fn = functools.cache(achieved_fn)
    window = _WINDOW if jagged else 1
    limit = min(_EXHAUSTIVE if jagged else _WINDOW, max_n)

    def meets(n: int) -> bool:
        return achieved_fn(n) >= goal

    def some_below(n: int) -> bool:
        return any(map(meets, range(n, max(n - window, 0), -1)))

    def all_above(n: int) -> bool:
        return all(map(meets, range(n, min(n + window, max_n + 1))))

    n = next(filter(meets, range(1, limit + 1)), None)
    if n is not None:
        last = min(n + max(n // 2, _WINDOW), max_n)
        stable = 1 + next((m for m in range(last, n, -1) if not meets(m)), n - 1)
        return SampleSize(n, achieved_fn(n), stable, exhaustive=True)
    crossing = _first(meets, limit, max_n, limit)
    if crossing is None:
        return None
    # The teeth are about 1 / sqrt(n) high, so they straddle the goal over about sqrt(n) sizes.
    stride = math.isqrt(crossing)
    n = -(_first(lambda m: not some_below(-m), -crossing, -limit, stride) or -limit) + 1
    stable = _first(all_above, crossing - 1, max_n, stride) or max_n + 1
    return SampleSize(n, achieved_fn(n), stable, exhaustive=False)


def _first(holds: Callable[[int], bool], low: int, most: int, stride: int) -> int | None:
    """Where a condition that fails at ``low`` starts to hold, by growing strides and bisection."""
    while not holds(high := min(low + stride, most)):
        if high == most:
            return None
        low, stride = high, 2 * stride
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
