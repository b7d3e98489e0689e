"""R1: a regression's fit and evidence, with one core for each side.

Quality is the least bulk effective sample size among the parameters. Our time is that of the whole
default call on a DataFrame, and then of the evidence. The peer is NumPyro's NUTS, compiled once, on
standardised predictors, and it computes no evidence. Where NumPyro lacks the distribution, the peer
borrows our kernel. ``python -m benchmarks.regressions ROWS FAMILY ...`` runs any of them.
"""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from numpyro.infer import MCMC, NUTS, init_to_median

from benchmarks.harness import Case, Row, measure, on_cores
from jaxbayes.inference.diagnostics import diagnose
from jaxbayes.methods import regression

SLOPES = np.array([0.5, -0.4, 0.3, 0.0])
VALUES = {"sigma": 0.8, "df": 5.0, "precision": 8.0, "dispersion": 0.5, "shape": 1.4, "alpha": 0.7}
VALUES |= {"power": 2.0, "causes": 2.0, "phi": 0.5, "p": 0.5, "scale": 1.0}
VALUES |= {"extra_df": 0.5, "skew": 0.6}
FOLLOW_UP = 3.0
NATIVE = {
    "gaussian": lambda eta, v: dist.Normal(eta, v["sigma"]),
    "student-t": lambda eta, v: dist.StudentT(v["df"], eta, v["sigma"]),
    "beta": lambda eta, v: dist.BetaProportion(jax.nn.sigmoid(eta), v["precision"]),
    "poisson": lambda eta, v: dist.Poisson(jnp.exp(eta)),
    "negative-binomial": lambda eta, v: dist.NegativeBinomial2(jnp.exp(eta), 1 / v["dispersion"]),
    "logit": lambda eta, v: dist.Bernoulli(logits=eta),
    "probit": lambda eta, v: dist.Bernoulli(jax.scipy.special.ndtr(eta)),
    "cloglog": lambda eta, v: dist.Bernoulli(-jnp.expm1(-jnp.exp(eta))),
}
USUAL = ("gaussian", "student-t", "logit", "negative-binomial", "t-link", "weibull", "cure-poisson")


def simulated(name: str, count: int) -> tuple[np.ndarray, dict[str, Any]]:
    """Predictors with correlations of 0.3, and responses from the family itself."""
    family, rng = regression.FAMILIES[name], np.random.default_rng(0)
    x = 0.7**0.5 * rng.normal(size=(count, len(SLOPES))) + 0.3**0.5 * rng.normal(size=(count, 1))
    rows = {"y": 1.0 * (np.arange(count) % 4 == 0), "strata": np.arange(count) // 4}
    rows = family.completed(rows) if family.coupled else {}
    values = {key: VALUES[key] for key in family.parameters(regression.Scale(0.0, 1.0))}
    y = np.asarray(jax.jit(family.draw)(jax.random.key(0), x @ SLOPES, rows, values))
    if "event" in family.roles:
        return x, {"y": np.minimum(y, FOLLOW_UP), "event": 1.0 * (y < FOLLOW_UP)}
    return x, rows | {"y": y}


def effective_draws(results: list[Any]) -> float:
    series = (np.dstack(list(draws.values())) for draws in results if draws)
    return float(np.mean([diagnose(each).ess_bulk.min() for each in series]))


def ours(name: str, count: int) -> Case:
    x, rows = simulated(name, count)
    table = pd.DataFrame(x, columns=list("abcd"))
    table = table.assign(**{key: rows[key] for key in ("y", "event", "strata") if key in rows})
    formula = f"{'Surv(y, event)' if 'event' in rows else 'y'} ~ a + b + c + d"
    formula += " + strata(`strata`)" * ("strata" in rows)

    def run(seed: int) -> Any:
        fit = regression.fit(formula, table, name, seed=seed)
        return fit.draws if fit.reliable and fit.evidence.reliable else None

    return run, effective_draws


def model(name: str, x: jax.Array, rows: dict[str, jax.Array]) -> None:
    family = regression.FAMILIES[name]
    eta = x @ numpyro.sample("slopes", dist.Normal(0, 1).expand(x.shape[1:]))
    if not family.coupled:
        eta += numpyro.sample("intercept", dist.Normal(0, 2.5))
    parameters = family.parameters(regression.Scale(0.0, 1.0))
    values = {key: numpyro.sample(key, each.prior) for key, each in parameters.items()}
    if name in NATIVE:
        numpyro.sample("y", NATIVE[name](eta, values), obs=rows["y"])
    else:
        terms = family.log_terms(eta, family.summarised(rows), family.prepared(values))
        numpyro.factor("y", terms.sum())


def peer(name: str, count: int) -> Case:
    """With many rows, the first call only compiles, and the chain is shorter."""
    x, rows = simulated(name, count)
    warm_up, draws = (500, 4000) if count < 10_000 else (200, 800)

    @jax.jit
    def sample(key: jax.Array, x: jax.Array, rows: dict[str, jax.Array]) -> Any:
        kernel = NUTS(lambda: model(name, x, rows), dense_mass=True, init_strategy=init_to_median)
        mcmc = MCMC(kernel, num_warmup=warm_up, num_samples=draws, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples(group_by_chain=True)

    def run(seed: int) -> Any:
        if count >= 10_000 and not seed:
            sample.lower(jax.random.key(seed), x, rows).compile()
            return None
        return sample(jax.random.key(seed), x, rows)

    return run, effective_draws


def usual_peer(name: str, count: int) -> Case:
    """One ``MCMC`` object, run again and again, with the progress bar that spares it compiling."""
    x, rows = simulated(name, count)
    kernel = NUTS(partial(model, name), dense_mass=True, init_strategy=init_to_median)
    mcmc = MCMC(kernel, num_warmup=500, num_samples=4000, jit_model_args=True)

    def run(seed: int) -> Any:
        with redirect_stderr(io.StringIO()):
            mcmc.run(jax.random.key(seed), x, rows)
        return mcmc.get_samples(group_by_chain=True)

    return run, effective_draws


def rows(counts: Sequence[int] = (200, 100_000), names: Sequence[str] = USUAL) -> Iterator[Row]:
    for count in counts:
        for name in names:
            repeats = 5 if count < 10_000 else 1
            with on_cores(1):
                timing, theirs = (measure(repeats, side, name, count) for side in (ours, peer))
            yield Row("R1", f"{name}, {count:,} rows", 3, timing, {"MCMC.run under jit": theirs})
            if count < 10_000:
                with on_cores(1):
                    usual = {"MCMC.run": measure(2, usual_peer, name, count)}
                yield Row("R1", "the same", 3, timing, usual)


if __name__ == "__main__":
    from benchmarks.__main__ import line

    for row in rows([int(sys.argv[1])], sys.argv[2:] or list(regression.FAMILIES)):
        print(line(row), flush=True)
