import jax
import jax.numpy as jnp
import numpy as np

from jaxbayes.core import jaxprs
from jaxbayes.core.devices import block_width
from jaxbayes.core.program import Program


def footprint(fn, *arguments):
    return jaxprs.footprint(jax.make_jaxpr(fn)(*arguments).jaxpr)


def test_blocks_narrow_as_arrays_grow_and_loops_lengthen():
    def loop(length):
        return lambda x: jax.lax.scan(lambda x, _: (jnp.sin(x), None), x, length=length)[0]

    small = block_width(footprint(loop(1), np.ones(10)))
    assert block_width(footprint(loop(1), np.ones(10**6))) < small
    assert block_width(footprint(loop(10**8), np.ones(10))) < small


def test_our_batches_of_factorisations_stay_below_the_size_that_can_hang_jaxlib():
    def smallest(matrix):
        return jnp.linalg.eigvalsh(matrix)[0]

    matrices = np.broadcast_to(np.eye(3), (10_000, 3, 3))
    assert footprint(jax.vmap(smallest), matrices).splits == (jax.default_backend() == "cpu")
    width = block_width(footprint(smallest, matrices[0]))
    assert not footprint(jax.vmap(smallest), matrices[:width]).splits
    program = Program.trace(lambda _, matrix: smallest(matrix), None, matrices[0])
    assert not footprint(program.bind().map, matrices).splits
