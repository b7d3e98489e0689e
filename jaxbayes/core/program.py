"""A user's function, traced once and kept as a value that ``jit`` can take as an argument.

Tracing once fixes what the function means, so a later change to a global variable cannot
meet a stale compilation. Programs of the same structure compare equal whatever arrays they
hold or close over, so new data never recompile.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Jaxpr, JaxprEqn, Var

from jaxbayes.core import jaxprs
from jaxbayes.core.errors import InputError
from jaxbayes_kernels.batching import chunked


class _Code:
    """A jaxpr in two stages: what depends on the data alone, and the rest."""

    def __init__(self, jaxpr: Jaxpr, num_arguments: int, output_tree: Any) -> None:
        inputs = [*jaxpr.constvars, *jaxpr.invars]
        fixed = inputs[: len(inputs) - num_arguments]
        arguments = inputs[len(fixed) :]
        equations = _needed(jaxpr.eqns, jaxpr.outvars)
        varying = _reached_from(arguments, equations)
        hoisted = _reached_from(fixed, equations) - varying
        # Constants made from literals are cheaper to rebuild in place than to read from memory.
        body = _needed([eqn for eqn in equations if hoisted.isdisjoint(eqn.outvars)], jaxpr.outvars)
        read = [atom for equation in body for atom in equation.invars] + list(jaxpr.outvars)
        shared = list(dict.fromkeys(atom for atom in _variables(read) if atom in hoisted))
        self.setup = _with_equations(jaxpr, fixed, _needed(equations, shared), shared)
        self.body = _with_equations(jaxpr, [*shared, *arguments], body, jaxpr.outvars)
        self.stages = self.setup, self.body
        self.output_tree = output_tree
        # Chunks hold about as many elements as the limit has operations, so this stays below it.
        footprint = jaxprs.footprint(self.body)
        self.size = max(footprint.largest, 2 * footprint.matrix_work)
        self._key = (*map(jaxprs.structure, self.stages), output_tree)
        self._hash = hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, _Code) and self._key == other._key)

    def run(self, shared: list[Any], arguments: tuple[Any, ...]) -> Any:
        outputs = jax.core.eval_jaxpr(self.body, (), *shared, *jax.tree.leaves(arguments))
        return jax.tree.unflatten(self.output_tree, outputs)


@dataclass(frozen=True)
class Bound:
    """A program whose data-only work is done. Call it with the remaining arguments."""

    code: _Code
    shared: list[Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.code.run(self.shared, arguments)

    def map(self, *arguments: Any) -> Any:
        """Apply along the first axis of every argument, in bounded memory."""
        run = chunked(self.code.run, self.code.size)
        return jax.vmap(run, (None, 0))(self.shared, arguments)

    def map_draws(self, *arguments: Any) -> Any:
        """Apply along the first two axes, ``(chain, draw)``, of every argument."""
        leading = jax.tree.leaves(arguments)[0].shape[:2]
        flat = jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), arguments)
        return jax.tree.map(lambda leaf: leaf.reshape(leading + leaf.shape[1:]), self.map(*flat))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Program:
    """``fn(data, *arguments)`` at fixed shapes, with its data and the arrays it closed over."""

    code: _Code = field(metadata={"static": True})
    constants: list[Any]
    data: Any

    @classmethod
    def trace(cls, fn: Callable[..., Any], data: Any, *arguments: Any) -> Program:
        """Trace ``fn`` now. Only the shapes and types of ``arguments`` matter."""
        # JAX caches traces by function, and a new wrapper gets past that cache.
        closed, outputs = jax.make_jaxpr(lambda *args: fn(*args), return_shape=True)(
            data, *arguments
        )
        code = _Code(closed.jaxpr, len(jax.tree.leaves(arguments)), jax.tree.structure(outputs))
        return cls(code, [frozen(constant) for constant in closed.consts], data)

    def with_data(self, data: Any) -> Program:
        """The same program on other data of the same shapes and types."""
        return replace(self, data=data)

    def bind(self) -> Bound:
        """Do the work that depends on the data alone. Call this outside any loop."""
        fixed = [*self.constants, *jax.tree.leaves(self.data)]
        return Bound(self.code, jax.core.eval_jaxpr(self.code.setup, (), *fixed))

    def fixed_outputs(self) -> Any:
        """The outputs as NumPy arrays, or None if they depend on the arguments or on a tracer."""
        fixed = [*self.constants, *jax.tree.leaves(self.data)]
        body = self.code.body
        num_shared = len(self.code.setup.outvars)
        varying = _reached_from(body.invars[num_shared:], body.eqns)
        if is_traced(fixed) or not varying.isdisjoint(_variables(body.outvars)):
            return None
        equations = _needed([eqn for eqn in body.eqns if not eqn.effects], body.outvars)
        rest = _with_equations(body, body.invars[:num_shared], equations, body.outvars)
        with jax.core.eval_context():
            outputs = jaxprs.run_in_numpy(rest, jaxprs.run_in_numpy(self.code.setup, fixed))
        return jax.tree.unflatten(self.code.output_tree, outputs)

    def indexes_in_bounds(self, *arguments: Any) -> jax.Array:
        """Whether each ``array[indices]`` outside any loop or ``jit`` stays inside its array.

        JAX clamps an index that does not, and says nothing.
        """
        fixed = [*self.constants, *jax.tree.leaves(self.data)]
        varying = [*self.bind().shared, *jax.tree.leaves(arguments)]
        return _in_bounds(self.code.setup, fixed) & _in_bounds(self.code.body, varying)

    def has_narrow_floats(self) -> bool:
        """Whether any step is in float32 or narrower."""
        return any(map(jaxprs.has_narrow_floats, self.code.stages))

    def same_numbers(self, other: Program) -> bool:
        """Whether two traces of one function read the same scalars and closed-over arrays."""
        steps = [list(map(jaxprs.literals, program.code.stages)) for program in (self, other)]
        if steps[0] != steps[1] or len(self.constants) != len(other.constants):
            return False
        return all(
            is_traced(pair) or np.array_equal(*pair, equal_nan=True)
            for pair in zip(self.constants, other.constants, strict=True)
        )


def check_untraced(what: str, remedy: str, *arguments: Any) -> None:
    """Refuse a caller who is under a JAX transformation, even with constant arguments."""
    if is_traced((arguments, jax.lax.neg(np.float32(0)))):
        raise InputError(f"{what} cannot run under jit or vmap. {remedy}")


def is_traced(tree: Any) -> bool:
    """Whether any leaf is an abstract value under ``jit``, ``vmap`` or ``grad``."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def frozen(array: Any) -> jax.Array:
    """A JAX array that later writes to a NumPy original cannot change."""
    if isinstance(array, jax.Array):
        return array
    with jax.core.eval_context():
        return jax.device_put(np.array(array))


