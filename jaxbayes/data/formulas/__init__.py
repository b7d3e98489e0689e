"""From a formula and a table to a model matrix, and the same coding for new rows."""

from jaxbayes.data.formulas.encoding import Encoding, Rows
from jaxbayes.data.formulas.frames import Frame, Group, Reader, model_frames
from jaxbayes.data.formulas.matrices import ModelMatrix, model_matrices, model_matrix

__all__ = [
    "Encoding",
    "Frame",
    "Group",
    "ModelMatrix",
    "Reader",
    "Rows",
    "model_frames",
    "model_matrices",
    "model_matrix",
]
