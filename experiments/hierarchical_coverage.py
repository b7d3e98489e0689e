"""Do the groups differ, and do the intervals cover? A random intercept on unbalanced clusters.

    y[j, k] = mu + effects[j] + Normal(0, sigma),    effects[j] ~ Normal(0, tau)

Three methods see the same data: a Bayesian model that pools the groups, one with a random
intercept, and restricted maximum likelihood (REML).
"""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from scipy import optimize, stats

import jaxbayes as jb

MU, SIGMA = 1.0, 1.0
MIN_SIZE, MAX_SIZE = 2, 10
LEVELS = np.array([0.025, 0.975])


def simulate(key, *, groups, tau):
    """Each group fills the start of its row. The rest is padding, which `mask` marks false."""
    size_key, effect_key, noise_key = jax.random.split(key, 3)
    sizes = jax.random.randint(size_key, (groups, 1), MIN_SIZE, MAX_SIZE + 1)
    mask = jnp.arange(MAX_SIZE) < sizes
    effects = tau * jax.random.normal(effect_key, (groups,))
    y = MU + effects[:, None] + SIGMA * jax.random.normal(noise_key, mask.shape)
    data = {"y": jnp.where(mask, y, 0.0), "mask": mask}
    return jb.Simulated(data, {"mu": MU, "effects": effects})


def pooled_model(y, mask):
    mu = numpyro.sample("mu", dist.Normal(0, 5))
    sigma = numpyro.sample("sigma", dist.HalfNormal(2))
    with numpyro.handlers.mask(mask=mask):
        numpyro.sample("y", dist.Normal(mu, sigma), obs=y)


def random_intercept_model(y, mask, prior_median):
    """The effects are integrated out, which leaves three parameters and no funnel.

    Each observation is predicted from the earlier ones in its group.
    """
    mu = numpyro.sample("mu", dist.Normal(0, 5))
    sigma = numpyro.sample("sigma", dist.HalfNormal(2))
    tau = numpyro.sample("tau", dist.LogNormal(jnp.log(prior_median), 1))
    earlier = jnp.cumsum(y, axis=1) - y
    mean, variance = effect_given(jnp.arange(MAX_SIZE), earlier, mu, sigma, tau)
    with numpyro.handlers.mask(mask=mask):
        numpyro.sample("y", dist.Normal(mu + mean, jnp.sqrt(sigma**2 + variance)), obs=y)


def effect_given(count, total, mu, sigma, tau):
    """The mean and variance of a group's effect, given `count` observations and their `total`."""
    weight = tau**2 / (sigma**2 + count * tau**2)
    return weight * (total - count * mu), weight * sigma**2


def sample(key, model, robust):
    """The runner passes `robust=True` only to the replications that the fast sampler failed."""
    if robust:
        return jb.pure.sample(key, model, method="nuts", target_accept=0.95)
    return jb.pure.sample(key, model)


def describe_mu(draws):
    lower, upper = jnp.quantile(draws, LEVELS)
    return {"mu": draws.mean(), "mu_lower": lower, "mu_upper": upper}


def pooled(key, data, *, robust):
    fit = sample(key, jb.Model.from_numpyro(pooled_model, data=data), robust)
    return describe_mu(fit.draws["mu"]) | {"reliable": fit.reliable}


def bayes(key, data, *, prior_median, robust):
    fit_key, null_key, full_key, effect_key = jax.random.split(key, 4)
    model = jb.Model.from_numpyro(random_intercept_model, data=data, prior_median=prior_median)
    fit = sample(fit_key, model, robust)
    full = jb.pure.evidence(full_key, model, draws=fit)
    null = jb.pure.evidence(null_key, jb.Model.from_numpyro(pooled_model, data=data))

    mu, sigma, tau = (fit.draws[name].reshape(-1, 1) for name in ("mu", "sigma", "tau"))
    mean, variance = effect_given(data["mask"].sum(axis=1), data["y"].sum(axis=1), mu, sigma, tau)
    effects = mean + jnp.sqrt(variance) * jax.random.normal(effect_key, mean.shape)
    lower, upper = jnp.quantile(effects, LEVELS, axis=0)
    return describe_mu(mu) | {
        "tau_estimate": tau.mean(),
        "effects_lower": lower,
        "effects_upper": upper,
        "log_bf": full.log_z - null.log_z,
        "log_bf_se": jnp.hypot(full.se, null.se),
        "ess": jnp.stack(list(fit.ess_bulk.values())).min(),
        "reliable": fit.reliable & full.reliable & null.reliable,
    }


def reml(seed, data):
    """Plain NumPy and SciPy. The intervals plug in the estimated variances."""
    y, mask = data["y"], data["mask"]
    sizes, means = mask.sum(axis=1), y.mean(axis=1, where=mask)
    within = np.sum((y - means[:, None]) ** 2, where=mask)
    freedom = sizes.sum() - 1

    def profile(correlation):
        """The deviance, and the best mu and sigma², at this intraclass correlation."""
        weights = 1 / (correlation / (1 - correlation) + 1 / sizes)
        mu = np.average(means, weights=weights)
        variance = (within + weights @ (means - mu) ** 2) / freedom
        deviance = freedom * np.log(variance) - np.log(weights).sum() + np.log(weights.sum())
        return deviance, mu, variance, weights

    inside = optimize.minimize_scalar(lambda r: profile(r)[0], bounds=(0, 1), method="bounded").x
    correlation = min(0.0, inside, key=lambda r: profile(r)[0])
    _, mu, variance, weights = profile(correlation)
    ratio = correlation / (1 - correlation)
    mu_variance, shrinkage = variance / weights.sum(), ratio * weights
    mu_ends = stats.t.ppf(LEVELS, len(sizes) - 1, mu, np.sqrt(mu_variance))
    effect_sd = np.sqrt(shrinkage * variance / sizes + shrinkage**2 * mu_variance)
    lower, upper = shrinkage * (means - mu) + np.outer(stats.norm.ppf(LEVELS), effect_sd)
    return {
        "mu": mu,
        "mu_lower": mu_ends[0],
        "mu_upper": mu_ends[1],
        "tau_estimate": np.sqrt(ratio * variance),
        "effects_lower": lower,
        "effects_upper": upper,
    }