def _in_bounds(jaxpr: Jaxpr, inputs: list[Any]) -> jax.Array:
    unchecked = jax.lax.GatherScatterMode.PROMISE_IN_BOUNDS
    gathers = [eqn for eqn in jaxpr.eqns if eqn.primitive.name == "gather"]
    gathers = [eqn for eqn in gathers if eqn.params["mode"] == unchecked]
    wanted = [eqn.invars[1] for eqn in gathers]
    finder = _with_equations(jaxpr, jaxpr.invars, _needed(jaxpr.eqns, wanted), wanted)
    inside = jnp.array(True)
    for gather, indices in zip(gathers, jax.core.eval_jaxpr(finder, (), *inputs), strict=True):
        room = np.subtract(
            getattr(gather.invars[0].aval, "shape", ()), gather.params["slice_sizes"]
        )
        last = room[list(gather.params["dimension_numbers"].start_index_map)]
        inside &= jnp.all((indices >= 0) & (indices <= last))
    return inside


def _variables(atoms: Sequence[Any]) -> list[Var]:
    return [atom for atom in atoms if isinstance(atom, Var)]


def _reached_from(inputs: Sequence[Var], equations: Sequence[JaxprEqn]) -> set[Var]:
    reached = set(inputs)
    for equation in equations:
        if not reached.isdisjoint(_variables(equation.invars)):
            reached.update(equation.outvars)
    return reached


def _needed(equations: Sequence[JaxprEqn], outputs: Sequence[Any]) -> list[JaxprEqn]:
    wanted = set(_variables(outputs))
    kept = []
    for equation in reversed(equations):
        if equation.effects or not wanted.isdisjoint(equation.outvars):
            wanted.update(_variables(equation.invars))
            kept.append(equation)
    return kept[::-1]


def _with_equations(
    jaxpr: Jaxpr, inputs: list[Var], equations: list[JaxprEqn], outputs: Sequence[Any]
) -> Jaxpr:
    return jaxpr.replace(constvars=[], invars=inputs, eqns=equations, outvars=list(outputs))
