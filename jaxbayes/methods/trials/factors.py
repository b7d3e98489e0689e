"""Patients' categorical covariates."""

from typing import Any

import numpy as np
lazy import pandas as pd

from jaxbayes.core.errors import InputError
from jaxbayes.data.names import fold

Levels = dict[str, tuple[str, ...]]


def coded(covariates: Any) -> tuple[Levels, np.ndarray]:
    """Each column's sorted levels, and each patient's ``(patient, column)`` place among them."""
    try:
        table = pd.DataFrame(covariates)
    except (TypeError, ValueError) as error:
        raise InputError(f"covariates must be a table of columns ({error}).") from None
    if table.empty or len(set(map(str, table.columns))) < table.shape[1]:
        raise InputError(
            "covariates needs a row for each patient, and columns with distinct names."
        )
    levels, codes = {}, []
    for name, column in table.items():
        places, values = pd.factorize(column, sort=True)
        if (places < 0).any():
            raise InputError(f"{name!r} is missing in row {table.index[places < 0][0]}.")
        levels[str(name)] = tuple(map(str, values))
        codes.append(places)
        spellings: dict[str, str] = {}
        for level in levels[str(name)]:
            if (known := spellings.setdefault(fold(level).rstrip("."), level)) != level:
                raise InputError(f"{name!r} has both {known!r} and {level!r}. Spell them alike.")
    return levels, np.column_stack(codes)
