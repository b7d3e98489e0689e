"""Predictions averaged over rows, draw by draw, as in poststratification."""

from typing import TYPE_CHECKING, Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.data.errors import listing, name_rows, quote
from jaxbayes.data.formulas import Frame
from jaxbayes.inference import arrays
from jaxbayes.methods.regression import prediction
from jaxbayes.methods.regression.estimates import described
from jaxbayes.methods.tables import as_input_errors

if TYPE_CHECKING:
    from jaxbayes.methods.regression.result import RegressionFit

_MAX_ELEMENTS = 2**28


def grouping(frame: Frame, by: Any) -> tuple[pd.Index, np.ndarray]:
    """The levels of these columns, or the single level ``all``, and each row's among them."""
    if not (names := arrays.as_names(by, "by", "columns")):
        return pd.Index(["all"]), np.zeros(len(frame.labels), int)
    with as_input_errors():
        levels, codes = frame.levels(names)
    return pd.Index(levels, name=":".join(names)), codes


def averaged(
    fit: RegressionFit,
    frame: Frame,
    codes: np.ndarray,
    weights: np.ndarray,
    fn: prediction.RowFn,
    *shared: Any,
    draws: Any = None,
) -> np.ndarray:
    """The weighted mean of ``fn`` for each code, as ``(code, chain, draw, ...)``."""
    shares, totals = weights / np.bincount(codes, weights)[codes], np.empty(0)
    for rows, values in prediction.over_rows(fit, frame, fn, *shared, draws=draws):
        if not totals.size:
            if (codes.max() + 1) * values[0].size > _MAX_ELEMENTS:
                raise InputError(
                    f"{codes.max() + 1:,} results are too many. Ask for fewer at once."
                )
            totals = np.zeros((codes.max() + 1, *values.shape[1:]))
        present = np.unique(codes[rows])
        totals[present] += np.tensordot((present[:, None] == codes[rows]) * shares[rows], values, 1)
    return totals


def poststratified(
    fit: RegressionFit, census: Any, count: str, by: Any, level: float
) -> pd.DataFrame:
    """See `RegressionFit.poststratify`."""
    with as_input_errors():
        frame = fit.reader.read(census, drop=False)
        sizes = frame.numbers(count)
    levels, codes = grouping(frame, by)
    totals = np.bincount(codes, sizes)
    if (bad := (sizes < 0) | (totals[codes] <= 0)).any():
        raise InputError(
            f"{quote(count)} must be 0 or more, and add up to more than 0 for each result. That "
            f"fails in {name_rows(frame.labels[bad])}."
        )
    _check_levels(frame)
    table = described(averaged(fit, frame, codes, sizes, prediction.expected), levels, level)
    table["count"], table.attrs["notes"] = totals, frame.notes
    return table


def _check_levels(census: Frame) -> None:
    """A census may add levels to the survey's, or lack some. Both at once suggest two spellings."""
    for group in census.groups:
        absent = np.setdiff1d(np.arange(len(group.levels)), group.codes)
        if len(absent) and group.codes.max() >= len(group.levels):
            names = listing([quote(group.levels[code]) for code in absent], limit=5)
            raise InputError(
                f"The census lacks {names} of {quote(group.name)}, and has levels that the survey "
                "lacks. Spell them alike, or add them to the census with a count of 0."
            )
