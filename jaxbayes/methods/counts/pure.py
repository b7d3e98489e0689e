"""For ``jit``, ``vmap`` and traced studies. The counts are not checked."""

from jaxbayes.methods.counts.genotypes import hardy_weinberg

__all__ = ["hardy_weinberg"]
