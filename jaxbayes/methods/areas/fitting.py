"""Small-area estimates from a formula and a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_choice, check_level
from jaxbayes.core.text import printable
from jaxbayes.data.errors import name_rows, quote
from jaxbayes.data.formulas import Frame, Reader
from jaxbayes.inference.tables import Tabular
from jaxbayes.methods.areas import area_level, unit_level
from jaxbayes.methods.regression import reading
from jaxbayes.methods.regression.parts.linear import Columns
from jaxbayes.methods.tables import as_input_errors

_MAX_ELEMENTS = 100_000_000
_ROWS_SHOWN = 60


@dataclass(frozen=True, repr=False, eq=False)
class SmallAreas(Tabular):
    """A row for each area. The figures come from quadrature, and have no Monte Carlo error.

    Attributes
    ----------
    total
        The ``mean``, ``sd``, ``lower`` and ``upper`` of the weighted sum, if there are weights.
    """

    table: pd.DataFrame
    prior: str
    level: float
    notes: tuple[str, ...]
    total: dict[str, float] | None = None

    def summary(self) -> pd.DataFrame:
        """The table."""
        return self.table

    def _shown(self) -> pd.DataFrame:
        return self.table.head(_ROWS_SHOWN)

    def _remarks(self) -> tuple[str, ...]:
        total = ", ".join(f"{name} {value:.6g}" for name, value in (self.total or {}).items())
        return (
            f"{len(self.table):,} areas, under the {self.prior} prior. "
            f"The intervals hold {100 * self.level:g} %.",
            *([f"Weighted sum: {total}."] if total else []),
            *map(printable, self.notes),
        )


def fay_herriot(
    formula: str,
    data: Any,
    se: str,
    *,
    prior: str = "flat",
    weights: str | None = None,
    level: float = 0.95,
) -> SmallAreas:
    """Improve each area's direct estimate by a regression on the areas' predictors.

    Parameters
    ----------
    se
        The column of the direct estimates' standard errors.
    prior
        For the variance between areas: ``flat``; ``quantile-matching``, for limits with their
        stated coverage; or ``mse-matching``, for sds that estimate the predictor's root MSE.
    weights
        A column. The sum of the areas with these weights is then estimated too.
    """
    reader, columns, notes = _read(formula, data, prior, level, num_groups=0)
    frame = reader.frame
    with as_input_errors():
        errors, shares = frame.numbers(se), None if weights is None else frame.numbers(weights)
    if (errors <= 0).any():
        raise InputError(
            f"{quote(se)} must be above 0, but not in {name_rows(frame.labels[errors <= 0])}."
        )
    if shares is not None and not shares.any():
        raise InputError(f"The weights {weights!r} are all 0.")
    y = reader.matrix.y
    found = area_level.fay_herriot(
        y, errors**2, _design(frame, columns), prior=prior, weights=shares, level=level
    )._asdict()
    total, tau2 = found.pop("total"), found.pop("reml_variance")
    notes.append(f"The eblup uses the REML variance between areas, {tau2:.4g}.")
    total = total and {name: float(value[0]) for name, value in total._asdict().items()}
    return SmallAreas(
        pd.DataFrame({"direct": y} | found, frame.labels), prior, level, tuple(notes), total
    )


def nested_error(
    formula: str, data: Any, population: Any = None, *, prior: str = "flat", level: float = 0.95
) -> SmallAreas:
    """Estimate each area's mean from its sampled units, as in ``y ~ x + (1 | area)``.

    Parameters
    ----------
    population
        A row for each area, sampled or not, with the means of the predictors over all its units,
        under the formula's names. The default is the sample's means.
    prior
        ``flat`` is ``1 / sigma²``. The matching priors need as many units in every area.
    """
    reader, columns, notes = _read(formula, data, prior, level, num_groups=1)
    (group,), x = reader.frame.groups, _design(reader.frame, columns)
    sizes, names, areas = np.bincount(group.codes), group.levels, np.arange(len(group.levels))
    targets = (
        np.stack([np.bincount(group.codes, column) for column in x.T], axis=1) / sizes[:, None]
    )
    if population is not None:
        _check_means_suffice(reader, columns)
        with as_input_errors():
            frame = reader.read(population, drop=False)
            levels, codes = frame.levels(group.name.split(":"))
        targets, areas = _design(frame, columns), frame.groups[0].codes
        names = tuple(levels[code] for code in codes)
        notes += frame.notes
    y = reader.matrix.y
    found = unit_level.nested_error(y, x, group.codes, targets, areas, prior, level)
    table = {"rows": np.append(sizes, 0)[np.minimum(areas, len(sizes))]} | found._asdict()
    return SmallAreas(
        pd.DataFrame(table, pd.Index(names, name=group.name)), prior, level, tuple(notes)
    )


def _read(
    formula: str, data: Any, prior: str, level: float, num_groups: int
) -> tuple[Reader, Columns, list[str]]:
    check_choice("prior", prior, area_level.PRIORS)
    check_level(level)
    (reader,) = reading.readers([formula], data, None)
    frame, matrix, notes = reader.frame, reader.matrix, list(reader.frame.notes)
    is_plain = list(frame.outcome) == ["y"] and not frame.offset.any()
    if not is_plain or [group.columns for group in frame.groups] != [("Intercept",)] * num_groups:
        raise InputError(f"Write the formula as y ~ a + b{' + (1 | area)' * num_groups}.")
    given = Columns(frame.x, matrix.columns, matrix.intercept, np.arange(frame.x.shape[1]))
    columns = reading.independent(given, frame.outcome, notes)
    width = len(columns.names) + columns.intercept
    if not width or len(frame.labels) * max(width**2, 200 * (not num_groups)) > _MAX_ELEMENTS:
        raise InputError(f"{len(frame.labels):,} rows and {width:,} coefficients can't be fitted.")
    return reader, columns, notes


def _design(frame: Frame, columns: Columns) -> np.ndarray:
    centred = frame.x[:, columns.kept] - columns.x.mean(axis=0) * columns.intercept
    return np.column_stack([np.ones((len(centred), int(columns.intercept))), centred])


def _check_means_suffice(reader: Reader, columns: Columns) -> None:
    """A transform of an area's mean is not the mean of the transform."""
    codes = reader.frame.groups[0].codes
    varies = (columns.x != columns.x[np.unique(codes, return_index=True)[1]][codes]).any(axis=0)
    for name in np.array(columns.names, object)[varies]:
        if name not in reader.frame.source.names:
            raise InputError(
                f"The mean of {quote(name)} in an area can't be found from the population table. "
                "Compute it as a numeric column of both tables."
            )
