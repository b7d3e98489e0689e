"""Does the default evidence mean what it says?

Each target is a model and its exact log evidence, from a closed form or from SciPy's quadrature.
The data are fixed, so a replication is one seed of `jb.evidence`, with no options.
"""

import itertools
import warnings
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.stats import multivariate_normal, norm
from scipy import integrate, special, stats

import jaxbayes as jb
from jaxbayes.data import load
from jaxbayes.methods.regression import probit_model

SCHOOLS = np.array([[28.0, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])
THREE_GROUPS = np.array([-6.3, -5.1, -4.4, -5.6, -0.4, 0.9, 0.2, 5.2, 6.6, 5.9])


def log_integral(log_fn, low, high):
    peak = max(log_fn(x) for x in np.linspace(low, high, 102)[1:-1])
    value, _ = integrate.quad(lambda x: np.exp(log_fn(x) - peak), low, high, limit=500, epsabs=0)
    return peak + np.log(value)


def binomials(successes, trials):
    def model():
        chance = numpyro.sample("chance", dist.Beta(1, 1).expand(successes.shape))
        numpyro.sample("y", dist.Binomial(trials, chance), obs=successes)

    return jb.Model.from_numpyro(model), -len(successes) * np.log(trials + 1)


def counts(size, shape, rate):
    y = np.random.default_rng(size).negative_binomial(shape, rate / (1 + rate), size)

    def model():
        mean = numpyro.sample("mean", dist.Gamma(shape, rate).expand([size]))
        numpyro.sample("y", dist.Poisson(mean), obs=y)

    return jb.Model.from_numpyro(model), stats.nbinom.logpmf(y, shape, rate / (1 + rate)).sum()


def regression_data(rows, units):
    rng = np.random.default_rng(rows)
    X = (rng.normal(size=(rows, len(units))) + rng.normal(size=(rows, 1))) * units
    return X, X @ (rng.normal(size=len(units)) / units) + rng.normal(size=rows)


def regression(rows, units):
    X, y = regression_data(rows, units)

    def model():
        variance = numpyro.sample("variance", dist.InverseGamma(2.0, 2.0))
        beta = numpyro.sample("beta", dist.Normal(0, variance**0.5 / units))
        numpyro.sample("y", dist.Normal(X @ beta, variance**0.5), obs=y)

    shape = np.eye(rows) + (X / units) @ (X / units).T
    return jb.Model.from_numpyro(model), stats.multivariate_t(shape=shape, df=4).logpdf(y)


def probit():
    pima = load("pima_te")
    X, y = pima[["glu", "bp"]].to_numpy(float), pima["type"].to_numpy()
    prior = stats.multivariate_normal(cov=len(y) * np.linalg.inv(X.T @ X))
    # The trapezoid rule, on a grid of about twelve posterior standard deviations each way.
    root = np.linalg.cholesky(2 * np.linalg.inv(X.T @ X))
    grid = np.array(list(itertools.product(np.linspace(-12, 12, 81), repeat=2)))
    beta = np.linalg.lstsq(X, 1.5 * (2 * y - 1))[0] + grid @ root.T
    terms = special.log_ndtr(beta @ X.T * (2 * y - 1)).sum(axis=1) + prior.logpdf(beta)
    return probit_model(X, y), special.logsumexp(terms) + np.log(0.3**2 * np.linalg.det(root))


def simplex():
    y = np.array([12, 0, 3, 1, 0, 25, 7, 2])

    def model():
        shares = numpyro.sample("shares", dist.Dirichlet(np.full(8, 0.5)))
        numpyro.sample("y", dist.Multinomial(50, shares), obs=y)

    return jb.Model.from_numpyro(model), stats.dirichlet_multinomial.logpmf(y, [0.5] * 8, 50)


def covariance():
    y = np.random.default_rng(0).multivariate_normal(np.zeros(3), 0.6 + 0.4 * np.eye(3), 12)

    def model():
        matrix = numpyro.sample("precision", dist.Wishart(5.0, jnp.eye(3)))
        numpyro.sample("y", dist.MultivariateNormal(0, precision_matrix=matrix), obs=y)

    gammas = special.multigammaln(17 / 2, 3) - special.multigammaln(5 / 2, 3)
    log_z = gammas - 18 * np.log(np.pi) - 17 / 2 * np.linalg.slogdet(np.eye(3) + y.T @ y)[1]
    return jb.Model.from_numpyro(model), log_z


def hierarchy(y, sd, centred):
    def model():
        mu, tau = numpyro.sample("mu", dist.Normal(0, 5)), numpyro.sample("tau", dist.HalfCauchy(5))
        if centred:
            effects = numpyro.sample("effects", dist.Normal(mu, tau).expand(y.shape))
        else:
            effects = mu + tau * numpyro.sample("z", dist.Normal().expand(y.shape))
        numpyro.sample("y", dist.Normal(effects, sd), obs=y)

    def marginal(tau):
        likelihood = stats.multivariate_normal(cov=np.diag(sd**2 + tau**2) + 25).logpdf(y)
        return likelihood + stats.halfcauchy.logpdf(tau, 0, 5)

    return jb.Model.from_numpyro(model), log_integral(marginal, 0, 300)


def plain(log_density, size):
    """A normalised density, whose log evidence is zero."""
    return jb.Model(lambda params: jnp.sum(log_density(params["x"])), {"x": np.zeros(size)}), 0.0


def funnel(x):
    return norm.logpdf(x[-1], 0, 3) + norm.logpdf(x[:-1], 0, jnp.exp(x[-1] / 2)).sum()


def banana(x):
    return norm.logpdf(x[1], 0, 10) + norm.logpdf(x[0], 0.1 * (x[1] ** 2 - 100))


def rotated_skew(x):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(30, 30)))[0]
    scales = np.geomspace(0.1, 10, 30)
    u = x @ rotation * scales
    return 3 * u - jnp.exp(u) - special.gammaln(3) + np.log(scales)


