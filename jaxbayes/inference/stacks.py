"""Many data sets, stacked on a leading axis: checking them, and running blocks of them."""

import warnings
from typing import Any

import jax
import numpy as np

from jaxbayes.core.devices import Workers, in_blocks, take
from jaxbayes.core.errors import InputError, ReliabilityWarning
from jaxbayes.core.program import Program
from jaxbayes.inference import arrays, starts
from jaxbayes.inference.model import Model, check_model
from jaxbayes.inference.status import Status


def checked(model: Model, datasets: Any) -> tuple[Model, Any, int]:
    """The model of the first data set, the data sets as NumPy arrays, and their number."""
    check_model(model)
    datasets = jax.device_get(arrays.as_data(datasets, "datasets"))
    count = _count(datasets, model)
    return model.with_data(take(datasets, 0)), datasets, count


def _count(datasets: Any, model: Model) -> int:
    """The number of data sets, having checked that they are stacked alike."""
    if model.data is None:
        raise InputError("Many data sets need a model that was built with data=...")
    leaves, own = jax.tree.leaves(datasets), jax.tree.leaves(model.data)
    stacked = arrays.same_structure(datasets, model.data) and all(
        leaf.ndim == one.ndim + 1 and len(leaf) == len(leaves[0]) > 0
        for leaf, one in zip(leaves, own, strict=True)
    )
    if not stacked:
        raise InputError(
            "datasets must be the model's data with one more leading axis, of the same length "
            f"on every array. The model has {', '.join(arrays.describe_shapes(model.data, 'data'))}"
            f", but got {', '.join(arrays.describe_shapes(datasets, 'datasets')[:8])}."
        )
    return len(leaves[0])


def probe(model: Model, datasets: Any, workers: Workers) -> starts.Probe:
    """Look at each data set's density near the start."""
    density, start = model.posterior.density, model.posterior.start

    def block(numbers: np.ndarray) -> starts.Probe:
        return _probe_block(density, start, take(datasets, numbers))

    return in_blocks(workers, block, np.arange(len(jax.tree.leaves(datasets)[0])), 32)


def checked_starts(model: Model, datasets: Any, suspect: Any) -> np.ndarray:
    """A start for each data set. Raises the error of the first suspect one that has none."""
    points = np.tile(np.asarray(model.posterior.start), (len(suspect), 1))
    for number in np.flatnonzero(suspect):
        what = f"The log density of data set {number}"
        own = starts.check_start(model.with_data(take(datasets, number)), what)
        points[number] = own.posterior.start
    return points


def warn_of_failures(what: str, status: np.ndarray) -> None:
    """Warn, at the line that called the outer function, if any data set is unreliable."""
    failed = np.flatnonzero(status != Status.OK)
    if len(failed):
        warnings.warn(
            f"Unreliable {what} for {len(failed)} of {len(status)} data sets; see .summary(). "
            f"The first is number {failed[0]}. {Status(int(status[failed[0]])).message}",
            ReliabilityWarning,
            stacklevel=3,
        )


@jax.jit
def _probe_block(density: Program, start: jax.Array, datasets: Any) -> starts.Probe:
    def one(data: Any) -> starts.Probe:
        return starts.probe(density.with_data(data), start)._replace(points=start[:0])

    return jax.lax.map(one, datasets)
