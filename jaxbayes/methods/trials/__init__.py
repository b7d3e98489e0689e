"""Designing trials: single arms, sequential looks, repeated visits, subgroups and allocation."""

from jaxbayes.methods.trials import compositions, pure
from jaxbayes.methods.trials.balancing import allocate, allocation_study
from jaxbayes.methods.trials.enrolment import enrol, read_trial, start_trial
from jaxbayes.methods.trials.hazards import CANDIDATES, Hazard, fit_survival_points
from jaxbayes.methods.trials.longitudinal import (
    logistic_smooth,
    longitudinal_design,
    simulate_bayes_factors,
)
from jaxbayes.methods.trials.phase_two import single_arm, single_arm_design
from jaxbayes.methods.trials.pilots import (
    intercept_log_evidence,
    intercept_prior,
    missingness,
    pilot_prior,
)
from jaxbayes.methods.trials.reporting import Subgroups
from jaxbayes.methods.trials.rules import StoppingRule, read_rule
from jaxbayes.methods.trials.sequential import sequential_design
from jaxbayes.methods.trials.spending import accrual_range, spending_bounds
from jaxbayes.methods.trials.subgroups import SubgroupDesign

__all__ = [
    "CANDIDATES",
    "Hazard",
    "StoppingRule",
    "SubgroupDesign",
    "Subgroups",
    "accrual_range",
    "allocate",
    "allocation_study",
    "compositions",
    "enrol",
    "fit_survival_points",
    "intercept_log_evidence",
    "intercept_prior",
    "logistic_smooth",
    "longitudinal_design",
    "missingness",
    "pilot_prior",
    "pure",
    "read_rule",
    "read_trial",
    "sequential_design",
    "simulate_bayes_factors",
    "single_arm",
    "single_arm_design",
    "spending_bounds",
    "start_trial",
]
