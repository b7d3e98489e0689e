"""`seats_votes`: a party's share of seats against its share of votes (*Frontiers* 11.1.2).

On the logit scale a district's result is its own level plus noise. The levels come from a mixture
of three normals (Gelman and King 1990), or from a regression on incumbency (1994).
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array, lax
lazy import pandas as pd

from jaxbayes.core.errors import InputError, check_number
from jaxbayes.inference import arrays, plots
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression.analysis import Analysis
from jaxbayes.methods.regression.designs.base import with_priors
from jaxbayes.methods.regression.estimates import Estimates, check_effort, described
from jaxbayes_kernels import priors, random, special

VOTES = np.linspace(0.3, 0.7, 41)
_SWINGS = np.linspace(-3, 3, 61)
_MOST_DISTRICTS = 100_000


class SeatsVotes(Estimates):
    """From `seats_votes`. ``draws["seats"]`` has the expected share of seats at each of `VOTES`."""

    def curve(self, level: float | None = None) -> pd.DataFrame:
        """The expected share of seats, with its limits, by the mean share of a district's votes."""
        found = described(
            np.moveaxis(self.draws["seats"], -1, 0), VOTES.round(2), self._level(level)
        )
        return found.rename_axis("votes")

    def plot(self, ax: Any = None) -> Any:
        """The curve and its band. Returns the axes."""
        ax, curve = plots.axes(ax, (5, 4)), self.curve()
        ax.fill_between(VOTES, curve["lower"], curve["upper"], alpha=0.25, linewidth=0)
        ax.plot(VOTES, curve["mean"])
        ax.plot(0.5, 0.5, "+", color="0.3")
        ax.set(xlabel="mean share of the votes", ylabel="expected share of the seats")
        return ax


def seats_votes(
    shares: Any,
    noise_sd: float,
    *,
    incumbency: Any = None,
    uncontested: float = 0.75,
    level: float = 0.95,
    num_draws: int = 1000,
    seed: int = 0,
) -> SeatsVotes:
    """The seats that the party would expect in these districts, after a common swing.

    The table has the ``bias``, its share of seats less a half at an even vote, and the
    ``swing_ratio``, the slope from 45 to 55 % of the votes.

    Parameters
    ----------
    shares
        The party's share of the two-party vote in each district.
    noise_sd
        How a district's logit varies between repeats of the election. One election can't tell that.
    incumbency
        For each district: 1 if the party's member stands again, -1 if the other's, and otherwise 0.
    uncontested
        The share that stands for 1. One less this stands for 0.
    """
    check_effort(level, num_draws, seed)
    check_number("noise_sd", noise_sd or 0, 0, 10)
    check_number("uncontested", uncontested or 0, 0.5, 1)
    shares = np.asarray(arrays.widened(shares, "shares"), float)
    if (
        shares.ndim != 1
        or not 2 <= len(shares) <= _MOST_DISTRICTS
        or (abs(shares - 0.5) > 0.5).any()
    ):
        raise InputError("shares must be 2 to 100,000 numbers from 0 to 1 (divide a % by 100).")
    imputed = shares % 1 == 0
    shares = np.where(imputed, 0.5 + (2 * shares - 1) * (uncontested - 0.5), shares)
    data = {"y": np.log(shares / (1 - shares)), "noise": np.float64(noise_sd)}
    if incumbency is not None:
        data["incumbency"] = np.asarray(arrays.widened(incumbency, "incumbency"), float)
        if data["incumbency"].shape != shares.shape or not np.isin(incumbency, (-1, 0, 1)).all():
            raise InputError("incumbency must be -1, 0 or 1 for each district.")
    chosen, words = _priors(incumbency is None)

    def report(draws: dict[str, Any]) -> dict[str, Any]:
        flat = {name: values.reshape(-1, *values.shape[2:]) for name, values in draws.items()}
        seats = np.asarray(_curves(arrays.seed_key(seed), flat, data)).reshape(
            -1, num_draws, len(VOTES)
        )
        low, even, high = (seats[..., np.isclose(VOTES, x).argmax()] for x in (0.45, 0.5, 0.55))
        return {"bias": even - 0.5, "swing_ratio": (high - low) / 0.1, "seats": seats} | draws

    model = with_priors(_terms, chosen, data)
    found = SeatsVotes(Analysis(model, seed), report, num_draws, level)
    found.heading, found.priors = f"{len(shares):,} districts.", (words,)
    note = (
        f"Uncontested districts, which count as {uncontested:g} to the winner: {imputed.sum():,}."
    )
    found.notes = (note,) * bool(imputed.any())
    return found.warned()


