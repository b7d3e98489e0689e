"""Small-area estimation under matching priors, by quadrature (*Frontiers* 7.2)."""

from jaxbayes.methods.areas import pure
from jaxbayes.methods.areas.fitting import SmallAreas, fay_herriot, nested_error

__all__ = ["SmallAreas", "fay_herriot", "nested_error", "pure"]
