"""A Parquet file, whose names and types need no guessing."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from jaxbayes.data.columns import Column
from jaxbayes.data.errors import TableError
from jaxbayes.data.grid import check_size
from jaxbayes.data.names import clean_names


def read_parquet(path: Path) -> list[Column]:
    """The columns, with the rows numbered from 1."""
    try:
        with parquet.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, file.metadata.num_columns)
            table = file.read()
    except pa.ArrowException as error:
        raise TableError(f"The file is damaged, or is not Parquet ({error})") from None
    # pandas stores an index that has no name as a column.
    kept = [j for j, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    if not kept or table.num_rows == 0:
        raise TableError("The file has no rows of data.")
    names = clean_names([table.column_names[j] for j in kept])
    rows = np.arange(1, table.num_rows + 1)
    return [Column(name, _cells(table[j]), rows) for name, j in zip(names, kept, strict=True)]


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column
    if pa.types.is_decimal(column.type):
        # By way of text, the result is the float nearest to the decimal.
        return column.cast(pa.string()).cast(pa.float64())
    try:
        return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        # A column of lists or bytes is an error only for whoever selects it as numbers.
        return pa.chunked_array([pa.repeat(f"<{column.type}>", len(column))])
