"""`matched_exposure`: matched sets whose exposure is partly missing (*Frontiers* 12.2.2).

The exposure of controls is a regression on the other predictors, with a normal effect for each
set. Lemmas 12.1 and 12.2 then give its law among cases, and each row's odds of being the case
without knowing it. So a row that lacks the exposure still counts, if it is missing at random.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array

from jaxbayes.core.errors import InputError
from jaxbayes.data.errors import name_rows, quote
from jaxbayes.data.formulas import Reader
from jaxbayes.inference.sources import Params
from jaxbayes.methods.regression import distributions, reading
from jaxbayes.methods.regression.analysis import Analysis
from jaxbayes.methods.regression.designs.base import normal_rule, with_priors
from jaxbayes.methods.regression.estimates import Estimates, check_effort
from jaxbayes.methods.regression.families.binary import Logit
from jaxbayes.methods.regression.families.conditional import ConditionalLogit
from jaxbayes.methods.regression.parts.linear import Columns
from jaxbayes_kernels import glm, linear, special


def matched_exposure(
    formula: str,
    data: Any,
    exposure: str,
    *,
    varying: bool = True,
    level: float = 0.95,
    num_draws: int = 1000,
    seed: int = 0,
) -> Estimates:
    """Log odds ratios from sets of one case and its controls, using the rows that lack an exposure.

    Parameters
    ----------
    formula
        Such as ``case ~ age + strata(set)``, with the predictors that are fully known.
    exposure
        A column with two levels, or with numbers that are about normal among the controls.
    varying
        Whether the level of the exposure differs between sets, as matching usually makes it.
    """
    check_effort(level, num_draws, seed)
    if not (isinstance(formula, str) and isinstance(exposure, str)):
        raise InputError('Give a formula, the data and a name: ("d ~ a + strata(set)", data, "x").')
    (reader,) = reading.readers([f"{formula} - `{exposure}`"], data, None)
    (known,) = reading.readers([f"`{exposure}` ~ 1"], data, None)
    frame, name, notes = reader.frame, known.matrix.response, list(reader.frame.notes)
    rows = _checked(reader, name)
    x = np.full(len(frame.source.labels), np.nan)
    x[known.frame.positions] = known.matrix.y
    seen = ~np.isnan(x := x[frame.positions])
    if len(np.unique(x[seen])) < 2:
        raise InputError(f"The exposure {quote(name)} does not vary in these rows.")
    is_binary = np.isin(x[seen], (0, 1)).all()
    centre, unit = (0, 1) if is_binary else (x[seen].mean(), x[seen].std())
    places = np.arange(frame.x.shape[1])
    columns = reading.independent(
        Columns(frame.x, reader.matrix.columns, True, places), rows, notes
    )
    z, sds = frame.x[:, columns.kept], frame.x[:, columns.kept].std(axis=0)
    members = rows["members"]
    arrays = {"y": rows["y"], "seen": seen, "x": np.where(seen, (x - centre) / unit, 0)}
    arrays |= {"offset": frame.offset, "present": np.ones(len(x))}
    sets = {key: np.where(members < 0, 0.0, values[members]) for key, values in arrays.items()}
    sets["z"] = ((z - z.mean(axis=0)) / sds)[members]
    spread = Logit.spread if is_binary else 1.0
    priors = {"effects": dist.Normal(0.0, Logit.spread).expand([len(sds) + 1])}
    priors["exposure"] = dist.Normal(0.0, spread * np.append(2.5, np.ones(len(sds))))
    priors |= {"sd": dist.Exponential(1.0)} if varying else {}
    priors |= {} if is_binary else {"sigma": dist.Exponential(1.0)}

    def report(draws: dict[str, Any]) -> dict[str, Any]:
        effects = np.moveaxis(draws["effects"] / np.append(unit, sds), -1, 0)
        spreads = {f"{key}({name})": unit * draws[key] for key in ("sd", "sigma") if key in draws}
        return dict(zip([name, *columns.names], effects, strict=True)) | spreads

    model = with_priors(_binary_terms if is_binary else _normal_terms, priors, sets)
    found = Estimates(Analysis(model, seed, searches=2), report, num_draws, level)
    found.heading = f"{members.shape[1]:,} sets, with {quote(name)} missing in {sum(~seen):,} rows."
    found.priors = (
        f"each log odds ratio, for one sd or a binary exposure ~ normal(0, {Logit.spread:.4g})",
        f"the exposure's scaled slopes ~ normal(0, {spread:.4g}), its level 2.5 times as wide",
        *(f"{key} ~ {distributions.describe(x)}" for key, x in list(priors.items())[2:]),
    )
    event = known.matrix.event
    found.notes = (*notes, *([f"{quote(name)} is 1 for {quote(event)}."] if event else []))
    return found.warned()


def _checked(reader: Reader, exposure: str) -> dict[str, Any]:
    frame, matrix = reader.frame, reader.matrix
    rows = reading.checked_rows(ConditionalLogit(), frame.outcome, matrix.response, frame.labels)
    if frame.groups or any(name == exposure for name, _ in matrix.encoding.uses(response=True)):
        raise InputError(f"Leave {quote(exposure)} out of the formula, and any term (1 | group).")
    if (crowded := np.bincount(rows["strata"], rows["y"])[rows["strata"]] > 1).any():
        raise InputError(
            f"A set may have one case, but not so in {name_rows(frame.labels[crowded])}."
        )
    return rows


def _predictors(params: Params, sets: Any) -> tuple[Array, Array, Array]:
    """The exposure's log odds ratio, the rest of each row's, and the exposure's own predictor."""
    level = params["exposure"][0] + sets["z"] @ params["exposure"][1:]
    return params["effects"][0], sets["offset"] + sets["z"] @ params["effects"][1:], level


def _log_case(scores: Array, sets: Any) -> Array:
    """Of which member is the case. A set without one gives zero."""
    log_total = special.softmax_with_log_total(jnp.where(sets["present"] > 0, scores, -jnp.inf))[1]
    return linear.total(sets["y"] * scores, 0) - linear.total(sets["y"], 0) * log_total


def _binary_terms(params: Params, sets: Any) -> Array:
    effect, rest, level = _predictors(params, sets)
    nodes, log_weights = normal_rule(0.35) if "sd" in params else np.zeros((2, 1))
    sets = {key: sets[key][:, None] for key in ("y", "present", "seen", "x")}
    level = level[:, None] + (params.get("sd", 0.0) * nodes)[None, :, None]
    scores = rest[:, None] + special.softplus(level + effect) - special.softplus(level)
    exposures = sets["seen"] * glm.logit_log_terms(level + sets["y"] * effect, sets["x"])
    joint = _log_case(scores, sets) + linear.total(exposures, 0) + log_weights[:, None]
    return special.softmax_with_log_total(joint)[1]


def _normal_terms(params: Params, sets: Any) -> Array:
    """A set's effect cancels from the odds, and makes its exposures equally correlated."""
    effect, rest, level = _predictors(params, sets)
    variance, count = params["sigma"] ** 2, sets["seen"].sum(axis=0)
    errors = sets["seen"] * (sets["x"] - level - sets["y"] * effect * variance)
    mean = errors.sum(axis=0) / jnp.maximum(count, 1)
    within = (sets["seen"] * (errors - mean[None]) ** 2).sum(axis=0)
    inflation = 1 + count * params.get("sd", 0.0) ** 2 / variance
    squares = (within + count * mean**2 / inflation) / variance
    log_exposures = -(squares + count * jnp.log(2 * np.pi * variance) + jnp.log(inflation)) / 2
    return _log_case(rest + effect * level, sets) + log_exposures