def _priors(is_mixture: bool) -> tuple[dict[str, Any], str]:
    if not is_mixture:
        normal = dist.Normal(0.0, 1.0)
        found = {"level": normal, "incumbency": normal, "sd": dist.HalfNormal(1.0)}
        return found, "level and incumbency ~ normal(0, 1), and sd ~ half-normal(1)"
    # Ordering the two main means, which are N(-0.4, 0.4²) and N(0.4, 0.4²), folds their gap.
    return {
        "middle": dist.Normal(0.0, 0.4 / 2**0.5),
        "gap": dist.FoldedDistribution(dist.Normal(0.8, 0.4 * 2**0.5)),
        "third_mean": dist.Normal(0.0, 3.0),
        "variances": dist.InverseGamma(2.0, 2 * np.array([0.4, 0.4, 0.8]) ** 2),
        "weights": dist.Dirichlet(np.array([19.0, 19.0, 4.0])),
    }, "Gelman and King's (1990), with the two main components in order"


def _components(params: Params, data: Any) -> tuple[Array, Array, Array]:
    """By component and district: the log joint density, and the level's mean and variance."""
    if "incumbency" in data:
        means = (params["level"] + params["incumbency"] * data["incumbency"])[None]
        variances, log_weights = params["sd"][None, None] ** 2, jnp.zeros((1, 1))
    else:
        main = params["middle"] + params["gap"] * np.array([-0.5, 0.5])
        means, variances = (
            jnp.append(main, params["third_mean"])[:, None],
            params["variances"][:, None],
        )
        log_weights = jnp.log(params["weights"])[:, None]
    sds = jnp.sqrt(variances + data["noise"] ** 2)
    return log_weights + priors.normal_log_density(data["y"][None], means, sds), means, variances


def _terms(params: Params, data: Any) -> Array:
    return special.softmax_with_log_total(_components(params, data)[0])[1]


@jax.jit
def _curves(key: Array, draws: Params, data: Any) -> Array:
    count = len(next(iter(draws.values())))
    return lax.map(partial(_curve, data), (jax.random.split(key, count), draws))


def _curve(data: Any, given: tuple[Array, Params]) -> Array:
    """Draw the districts' levels, and swing them to each mean share of the votes."""
    (first, second, third), y, noise = jax.random.split(given[0], 3), data["y"], data["noise"]
    log_joint, means, variances = _components(given[1], data)
    trust = variances / (variances + noise**2)
    each = (
        means + trust * (y[None] - means) + noise * trust**0.5 * random.normal(first, (1, len(y)))
    )
    levels = jnp.take_along_axis(each, jax.random.categorical(second, log_joint, 0)[None], 0)
    # Opposite pairs of the noise average it out of the share of votes, to first order.
    shocks = noise * random.normal(third, levels.shape) * np.array([[1], [-1]])
    votes = jax.nn.sigmoid((levels + shocks - y.mean()).ravel()[None] + _SWINGS[:, None]).mean(1)
    swings = jnp.interp(VOTES, votes, _SWINGS) - y.mean()
    return lax.erfc(-(levels + swings[:, None]) / (noise * 2**0.5)).mean(axis=1) / 2
