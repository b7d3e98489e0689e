"""The lasso, sparse Bayesian learning and the demi-Bayesian lasso (Frontiers 10.2, Table 10.4)

Each method is fitted to a training set, tuned on a validation set and scored on a test set. As the
book's errors imply, y is centred by its training mean and the columns are left as they are.
"""

import jax
import jax.numpy as jnp
import numpy as np

import jaxbayes as jb
from jaxbayes.methods.linear import pure

# The rows for training, validation and testing, the number of columns, and the noise's sd.
# The book gives no p or covariance for Example 10.5, so it takes those of Example 10.1.
DESIGNS = {
    "few": ((20, 20, 200), 8, 3.0),
    "blocks": ((100, 100, 400), 40, 15.0),
    "polynomial": ((40, 40, 400), 8, 3.0),
}
# Examples of one design differ only in this, and so share a compilation.
CORRELATIONS = {10.1: 0.0, 10.2: 0.5, 10.3: 0.85, 10.4: 0.5, 10.5: 0.0}
SLOPES = {"few": np.array([3, 1.5, 0, 0, 2, 0, 0, 0]), "blocks": np.repeat([0.0, 2, 0, 2], 10)}
# The book does not print its grids. The noise variances are multiples of the true one.
NOISES, PENALTIES = np.array([0.25, 0.5, 1, 2]), np.array([0.01, 0.1, 1, 10])


def simulate(key, *, design, example):
    sizes, p, sd = DESIGNS[design]
    rho = sum(value * (example == name) for name, value in CORRELATIONS.items())
    lags = abs(np.arange(p)[:, None] - np.arange(p))
    covariance = rho ** (np.minimum(lags, 1) if design == "blocks" else lags)
    normal = jax.random.normal(key, (sum(sizes), p + 1))
    x = normal[:, 1:] @ jnp.linalg.cholesky(covariance).T
    y = (x @ SLOPES[design] if design in SLOPES else polynomial(*x.T)) + sd * normal[:, 0]
    cuts = np.cumsum(sizes[:2])
    train, validation, test = zip(jnp.split(x, cuts), jnp.split(y, cuts), strict=True)
    return {"train": train, "validation": validation, "test": test, "covariance": covariance}


def polynomial(x1, x2, x3, x4, x5, x6, x7, x8):
    return 1.5 * x1**2 + 2 * x1 * x2 - x5 * x1 + x5**3 + 2 * x7


def lasso(key, data, *, design):
    fit = pure.lasso(key, *data["train"], validation=data["validation"], standardise=False)
    return score(fit, data, design)


def bayes(key, data, *, design, algorithm, penalised):
    fit = pure.demi_lasso(
        key,
        *data["train"],
        validation=data["validation"],
        algorithm=algorithm,
        noise=NOISES * DESIGNS[design][2] ** 2,
        penalty=PENALTIES if penalised else 0.0,
        standardise=False,
    )
    return score(fit, data, design)


def score(fit, data, design):
    (x, y), slopes = data["test"], SLOPES.get(design)
    found = {
        "mse": jnp.mean((y - fit.intercept - x @ fit.coefficients) ** 2),
        "reliable": fit.status == jb.Status.OK,
    }
    if slopes is None:
        return found
    error, dropped = fit.coefficients - slopes, fit.coefficients == 0
    return found | {
        "mpe": error @ data["covariance"] @ error,
        "c": jnp.sum(dropped & (slopes == 0)),
        "ic": jnp.sum(dropped & (slopes != 0)),
    }
