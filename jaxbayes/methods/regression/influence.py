"""The measures of influence, under a regression's own row labels and column names."""

from typing import TYPE_CHECKING, Any

import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, check_choice
from jaxbayes.inference.perturbation.base import Influence
from jaxbayes.inference.perturbation.deletion import influence
from jaxbayes.inference.perturbation.local import local_influence
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression import populations
from jaxbayes.methods.regression.parts.linear import Linear
from jaxbayes.methods.regression.parts.varying import Varying

if TYPE_CHECKING:
    from jaxbayes.methods.regression.result import RegressionFit


def of_cases(fit: RegressionFit, by: Any) -> Influence:
    """A matched set is named by its first row."""
    frame = fit.reader.frame
    if fit.family.coupled:
        frame = frame.take(np.asarray(fit.model.data["members"][0]))
    levels, codes = populations.grouping(frame, by)
    sets = None if by is None else levels.to_numpy()[codes]
    return influence(fit.model, fit.sample, sets=sets, labels=frame.labels, **_options(fit))


def of_column(fit: RegressionFit, column: str) -> Influence:
    """A predictor's column moves alone, and not with any product or power of it."""
    density, data, matrix = fit.regression.density, fit.model.data, fit.reader.matrix
    is_linear = isinstance(density.parts[1:2] and density.parts[1], Linear)
    columns = [name for name in matrix.columns if is_linear and name in fit.draws]
    check_choice("column", column, [*columns, matrix.response])
    if column == matrix.response and fit.family.discrete:
        raise InputError(f"{column!r} holds whole numbers, which can't be moved slightly.")

    def moved(params: Params, omega: Array) -> Array:
        eta = density.walk(params, data)[1]
        if column == matrix.response:
            return density.terms(eta, params, data | {"y": data["y"] + omega * matrix.y.std()})
        slope = density.parts[1].report(params, data["parts"][1])[
            fit.regression.names.index(column)
        ]
        sd = matrix.x[:, matrix.columns.index(column)].std()
        return density.terms(eta + omega * sd * slope, params, data)

    options: dict[str, Any] = _options(fit) | {
        "at": np.zeros(len(matrix.y)),
        "labels": fit.reader.frame.labels,
    }
    return local_influence(fit.model, moved, fit.sample, **options)


def _options(fit: RegressionFit) -> dict[str, Any]:
    """Cook's distance is in all but the groups' own effects."""
    own = [part.name for part in fit.regression.density.parts if isinstance(part, Varying)]
    return {"parameters": [name for name in fit.model.shapes if name not in own], "seed": fit.seed}