def five_modes(x):
    means = np.array([[-10, -10], [0, 16], [13, 8], [-9, 7], [14, -14.0]])
    cells = [[2, 0.6, 1], [2, -0.4, 2], [2, 0.8, 2], [3, 0, 0.5], [2, -0.1, 2]]
    normals = zip(means, [np.array([[a, b], [b, c]]) for a, b, c in cells], strict=True)
    terms = jnp.array([multivariate_normal.logpdf(x, *normal) for normal in normals])
    return jax.nn.logsumexp(terms, b=0.2)


def two_modes(x):
    near, far = dist.Gumbel(-3, 1).log_prob(x).sum(), dist.Logistic(6, 0.4).log_prob(x).sum()
    return jnp.logaddexp(np.log(0.7) + near, np.log(0.3) + far)


def label_switching():
    y = THREE_GROUPS

    def model():
        shares = numpyro.sample("shares", dist.Dirichlet(np.full(3, 2.0)))
        means = numpyro.sample("means", dist.Normal(0, 5).expand([3]))
        mixture = dist.MixtureSameFamily(dist.Categorical(shares), dist.Normal(means, 1))
        numpyro.sample("y", mixture, obs=y)

    # Given the labels the model is conjugate, and there are only 3^10 labellings.
    members = np.eye(3)[list(itertools.product(range(3), repeat=len(y)))]
    sizes, sums = members.sum(axis=1), y @ members
    terms = special.gammaln(2 + sizes) - np.log1p(25 * sizes) / 2 + sums**2 / (sizes + 0.04) / 2
    constant = special.gammaln(6) - special.gammaln(6 + len(y)) + stats.norm.logpdf(y).sum()
    return jb.Model.from_numpyro(model), constant + special.logsumexp(terms.sum(axis=1))


