"""Giving each PyMC prior a mass of one, or finding that it cannot be done.

PyMC is built for sampling, which no constant affects. Its transforms may cut a prior down
without renormalising it, and a few of its densities are known only up to a constant.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions import transforms
from pymc.distributions.transforms import _default_transform
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import ancestors

from jaxbayes.inference.sources import IMPROPER

_IMPROPER_OPS = ("FlatRV", "HalfFlatRV", "ICARRV")
_UNNORMALISED_OPS = {
    "CARRV": "is a CAR, whose constant PyMC drops. Use pm.MvNormal with its precision matrix.",
    "CensoredRV": "is censored, so it has point masses. Use pm.Truncated, or clip a parameter.",
}
_UNEQUAL = (
    "is ordered but its elements may differ in distribution, so its mass is unknown. Give "
    "them one prior, with scalar parameters, and set initval to start them in order."
)
_TWICE = (
    "is ordered, which jaxbayes normalises, and a constant Potential may do so again. "
    "Remove that Potential."
)
_CUT = (
    "has a transform that does not match its support, so its mass is unknown. "
    "Keep the default transform, and bound it with pm.Truncated."
)
# A default transform, and others that cover the same support with the same measure.
_EQUIVALENT = {"log": ("log_exp_m1",), "simplex": ("sumto1",)}


class Repair(NamedTuple):
    """How to treat one free variable."""

    transform: Any
    log_factor: Any = 0.0
    """What normalises its prior."""
    problem: str = ""
    """The end of a sentence on why nothing does."""


def repair(model: Any, variable: Any, shape: tuple[int, ...]) -> Repair:
    """The transform and the constant that give a free variable's prior a mass of one."""
    transform = model.rvs_to_transforms[variable]
    kind = type(variable.owner.op).__name__
    if _is_improper(model, variable):
        return Repair(transform, problem=IMPROPER)
    if kind in _UNNORMALISED_OPS:
        return Repair(transform, problem=_UNNORMALISED_OPS[kind])
    if getattr(transform, "name", "") == "circular":
        # This one wraps round without end, so each turn would add the whole mass again.
        return Repair(transforms.Interval(-np.pi, np.pi))
    steps = list(getattr(transform, "transform_list", [transform] if transform else []))
    orderings = [step for step in steps if step.name == "ordered"]
    steps = [step for step in steps if step.name != "ordered"]
    if any(step.positive for step in orderings):
        steps.append(transforms.log)
    if not _covers_support(variable, steps):
        return Repair(transform, problem=_CUT)
    if orderings:
        return _ordered(model, variable, shape)
    return Repair(transform, _lkj_correction(variable) if "LKJ" in kind else 0.0)


def _is_improper(model: Any, variable: Any) -> bool:
    """Whether it, or a distribution inside it such as a random walk's start, is flat."""
    others = [other for other in model.basic_RVs if other is not variable]
    inside = (x for x in ancestors([variable], blockers=others) if x.owner and x not in others)
    return any(type(x.owner.op).__name__ in _IMPROPER_OPS for x in inside)


def _covers_support(variable: Any, steps: list[Any]) -> bool:
    op = variable.owner.op
    if type(op).__name__.startswith(("CustomDist", "CustomSymbolicDist")):
        return True  # Only its author knows its support.
    default = _default_transform(op, variable)
    if not steps:
        # Points outside an interval just have zero density, but a surface would never be hit.
        return default is None or op.ndim_supp == 0
    if default is None or len(steps) > 1:
        return False
    if steps[0].name in _EQUIVALENT.get(default.name, ()):
        return True
    return type(steps[0]) is type(default) and _bounds_code(steps[0]) is _bounds_code(default)


def _bounds_code(transform: Any) -> Any:
    return getattr(getattr(transform, "args_fn", None), "__code__", None)


def _ordered(model: Any, variable: Any, shape: tuple[int, ...]) -> Repair:
    """Each of the K! orders of K exchangeable values holds the same mass."""
    transform, node = model.rvs_to_transforms[variable], variable.owner
    if not hasattr(node.op, "dist_params") or node.op.ndim_supp:
        return Repair(transform, problem=_UNEQUAL)
    if not all(map(_same_along_last_axis, node.op.dist_params(node))):
        return Repair(transform, problem=_UNEQUAL)
    variables = set(model.basic_RVs)
    if any(variables.isdisjoint(ancestors([potential])) for potential in model.potentials):
        return Repair(transform, problem=_TWICE)
    return Repair(transform, math.prod(shape[:-1]) * math.lgamma(shape[-1] + 1))


def _same_along_last_axis(parameter: Any) -> bool:
    if not parameter.ndim or parameter.type.shape[-1] == 1:
        return True
    return isinstance(parameter, Constant) and not np.ptp(parameter.data, axis=-1).any()


def _lkj_correction(variable: Any) -> Any:
    """The LKJ constant (Lewandowski, Kurowicka and Joe 2009), less the one that PyMC uses.

    PyMC's value shows in the density of an identity matrix.
    """
    op, inputs = variable.owner.op, variable.owner.inputs
    has_scales = "Cov" in type(op).__name__
    size, eta = inputs[1:3] if has_scales else inputs[2:4]
    n = int(size.eval())
    k = np.arange(1, n)
    terms = k / 2 * np.log(np.pi) + pt.gammaln(eta + (n - 1 - k) / 2)
    log_constant = (n - 1) * pt.gammaln(eta + (n - 1) / 2) - terms.sum()
    if not has_scales:
        return log_constant - pm.logp(op.rv_op(n, eta), np.eye(n))
    plain = op.rv_op(n, eta, pm.Exponential.dist(1.0, shape=n))
    return log_constant - (pm.logp(plain, np.eye(n)[np.tril_indices(n)]) + n)
