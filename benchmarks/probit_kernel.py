"""S1: the probit log-likelihood at many draws. Quality is the number of terms."""

from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax import lax
from scipy import special

from benchmarks.harness import Case, Row, measure
from jaxbayes.kernels import glm

# Rows, columns and draws.
SIZES = [(332, 3, 20_000), (2_000, 10, 4_000), (100_000, 5, 100)]
CHUNK_TERMS = 2**17
CHECKED_DRAWS = 20_000


def stock(beta: Any, X: Any, y: Any) -> Any:
    return jax.scipy.special.log_ndtr((2 * y - 1) * (X @ beta)).sum()


def scipy_chunk(betas: Any, X: Any, y: Any, gradient: bool) -> tuple[Any, ...]:
    signed = X.T * (2 * y - 1)
    z = betas @ signed
    terms = special.log_ndtr(z)
    if not gradient:
        return (terms.sum(axis=1),)
    return terms.sum(axis=1), np.exp(-0.5 * z * z - terms) @ signed.T / np.sqrt(2 * np.pi)


def build(side: str, size: tuple[int, int, int], gradient: bool) -> Case:
    num_rows, num_columns, num_draws = size
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(num_rows, num_columns)), rng.integers(2, size=num_rows) * 1.0
    betas = rng.normal(size=(num_draws, num_columns)) / np.sqrt(num_columns)
    # One draw in fifty puts its linear predictors far into both tails.
    betas[::50] *= 20
    chunk = max(1, CHUNK_TERMS // num_rows)

    def with_scipy(_: int) -> Any:
        starts = range(0, min(num_draws, CHECKED_DRAWS), chunk)
        parts = [scipy_chunk(betas[start : start + chunk], X, y, gradient) for start in starts]
        return [np.concatenate(part) for part in zip(*parts, strict=True)]

    fn = glm.probit_log_likelihood if side == "ours" else stock
    fn = jax.value_and_grad(fn) if gradient else fn
    if side == "ours" or jax.default_backend() != "cpu":
        batched = jax.jit(jax.vmap(fn, (0, None, None)))
    else:
        # On a CPU, stock JAX is fastest in chunks that fit the cache.
        batched = jax.jit(lambda b, X, y: lax.map(lambda one: fn(one, X, y), b, batch_size=chunk))
    inputs = jax.device_put((betas, X, y))

    def quality(results: list[Any]) -> float:
        if side == "ours":
            for found, exact in zip(jax.tree.leaves(results[0]), with_scipy(0), strict=True):
                gaps = found[: len(exact)] - exact
                errors, sizes = (np.abs(a).reshape(len(exact), -1) for a in (gaps, exact))
                assert np.all(errors.max(axis=1) < 1e-12 * sizes.max(axis=1))
        return num_rows * num_draws

    return (with_scipy if side == "SciPy" else lambda _: batched(*inputs)), quality


def rows() -> Iterator[Row]:
    for size in SIZES:
        for gradient in (False, True):
            job = f"{size[0]:,} rows, {size[2]:,} draws{', with gradient' if gradient else ''}"
            peers = {side: measure(7, build, side, size, gradient) for side in ("JAX", "SciPy")}
            yield Row("S1", job, 5, measure(25, build, "ours", size, gradient), peers)
