"""Questions about traced JAX programs: their identity, size, precision and value."""

import math
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, Var, jaxprs_in_params

# A while loop's length is unknown until it runs.
_ASSUMED_LOOP_STEPS = 16
_NARROW_FLOATS = ("float32", "float16", "bfloat16")

MATRIX_WORK_LIMIT = 200_000
"""jaxlib splits a batch of CPU factorisations of more operations than this over its thread pool,
and blocks until they finish. Once every thread of the pool is blocked so, the process hangs.
Our own batches therefore stay below it."""

# Upper bounds on the operations for one matrix, over rows * columns * min(rows, columns).
_FACTORISATIONS = dict.fromkeys(
    ["cholesky", "lu", "geqrf", "qr", "householder_product", "triangular_solve"], 2
) | dict.fromkeys(["eig", "eigh", "svd", "schur"], 16)

_NUMPY_STEPS: dict[str, Callable[..., Any]] = {
    "broadcast_in_dim": lambda x, shape, broadcast_dimensions, **_: np.broadcast_to(
        np.expand_dims(x, tuple(set(range(len(shape))) - set(broadcast_dimensions))), shape
    ),
    "concatenate": lambda *parts, dimension: np.concatenate(parts, dimension),
    "convert_element_type": lambda x, new_dtype, **_: x.astype(new_dtype),
    "reshape": lambda x, new_sizes, dimensions, **_: x.transpose(
        dimensions or range(x.ndim)
    ).reshape(new_sizes),
    "rev": lambda x, dimensions: np.flip(x, dimensions),
    "slice": lambda x, start_indices, limit_indices, strides: x[
        tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim, strict=True))
    ],
    "squeeze": lambda x, dimensions: np.squeeze(x, dimensions),
    "transpose": lambda x, permutation: x.transpose(permutation),
    "copy": lambda x: x,
    "device_put": lambda x, **_: x,
}


class Footprint(NamedTuple):
    """Rough sizes of a program."""

    largest: int
    """Elements in its largest intermediate array."""
    work: int
    """Elements that it computes, counting the steps of its loops."""
    matrix_work: int
    """Operations in its costliest call of a matrix factorisation."""
    splits: bool
    """Whether it holds a batch of factorisations past `MATRIX_WORK_LIMIT`."""
    steps: int = 1
    """Array operations that it runs, counting those in loops each time."""


def footprint(jaxpr: Jaxpr) -> Footprint:
    """Estimate a program's size on the default platform, from its shapes alone."""
    parts, work, operations = [Footprint(1, 1, 1, False)], 1, 1
    for equation in jaxpr.eqns:
        size = max((_size(variable) for variable in equation.outvars), default=1)
        inner = [footprint(child) for child in _children_that_run(equation)]
        steps = {"scan": equation.params.get("length"), "while": _ASSUMED_LOOP_STEPS}
        repeats = steps.get(equation.primitive.name) or 1
        work += size + repeats * sum(x.work for x in inner)
        operations += 1 + repeats * sum(x.steps for x in inner)
        count, each = _factorisations(equation)
        splits = count > 1 and count * each >= MATRIX_WORK_LIMIT
        parts += [*inner, Footprint(size, size, count * each, splits)]
    return Footprint(*map(max, zip(*parts, strict=True)))._replace(work=work, steps=operations)


def _factorisations(equation: JaxprEqn) -> tuple[int, int]:
    """How many matrices an equation factorises, and the operations for each."""
    if equation.primitive.name not in _FACTORISATIONS or jax.default_backend() != "cpu":
        return 0, 0
    shapes = [getattr(atom.aval, "shape", ()) for atom in equation.invars]
    shape = max(shapes, key=math.prod)
    inner = min(shapes[0][-2:])
    each = _FACTORISATIONS[equation.primitive.name] * math.prod(shape[-2:]) * inner
    return math.prod(shape[:-2]), each


def all_equations(jaxpr: Jaxpr) -> Iterator[JaxprEqn]:
    """Every equation, those of nested programs included."""
    for equation in jaxpr.eqns:
        yield equation
        for child in _children(equation):
            yield from all_equations(child)


