"""One measure of one method, gathered over windows of replications."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from jaxbayes.core.errors import InputError
from jaxbayes.runner.columns import is_output
from jaxbayes.runner.measures import moments, order
from jaxbayes.runner.measures.kinds import KINDS, VARIANCE
from jaxbayes.runner.measures.spec import Measure

Binding = dict[str, list[str] | float]
"""The columns, or the number, behind each of a measure's references."""
LossFn = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Window(NamedTuple):
    """Some consecutive replications of one method."""

    columns: Mapping[str, np.ndarray]
    """Floats, with NaN for whatever is absent."""
    stored: np.ndarray
    """Whether each replication has been run."""
    absent: Mapping[str, np.ndarray]
    """Where a column has no value, as opposed to NaN. It may leave out one that is whole."""


class Sample(NamedTuple):
    """What a measure takes from a window. Each array is ``(element, replication)``."""

    averaged: np.ndarray | None
    spread: np.ndarray | None
    counted: np.ndarray
    valid: np.ndarray
    unreliable: np.ndarray


class Tally:
    """``bindings`` has one entry for the method, and a second for the one that it is versus.

    If ``ragged``, a vector's length may vary, and an element past its end is not counted.
    """

    def __init__(
        self, measure: Measure, bindings: list[Binding], loss_fn: LossFn | None, ragged: bool
    ) -> None:
        self.measure, self._bindings, self._loss_fn = measure, bindings, loss_fn
        lengths = [len(x) for binding in bindings for x in self.vectors(binding).values()]
        self._padded_length = max(lengths, default=0) if ragged else 0
        self._is_ratio = measure.kind == "relative_efficiency"
        self._kind = VARIANCE if self._is_ratio and measure.truth is None else KINDS[measure.kind]
        self._moments: moments.Moments | None = None
        self._centres: list[Any] = [0.0] * len(bindings)
        self.used: Any = 0
        self.failed: Any = 0
        self.unreliable: Any = 0

    def vectors(self, binding: Binding) -> dict[str, list[str]]:
        """The columns of each reference to a whole vector."""
        sources = ((key, x) for key, x in binding.items() if isinstance(x, list))
        return {key: x for key, x in sources if x != [getattr(self.measure, key)]}

    def add(self, windows: list[Window]) -> None:
        """Take in the same replications of each method."""
        samples = self._samples(windows)
        counted = samples[0].counted & samples[-1].counted
        used = counted & samples[0].valid & samples[-1].valid
        terms = []
        for side, sample in enumerate(samples):
            if sample.averaged is not None:
                terms.append(sample.averaged)
            if sample.spread is not None:
                first = moments.first_used(sample.spread, used)
                self._centres[side] = np.where(self.used, self._centres[side], first)
                centred = sample.spread - self._centres[side][:, None]
                terms += [centred, centred**2]
        self._moments = self._moments or moments.Moments(len(terms), len(used))
        self._moments.add(terms, used)
        unreliable = used & (samples[0].unreliable | samples[-1].unreliable)
        self.used = self._moments.count.copy()
        self.failed += moments.counted(counted & ~used)
        self.unreliable += moments.counted(unreliable)

    def estimate(self, again: Callable[[], Iterator[list[Window]]]) -> tuple[Any, Any]:
        """Each element's value and error. A quantile reads the windows ``again``."""
        assert self._moments is not None
        if self.measure.quantile:

            def values() -> Iterator[tuple[Any, np.ndarray]]:
                for (sample,) in map(self._samples, again()):
                    yield sample.averaged, sample.counted & sample.valid

            return order.quantiles(values, self.used, self.measure.quantile)
        value, se = self._moments.estimate(self._value)
        count, is_plain = self.used, len(self._bindings) == 1
        if is_plain and self._kind.is_proportion and not self.measure.pool:
            se = np.sqrt(value * (1 - value) / count)
        if is_plain and self._kind.averaged is None:
            # The exact variance of a sample variance has this term, which small samples need.
            se = np.sqrt(se**2 + value**2 / (2 * count * (count - 1)))
        return value, np.where(count > 1, se, np.nan)

    def _value(self, means: np.ndarray) -> np.ndarray:
        sides = []
        for own in np.split(means, len(self._bindings)):
            variance = None
            if self._kind.spread:
                variance = (own[-1] - own[-2] ** 2) * self.used / (self.used - 1)
            sides.append(self._kind.value(own[0], variance))
        if len(sides) == 1:
            return sides[0]
        return sides[1] / sides[0] if self._is_ratio else sides[0] - sides[1]

    def _samples(self, windows: list[Window]) -> list[Sample]:
        samples = [self._sample(*pair) for pair in zip(self._bindings, windows, strict=False)]
        if samples[0].valid.shape != samples[-1].valid.shape:
            raise InputError("the two methods return different numbers of elements.")
        return samples

    def _sample(self, binding: Binding, window: Window) -> Sample:
        given: dict[str, Any] = {key: _read(x, window) for key, x in binding.items()}
        past_end: Any = np.False_
        for key, names in self.vectors(binding).items() if self._padded_length else ():
            padding = (0, self._padded_length - len(names)), (0, 0)
            given[key] = np.pad(given[key], padding, constant_values=np.nan)
            whole = np.zeros_like(window.stored)
            absent = np.stack([window.absent.get(name, whole) for name in names])
            if is_output(names[0]):
                past_end = past_end | (np.pad(absent, padding, constant_values=True) & ~absent[0])
        for key in self.measure.flags:
            if not np.all((given[key] == 0) | (given[key] == 1) | np.isnan(given[key])):
                raise InputError(not_a_flag(key))
        lengths = {key: len(x) for key, x in given.items()}
        if len(set(lengths.values()) - {1}) > 1:
            described = ", ".join(f"{key} has {length}" for key, length in lengths.items())
            raise InputError(f"the numbers of elements differ: {described}.")
        given |= {"loss": self._loss_fn, "level": self.measure.level or 0.95}
        fns = self._kind.averaged, self._kind.spread
        quantities = [fn(given) if fn else np.zeros((1, 1)) for fn in fns]
        among = given.get("among", np.ones((1, 1)))
        counted = (among != 0) & window.stored & ~past_end
        # An infinity has its place in an ordering.
        first = ~np.isnan(quantities[0]) if self.measure.quantile else np.isfinite(quantities[0])
        valid = first & np.isfinite(quantities[1]) & ~np.isnan(among)
        counted, valid, *quantities = np.broadcast_arrays(counted, valid, *quantities)
        if self.measure.pool:
            sizes = counted.sum(axis=0, keepdims=True)
            quantities = [np.where(counted, x, 0).sum(axis=0) / sizes for x in quantities]
            counted, valid = sizes > 0, (valid | ~counted).all(axis=0, keepdims=True)
        averaged, spread = (x if fn else None for x, fn in zip(quantities, fns, strict=True))
        unreliable = np.asarray(window.columns.get("reliable", 1) == 0)
        return Sample(averaged, spread, counted, valid, unreliable)


def not_a_flag(key: str) -> str:
    """Why a key that needs true or false values was refused."""
    advice = "" if key == "among" else " Or add `above`, `below` or `equals`."
    return f"`{key}` must name an output that is true or false.{advice}"


def _read(source: list[str] | float, window: Window) -> np.ndarray:
    if isinstance(source, list):
        return np.stack([window.columns[name] for name in source])
    return np.full((1, len(window.stored)), source, float)