def separated_logit():
    x = np.linspace(-2, 2, 20)

    def model():
        beta = numpyro.sample("beta", dist.Normal(0, 10).expand([2]))
        numpyro.sample("y", dist.Bernoulli(logits=beta[0] + beta[1] * x), obs=(x > 0.3).astype(int))

    a, b = np.meshgrid(*[np.linspace(-80, 80, 801)] * 2)
    terms = sum(special.log_expit(np.sign(value - 0.3) * (a + b * value)) for value in x)
    terms += stats.norm.logpdf([a, b], 0, 10).sum(axis=0)
    return jb.Model.from_numpyro(model), special.logsumexp(terms) + 2 * np.log(0.2)


def mostly_impossible():
    y = np.array([[7.1, -4.2], [6.4, -3.1], [7.7, -3.9]])

    def model():
        centre = numpyro.sample("centre", dist.Normal(0, 5).expand([2]))
        numpyro.sample("y", dist.Uniform(centre - 1, centre + 1), obs=y)

    mass = stats.norm.cdf(y.min(axis=0) + 1, 0, 5) - stats.norm.cdf(y.max(axis=0) - 1, 0, 5)
    return jb.Model.from_numpyro(model), np.log(mass).sum() - y.size * np.log(2)


def lasso():
    y = np.array([0.1, -0.5, 0.8, 2.5, -4.0])

    def model():
        means = numpyro.sample("means", dist.Laplace(0, 1).expand([5]))
        numpyro.sample("y", dist.Normal(means, 1), obs=y)

    sides = np.logaddexp(special.log_ndtr(y - 1) - y, special.log_ndtr(-y - 1) + y)
    return jb.Model.from_numpyro(model), np.sum(sides + 0.5 - np.log(2))


TARGETS = {
    "binomial-1": lambda: binomials(np.array([4]), 20),
    "binomials-50": lambda: binomials(np.arange(50) % 11, 10),
    "skewed-1": lambda: counts(1, 0.5, 5.0),
    "skewed-100": lambda: counts(100, 4.0, 1.0),
    "skewed-500": lambda: counts(500, 10.0, 1.0),
    "rotated-skew-30": lambda: plain(rotated_skew, 30),
    "probit-2": probit,
    "regression-11": lambda: regression(40, np.ones(10)),
    "units-5": lambda: regression(200, np.array([1e-3, 1, 1e3, 1e6])),
    "cauchy-2": lambda: plain(dist.Cauchy(3, 2).log_prob, 2),
    "student-8": lambda: plain(dist.MultivariateStudentT(3, 1, np.tri(8)).log_prob, 8),
    "simplex-7": simplex,
    "covariance-6": covariance,
    "centred-10": lambda: hierarchy(*SCHOOLS, centred=True),
    "non-centred-10": lambda: hierarchy(*SCHOOLS, centred=False),
    "centred-32": lambda: hierarchy(np.linspace(-4, 8, 30), np.full(30, 3.0), centred=True),
    "funnel-10": lambda: plain(funnel, 10),
    "banana-2": lambda: plain(banana, 2),
    "five-modes-2": lambda: plain(five_modes, 2),
    "two-modes-10": lambda: plain(two_modes, 10),
    "label-switching-5": label_switching,
    "separated-logit-2": separated_logit,
    "mostly-impossible-2": mostly_impossible,
    "lasso-5": lasso,
}


@cache
def build(target):
    return TARGETS[target]()


def simulate(key):
    return 0.0


def default(seed, data, *, target):
    model, exact = build(target)
    # The verdict is an output here.
    warnings.simplefilter("ignore", jb.ReliabilityWarning)
    z = jb.evidence(model, seed=seed)
    error = z.log_z - exact
    return {
        "error": error,
        "se": z.se,
        "reliable": z.reliable,
        "usable": z.reliable and z.se <= 0.1,
        "covered": abs(error) <= 1.96 * z.se,
        "far_off": abs(error) > max(6 * z.se, 0.1),
    }
