"""Evidence as a pure function: the estimators behind one interface."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, check_choice, check_count
from jaxbayes.core.program import Program
from jaxbayes.inference import laplace, samplers
from jaxbayes.inference.estimators import bridge, importance, reciprocal
from jaxbayes.inference.estimators.base import Estimate
from jaxbayes.inference.estimators.draws import as_positions
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model, check_model
from jaxbayes.inference.status import Status, inherit

__all__ = ["Estimate", "Options", "PureBayesFactor", "embedded_bridge", "evidence"]

# The options that each method reads.
_METHODS = {
    "qmc": {"num_draws"},
    "prior": {"num_draws"},
    "importance": {"num_draws", "proposal"},
    "bridge": {"draws", "num_draws", "proposal"},
    "gelfand_dey": {"draws", "proposal", "truncate"},
    "chib": {"draws"},
}
_MAX_DRAWS = 10**8


class Options(NamedTuple):
    """A checked choice of estimator."""

    method: str
    num_draws: int | None
    proposal: Gaussian | None
    truncate: bool

    @property
    def needs_draws(self) -> bool:
        """Whether the estimator reads posterior draws."""
        return "draws" in _METHODS[self.method]


class PureBayesFactor(NamedTuple):
    """A log Bayes factor and its standard error, as JAX arrays."""

    log_bf: Array
    se: Array
    status: Array

    @property
    def reliable(self) -> Array:
        """Whether every diagnostic passed."""
        return self.status == Status.OK.value


def evidence(
    key: Array,
    model: Model,
    *,
    method: str = "auto",
    draws: Any = None,
    num_draws: int | None = None,
    proposal: Gaussian | None = None,
    truncate: bool = True,
) -> Estimate:
    """The pure twin of `jaxbayes.evidence`, with the same options.

    ``"auto"`` is ``"bridge"`` given draws and ``"qmc"`` otherwise, with no fallback.
    """
    options = choose(model, method, draws, num_draws, proposal, truncate)
    if not options.needs_draws:
        return estimate(key, model, options)
    sample_key, key = jax.random.split(key)
    positions, check = _positions(sample_key, model, draws)
    return estimate(key, model, options, positions).requiring(check)


def embedded_bridge(
    key: Array,
    small: Model,
    large: Model,
    *,
    draws: tuple[Any, Any] = (None, None),
    approximations: tuple[Gaussian | None, Gaussian | None] = (None, None),
) -> PureBayesFactor:
    """The log Bayes factor of ``small`` against ``large``, by the pseudo-posterior bridge.

    Each parameter of ``small`` is matched with the leading elements of the parameter of the
    same name in ``large``. ``draws`` and ``approximations`` hold one entry for each model;
    missing draws are sampled, and a missing approximation is fitted to half of the draws.
    """
    order = embedding(small, large)
    key, *sample_keys = jax.random.split(key, 3)
    sides, checks = [], []
    for model, sample_key, given, normal in zip(
        (small, large), sample_keys, draws, approximations, strict=True
    ):
        _check_proposal(model, normal)
        positions, check = _positions(sample_key, model, given)
        sides.append(bridge.Side(model.posterior.density, positions, normal))
        checks.append(check)
    result = bridge.embedded(key, sides[0], sides[1], order).requiring(*checks)
    return PureBayesFactor(result.log_z, result.se, result.status)


def choose(
    model: Model,
    method: str,
    draws: Any,
    num_draws: int | None,
    proposal: Gaussian | None,
    truncate: bool,
) -> Options:
    """Check an estimator's options, before any long work."""
    _check_proper(model)
    check_choice("evidence method", method, ["auto", *_METHODS])
    if method == "auto":
        direct = draws is None and laplace.applies(model.posterior)
        method = "qmc" if direct else "bridge"
    given = {"draws": draws, "num_draws": num_draws, "proposal": proposal}
    for name, value in (given | {"truncate": None if truncate else False}).items():
        if value is not None and name not in _METHODS[method]:
            readers = ", ".join(other for other, names in _METHODS.items() if name in names)
            raise InputError(f"Method {method!r} does not use {name}=. These do: {readers}.")
    if num_draws is not None:
        check_count("num_draws", num_draws, least=16, most=_MAX_DRAWS)
    _check_proposal(model, proposal)
    if method == "chib":
        samplers.gibbs.conditionals(model)
    return Options(method, num_draws, proposal, truncate)


def estimate(
    key: Array, model: Model, options: Options, positions: Array | None = None
) -> Estimate:
    """Run one estimator, on posterior positions if it needs them."""
    method, num_draws, proposal, truncate = options
    density, start = model.posterior.density, model.posterior.start
    if method == "qmc":
        return importance.quasi_random(key, density, laplace.fit(density, start), num_draws or 8192)
    if method == "prior":
        model.check_unchanged()
        source = model.source
        draw = Program.trace(lambda data, k: source.prior_log_likelihood(k, data), model.data, key)
        return importance.prior_mean(key, draw, num_draws or 20_000)
    if method == "importance":
        checks = []
        if proposal is None:
            fit = laplace.fit(density, start)
            proposal, checks = fit.gaussian, [inherit(fit.status)]
        return importance.importance(key, density, proposal, num_draws or 20_000).requiring(*checks)
    assert positions is not None
    if method == "bridge":
        num_draws = num_draws or positions.shape[0] * positions.shape[1]
        return bridge.optimal(key, density, positions, proposal, num_draws)
    if method == "gelfand_dey":
        return reciprocal.gelfand_dey(key, density, positions, proposal, truncate)
    return reciprocal.chib(key, reciprocal.trace_chib_term(model), positions)


def embedding(small: Model, large: Model) -> tuple[int, ...]:
    """The coordinates of ``large``, with those that match the coordinates of ``small`` first."""
    _check_proper(small)
    _check_proper(large)
    available = large.unflatten(np.arange(large.dimension))
    order: list[int] = []
    for name, own in small.unflatten(np.arange(small.dimension)).items():
        if name not in available or available[name].size < own.size:
            raise InputError(
                f"The embedded bridge needs each parameter of {small} inside {large}, "
                f"but {name!r} is not. Estimate each model's evidence instead."
            )
        order += available[name].ravel()[: own.size].tolist()
    return (*order, *sorted(set(range(large.dimension)) - set(order)))


def _positions(key: Array, model: Model, draws: Any) -> tuple[Array, tuple[Array, Status]]:
    """Posterior positions, and the check that passes on their fit's verdict."""
    if draws is None:
        fit = samplers.sample(key, model)
        return fit.positions, (fit.reliable, Status.UNRELIABLE_DRAWS)
    reliable = jnp.asarray(getattr(draws, "reliable", True))
    return as_positions(model, draws), (reliable, Status.UNRELIABLE_DRAWS)


def _check_proper(model: Model) -> None:
    check_model(model)
    if model.improper:
        raise InputError(
            f"The prior on {', '.join(map(repr, model.improper))} is improper, so the evidence "
            "is not defined. Give it a proper prior."
        )


def _check_proposal(model: Model, proposal: Gaussian | None) -> None:
    if proposal is None:
        return
    size = model.dimension
    if not isinstance(proposal, Gaussian) or tuple(map(jnp.shape, proposal)) != (
        (size,),
        (size, size),
    ):
        raise InputError(
            f"The proposal must be a jb.Gaussian over the model's {size} unconstrained "
            "coordinates: see jb.Gaussian.from_covariance."
        )
