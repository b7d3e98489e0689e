"""Small-area estimation from arrays, for ``jit``, ``vmap`` and studies."""

from jaxbayes.methods.areas.area_level import fay_herriot

__all__ = ["fay_herriot"]
