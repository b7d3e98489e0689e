"""Users' tables, formulas, and the bundled data sets."""

from jaxbayes.data.bundled import load
from jaxbayes.data.errors import FormulaError, TableError
from jaxbayes.data.formulas import ModelMatrix, model_matrices, model_matrix
from jaxbayes.data.reader import read_table
from jaxbayes.data.table import Selection, Table

__all__ = [
    "FormulaError",
    "ModelMatrix",
    "Selection",
    "Table",
    "TableError",
    "load",
    "model_matrices",
    "model_matrix",
    "read_table",
]
