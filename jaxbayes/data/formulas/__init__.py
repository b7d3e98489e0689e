"""From a formula and a table to a model matrix, and the same coding for new rows."""

from jaxbayes.data.formulas.encoding import Encoding, Rows
from jaxbayes.data.formulas.matrices import ModelMatrix, model_matrices, model_matrix

__all__ = ["Encoding", "ModelMatrix", "Rows", "model_matrices", "model_matrix"]