def run_in_numpy(jaxpr: Jaxpr, inputs: list[Any]) -> list[np.ndarray]:
    """Evaluate a program. Steps that only rearrange arrays use NumPy, and compile nothing."""
    values = dict(zip(jaxpr.invars, inputs, strict=True))

    def read(atom: Any) -> np.ndarray:
        return np.asarray(atom.val if isinstance(atom, Literal) else values[atom])

    for equation in jaxpr.eqns:
        step = _NUMPY_STEPS.get(equation.primitive.name)
        if step and len(equation.outvars) == 1:
            results = [step(*map(read, equation.invars), **equation.params)]
        else:
            known = [atom for atom in dict.fromkeys(map(_variable, equation.invars)) if atom]
            single = jaxpr.replace(invars=known, eqns=[equation], outvars=equation.outvars)
            results = jax.core.eval_jaxpr(single, (), *(values[atom] for atom in known))
        values.update(zip(equation.outvars, results, strict=True))
    return list(map(read, jaxpr.outvars))


def _variable(atom: Any) -> Var | None:
    return atom if isinstance(atom, Var) else None


def literals(jaxpr: Jaxpr) -> list[Hashable]:
    """Each step of a program, with the numbers written into it."""
    return [
        (eqn.primitive, *(_array_key(x.val) for x in eqn.invars if isinstance(x, Literal)))
        for eqn in all_equations(jaxpr)
    ]


def has_narrow_floats(jaxpr: Jaxpr) -> bool:
    """Whether any value in the program is a float of under 64 bits."""
    atoms = (atom for eqn in all_equations(jaxpr) for atom in (*eqn.invars, *eqn.outvars))
    return any(str(getattr(atom.aval, "dtype", "")) in _NARROW_FLOATS for atom in atoms)


def structure(jaxpr: Jaxpr) -> Hashable:
    """A value that is equal for two programs only if they compute the same function."""
    numbers: dict[Var, int] = {}

    def name(atom: Any) -> Hashable:
        if isinstance(atom, Literal):
            return atom.aval, _array_key(atom.val)
        return atom.aval, numbers.setdefault(atom, len(numbers))

    def describe(equation: JaxprEqn) -> Hashable:
        atoms = tuple(map(name, (*equation.invars, *equation.outvars)))
        return equation.primitive, atoms, _parameters_key(equation)

    inputs = tuple(map(name, (*jaxpr.constvars, *jaxpr.invars)))
    return inputs, tuple(map(describe, jaxpr.eqns)), tuple(map(name, jaxpr.outvars))


def _parameters_key(equation: JaxprEqn) -> Hashable:
    parameters = dict(equation.params)
    # These rules are new objects on every trace. A batching rule cannot change a result, and a
    # derivative rule with no arrays in its closure is known by where it was written.
    if equation.primitive.name == "custom_vmap_call":
        del parameters["rule"]
    if equation.primitive.name == "custom_jvp_call" and not parameters["num_consts"]:
        parameters["jvp_jaxpr_fun"] = parameters["jvp_jaxpr_fun"].debug_info
    return tuple((name, _value_key(value)) for name, value in sorted(parameters.items()))


def _value_key(value: Any) -> Hashable:
    if isinstance(value, ClosedJaxpr):
        return structure(value.jaxpr), tuple(map(_array_key, value.consts))
    if isinstance(value, Jaxpr):
        return structure(value)
    if isinstance(value, tuple | list):
        return tuple(map(_value_key, value))
    try:
        hash(value)
    except TypeError:
        return id(value)
    return value


def _array_key(value: Any) -> Hashable:
    if isinstance(value, jax.Array) and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
        return id(value)
    return np.asarray(value).tobytes()


def _size(variable: Var) -> int:
    return math.prod(getattr(variable.aval, "shape", ()))


def _children(equation: JaxprEqn) -> Iterator[Jaxpr]:
    return jaxprs_in_params(equation.params)


def _children_that_run(equation: JaxprEqn) -> list[Jaxpr]:
    """Leave out the branches that ``lax.platform_dependent`` holds for other platforms."""
    children = list(_children(equation))
    platforms = equation.params.get("branches_platforms")
    if platforms is None:
        return children
    pairs = zip(platforms, children, strict=True)
    return [child for names, child in pairs if not names or jax.default_backend() in names][:1]
