"""Turning PyTensor graphs into JAX functions of full precision, with no C compiler.

``pymc.sampling.jax`` does a like job, but importing it changes ``XLA_FLAGS``, and its functions
skip the checks that give invalid parameters zero density.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.compile import SharedVariable, mode
from pytensor.graph.basic import Constant
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.rewriting.basic import in2out
from pytensor.graph.traversal import graph_inputs, io_toposort
from pytensor.scalar.basic import Cast
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.random.type import RandomType

from jaxbayes.core.errors import InputError

# Importing this module sets JAX's precision from PyTensor's.
_was_wide = jax.config.values["jax_enable_x64"]
from pytensor.link.jax.dispatch import jax_funcify  # noqa: E402

jax.config.update("jax_enable_x64", _was_wide)

_NARROW = ("float16", "float32")


@contextmanager
def without_compiler() -> Iterator[None]:
    """Have PyTensor evaluate constants in Python, which is far quicker than compiling them."""
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipping .* as JAX tracing would remove it")
        yield


class Graph:
    """Some outputs as a function of some inputs, with shared variables fixed as they are now."""

    def __init__(self, shapes: dict[Any, tuple[int, ...]], outputs: Sequence[Any]) -> None:
        known = {old: pt.tensor(dtype=_wide(old), shape=shape) for old, shape in shapes.items()}
        self._inputs = list(known.values())
        self._outputs = _rebuilt(outputs, known)
        self._fn: Callable[..., Any] | None = None

    def __call__(self, *values: Any) -> Sequence[Any]:
        if self._fn is None:
            with without_compiler(), jax.core.eval_context():
                graph = FunctionGraph(self._inputs, self._outputs, clone=True)
                in2out(local_check_parameter_to_ninf_switch).rewrite(graph)
                mode.JAX.excluding("fusion").optimizer.rewrite(graph)
                # The rewrites bring in narrow constants of their own.
                outputs = _rebuilt(graph.outputs, {x: x for x in graph.inputs})
                self._fn = _to_jax(FunctionGraph(graph.inputs, outputs, clone=True))
        return self._fn(*values)


def _wide(variable: Any) -> str:
    return "float64" if variable.dtype.startswith("float") else "int64"


def _rebuilt(outputs: Sequence[Any], inputs: dict[Any, Any]) -> list[Any]:
    """A graph in float64, with these inputs replaced and all others made constant."""
    known = inputs | {leaf: _fixed(leaf) for leaf in graph_inputs(outputs) if leaf not in inputs}
    for node in io_toposort(list(known), outputs):
        arguments = [known[variable] for variable in node.inputs]
        known.update(zip(node.outputs, _widened(node, arguments), strict=True))
    return [known[output] for output in outputs]


def _to_jax(graph: Any) -> Callable[..., Any]:
    try:
        return jax_funcify(graph)
    except NotImplementedError as error:
        raise InputError(
            f"PyTensor cannot turn this model into JAX ({error}). Replace that step, or wrap "
            "the compiled log density in jb.Model."
        ) from error


def _fixed(leaf: Any) -> Any:
    """A constant with the present value of a graph's input."""
    if isinstance(leaf.type, RandomType):
        raise InputError(
            "The PyMC model's density is random. Remove pm.Minibatch, and register every "
            "random variable in the model."
        )
    if isinstance(leaf, SharedVariable):
        value = leaf.get_value()
    elif isinstance(leaf, Constant):
        value = leaf.data
    else:
        raise InputError(f"The PyMC model reads {leaf}, which has no value. Use pm.Data for it.")
    if not isinstance(leaf.type, pt.TensorType):
        return leaf if isinstance(leaf, Constant) else leaf.type.make_constant(value)
    return pt.constant(np.array(value, "float64" if leaf.dtype in _NARROW else leaf.dtype))


def _widened(node: Any, inputs: list[Any]) -> list[Any]:
    """A step's outputs from new inputs, in float64 where it had a narrower float.

    PyTensor stores ``sigma=10`` in one byte and takes its log in float32. That error repeats
    for every observation.
    """
    if isinstance(node.op, Elemwise) and node.outputs[0].dtype in _NARROW:
        inputs = [x if x.dtype == "bool" else x.astype("float64") for x in inputs]
        if isinstance(node.op.scalar_op, Cast):
            return [inputs[0].astype("float64")]
    try:
        return node.clone_with_new_inputs(inputs, strict=False).outputs
    except TypeError:
        # This step fixes the types of its inputs.
        pairs = zip(inputs, node.inputs, strict=True)
        narrowed = [new.astype(old.dtype) if hasattr(old, "dtype") else new for new, old in pairs]
        return node.clone_with_new_inputs(narrowed).outputs
