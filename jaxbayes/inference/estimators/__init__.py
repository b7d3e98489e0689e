"""Evidence as a pure function: the estimators behind one interface."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxbayes.core.errors import InputError, check_choice, check_count
from jaxbayes.inference import laplace, rounding, samplers
from jaxbayes.inference.estimators import (
    bridge,
    chib,
    embedded,
    importance,
    nested,
    paths,
    population,
    reciprocal,
    smc,
)
from jaxbayes.inference.estimators.base import Estimate, Options
from jaxbayes.inference.estimators.draws import as_positions
from jaxbayes.inference.gaussian import Gaussian
from jaxbayes.inference.model import Model, check_model
from jaxbayes.inference.status import Status

__all__ = ["Estimate", "Options", "PureBayesFactor", "embedded_bridge", "evidence"]

ESTIMATORS = {
    name: estimator
    for module in (importance, bridge, reciprocal, chib, paths, smc, nested, population)
    for name, estimator in module.ESTIMATORS.items()
}
_MAX_DRAWS = 10**8
_MAX_STAGES = 10**4
# The proposals hold dense matrices, and are fitted to many times as many draws.
_MAX_DIMENSION = 4000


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
    num_stages: int | None = None,
    proposal: Gaussian | None = None,
    truncate: bool | None = None,
) -> Estimate:
    """The pure twin of `jaxbayes.evidence`, with the same options.

    ``"auto"`` is ``"bridge"`` given draws and ``"qmc"`` otherwise, with no fallback.
    """
    options = choose(model, Options(method, num_draws, num_stages, proposal, truncate), draws)
    if not needs_draws(options):
        return estimate(key, model, options)
    sample_key, key = jax.random.split(key)
    positions, check = _positions(sample_key, model, draws)
    result = estimate(key, model, options, positions)
    lost = rounding.loses_mass(model.posterior, positions, result.se)
    return result.requiring(check, (~lost, Status.OUT_OF_RANGE))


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
        sides.append(embedded.Side(model.posterior.density, positions, normal))
        checks.append(check)
    result = embedded.log_bayes_factor(key, sides[0], sides[1], order).requiring(*checks)
    return PureBayesFactor(result.log_z, result.se, result.status)


def choose(model: Model, options: Options, draws: Any = None) -> Options:
    """Check an estimator's options, before any long work."""
    check_proper(model)
    if model.dimension > _MAX_DIMENSION:
        raise InputError(
            f"The evidence allows {_MAX_DIMENSION} parameters, and {model} has {model.dimension}. "
            "Integrate some of them out."
        )
    check_choice("evidence method", options.method, ["auto", *ESTIMATORS])
    if options.method == "auto":
        direct = draws is None and laplace.applies(model.posterior)
        options = options._replace(method="qmc" if direct else "bridge")
    estimator = ESTIMATORS[options.method]
    for name, value in (options._asdict() | {"method": None, "draws": draws}).items():
        if value is not None and name not in estimator.reads:
            readers = ", ".join(key for key, other in ESTIMATORS.items() if name in other.reads)
            raise InputError(
                f"Method {options.method!r} does not use {name}=. These do: {readers}."
            )
    if options.num_draws is not None:
        check_count("num_draws", options.num_draws, least=16, most=_MAX_DRAWS)
    if options.num_stages is not None:
        check_count("num_stages", options.num_stages, most=_MAX_STAGES)
    _check_proposal(model, options.proposal)
    if estimator.check:
        estimator.check(model, options)
    return options


def needs_draws(options: Options) -> bool:
    """Whether the estimator reads posterior draws."""
    return "draws" in ESTIMATORS[options.method].reads


def estimate(
    key: Array, model: Model, options: Options, positions: Array | None = None
) -> Estimate:
    """Run one estimator, on posterior positions if it needs them."""
    return ESTIMATORS[options.method].run(key, model, options, positions)


def embedding(small: Model, large: Model) -> tuple[int, ...]:
    """The coordinates of ``large``, with those that match the coordinates of ``small`` first."""
    check_proper(small)
    check_proper(large)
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


def check_proper(model: Model) -> None:
    """Refuse a model whose evidence is not defined."""
    check_model(model)
    if model.improper:
        raise InputError(model.prior_problem)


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
