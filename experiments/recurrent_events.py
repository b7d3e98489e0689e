"""Exponential-Poisson regression for recurrent events (EBEB 29.4, Tables 29.1 and 29.2).

Follow-up is uniform up to 4, the bound that gives the book's mean numbers of events. Each subject
has room for 30 events, and the rows past its follow-up have no weight. The book's coefficients are
of the rate, so they are ours negated.
"""

import jax
import jax.numpy as jnp
import numpyro.distributions as dist

import jaxbayes as jb
from jaxbayes.methods import regression

FAMILY = regression.FAMILIES["exponential-poisson-min"]
GAMMA0, GAMMA1, SLOTS, ROWS_PER_SUBJECT = 1.0, -1.0, 30, 7


def simulate(key, *, n, causes):
    first, second, third = jax.random.split(key, 3)
    x = jax.random.bernoulli(first, 0.5, (n, 1)).astype(float)
    end = jax.random.uniform(second, (n, 1), maxval=4)
    # The cumulative rate at the events is a unit Poisson process.
    levels = -jnp.cumsum(jax.random.exponential(third, (n, SLOTS)), axis=1)
    values = FAMILY.prepared({"causes": causes})
    times = jnp.exp(FAMILY.log_time_at(levels, -GAMMA0 - GAMMA1 * x, values))
    starts = jnp.pad(times[:, :-1], ((0, 0), (1, 0)))
    is_seen = starts < end
    rows = {"y": jnp.minimum(times, end), "event": times <= end, "weights": is_seen}
    rows |= {"start": jnp.where(is_seen, starts, 0), "x": jnp.broadcast_to(x, times.shape)}
    kept = jnp.argsort(~is_seen.ravel())[: ROWS_PER_SUBJECT * n + 60]
    is_whole = (is_seen.sum() <= len(kept)) & (times[:, -1:] > end).all()
    return {name: values.ravel()[kept] for name, values in rows.items()}, is_whole


def analyse(key, data, *, n, causes, robust):
    rows, is_whole = dict(data[0]), data[1]
    prior = {"coefficients": dist.Normal(0.0, 10.0), "causes": dist.Gamma(0.4, 0.2)}
    x, y = rows.pop("x")[:, None], rows.pop("y")
    posed = regression.pure.model(x, y, FAMILY, prior=prior, **rows)
    options = {"method": "nuts", "target_accept": 0.95} if robust else {"method": "adaptive"}
    fit = jb.pure.sample(key, posed.model, num_draws=500, **options)
    draws = posed.report(fit.draws)
    found = {"lambda": draws["causes"], "gamma0": -draws["Intercept"], "gamma1": -draws["x0"]}
    outputs = {"events": rows["event"].sum() / n, "reliable": fit.reliable & is_whole}
    for (name, values), truth in zip(found.items(), (causes, GAMMA0, GAMMA1), strict=True):
        outputs |= {name: values.mean(), f"sd_{name}": values.std()}
        outputs[f"cover_{name}"] = jnp.abs((values < truth).mean() - 0.5) < 0.475
    return outputs
