"""Sampling and evidence for use under ``jit`` and ``vmap``, as inside a study.

These functions take a key, return JAX arrays and never escalate to a slower method. They
report failure through ``reliable`` and ``status``.
"""

from jaxbayes.inference.estimators import embedded_bridge, evidence
from jaxbayes.inference.estimators.population import mamis, pmc
from jaxbayes.inference.laplace import laplace
from jaxbayes.inference.samplers import sample
from jaxbayes.inference.savage_dickey import pure_savage_dickey as savage_dickey

__all__ = ["embedded_bridge", "evidence", "laplace", "mamis", "pmc", "sample", "savage_dickey"]
