"""Bayesian model comparison and simulation studies in JAX.

Importing this package switches JAX to float64, unless ``JAXBAYES_PRECISION=float32`` is set.
It starts no backend: each public name loads on first use.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

import jax

from jaxbayes.core.errors import InputError, ReliabilityWarning, check_choice

if TYPE_CHECKING:
    from jaxbayes import kernels, pure
    from jaxbayes.inference.comparison import BayesFactor, Comparison, compare
    from jaxbayes.inference.criteria import Criteria, criteria
    from jaxbayes.inference.evidence import Evidence, evidence, evidence_from_draws
    from jaxbayes.inference.evidence_many import Evidences, evidence_many
    from jaxbayes.inference.fit import Fit, Fits
    from jaxbayes.inference.gaussian import Gaussian
    from jaxbayes.inference.model import Model
    from jaxbayes.inference.perturbation.base import Influence
    from jaxbayes.inference.perturbation.deletion import influence
    from jaxbayes.inference.perturbation.local import local_influence
    from jaxbayes.inference.perturbation.sensitivity import Sensitivity, sensitivity
    from jaxbayes.inference.population import WeightedDraws, mamis, pmc
    from jaxbayes.inference.sampling import sample, sample_many
    from jaxbayes.inference.savage_dickey import savage_dickey
    from jaxbayes.inference.sbc import Calibration, sbc
    from jaxbayes.inference.sources import Gibbs, Prior
    from jaxbayes.inference.status import Status
    from jaxbayes.runner.config_reader import config_schema
    from jaxbayes.runner.export import export_data
    from jaxbayes.runner.forecast import Forecast, dry_run
    from jaxbayes.runner.merge import merge_shards
    from jaxbayes.runner.replay import Replay, replay
    from jaxbayes.runner.result import StudyResult
    from jaxbayes.runner.run import run_study
    from jaxbayes.runner.scaffold import new_study
    from jaxbayes.runner.solve import solve_study
    from jaxbayes.runner.stored import load_study, report_study
    from jaxbayes.runner.study import Simulated

__all__ = [
    "BayesFactor",
    "Calibration",
    "Comparison",
    "Criteria",
    "Evidence",
    "Evidences",
    "Fit",
    "Fits",
    "Forecast",
    "Gaussian",
    "Gibbs",
    "Influence",
    "InputError",
    "Model",
    "Prior",
    "ReliabilityWarning",
    "Replay",
    "Sensitivity",
    "Simulated",
    "Status",
    "StudyResult",
    "WeightedDraws",
    "compare",
    "config_schema",
    "criteria",
    "dry_run",
    "evidence",
    "evidence_from_draws",
    "evidence_many",
    "export_data",
    "influence",
    "kernels",
    "load_study",
    "local_influence",
    "mamis",
    "merge_shards",
    "new_study",
    "pmc",
    "pure",
    "replay",
    "report_study",
    "run_study",
    "sample",
    "sample_many",
    "savage_dickey",
    "sbc",
    "sensitivity",
    "solve_study",
]
__version__ = "0.1.0"

_HOMES = {
    "inference.comparison": ("BayesFactor", "Comparison", "compare"),
    "inference.criteria": ("Criteria", "criteria"),
    "inference.perturbation.base": ("Influence",),
    "inference.perturbation.deletion": ("influence",),
    "inference.perturbation.local": ("local_influence",),
    "inference.perturbation.sensitivity": ("Sensitivity", "sensitivity"),
    "inference.population": ("WeightedDraws", "mamis", "pmc"),
    "inference.savage_dickey": ("savage_dickey",),
    "inference.evidence": ("Evidence", "evidence", "evidence_from_draws"),
    "inference.evidence_many": ("Evidences", "evidence_many"),
    "inference.fit": ("Fit", "Fits"),
    "inference.gaussian": ("Gaussian",),
    "inference.model": ("Model",),
    "inference.sampling": ("sample", "sample_many"),
    "inference.sbc": ("Calibration", "sbc"),
    "inference.sources": ("Gibbs", "Prior"),
    "inference.status": ("Status",),
    "runner.config_reader": ("config_schema",),
    "runner.export": ("export_data",),
    "runner.forecast": ("Forecast", "dry_run"),
    "runner.merge": ("merge_shards",),
    "runner.replay": ("Replay", "replay"),
    "runner.result": ("StudyResult",),
    "runner.run": ("run_study",),
    "runner.scaffold": ("new_study",),
    "runner.solve": ("solve_study",),
    "runner.stored": ("load_study", "report_study"),
    "runner.study": ("Simulated",),
}

_precision = os.environ.get("JAXBAYES_PRECISION", "float64")
check_choice("JAXBAYES_PRECISION", _precision, ["float64", "float32"])
jax.config.update("jax_enable_x64", _precision == "float64")
if jax.config.values["jax_default_matmul_precision"] is None and _precision == "float32":
    # Accelerators otherwise round the factors of a float32 product to about three digits.
    jax.config.update("jax_default_matmul_precision", "highest")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'jaxbayes' has no attribute {name!r}")
    home = next((module for module, names in _HOMES.items() if name in names), None)
    # First use may come inside a trace, where arrays that a library makes on import would leak.
    with jax.core.eval_context():
        module = importlib.import_module(f"jaxbayes.{home or name}")
    globals()[name] = getattr(module, name) if home else module
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
