"""Users' tables, and the bundled data sets."""

from jaxbayes.data.bundled import load
from jaxbayes.data.errors import TableError
from jaxbayes.data.reader import read_table
from jaxbayes.data.table import Selection, Table

__all__ = ["Selection", "Table", "TableError", "load", "read_table"]
