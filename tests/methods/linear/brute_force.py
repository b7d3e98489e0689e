"""Model averaging the slow way: a least-squares fit and an integral for each subset."""

import itertools
from types import SimpleNamespace

import numpy as np
from scipy import integrate, optimize, special, stats


def given_g(n, k, r, g):
    return (n - 1 - k) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * r)


def within(n, k, r, prior, g=None, a=3):
    """The log Bayes factor, and the means of s, s² and s sigma²/TSS, where s = g/(1 + g)."""

    def moments(g):
        s = g / (1 + g)
        return np.array([s**0, s, s * s, s * (1 + g * r) / (1 + g) / (n - 3)])

    if prior == "bic":
        return -n / 2 * np.log(r) - k / 2 * np.log(n), 1, 1, r / (n - k - 3)
    if prior == "empirical-bayes":
        ends = (0, 60)
        loss = lambda t: -given_g(n, k, r, np.expm1(t))  # noqa: E731
        best = optimize.minimize_scalar(loss, bounds=ends, options={"xatol": 1e-11})
        g = np.expm1(best.x) if k else 0
    if prior in ("g", "empirical-bayes"):
        g = n if g is None else g
        return given_g(n, k, r, g), *moments(g)[1:]

    def log_integrand(t):
        g = np.exp(t)
        if prior == "hyper-g":
            return given_g(n, k, r, g) + t + np.log(a / 2 - 1) - a / 2 * np.log1p(g)
        return given_g(n, k, r, g) + t + stats.invgamma.logpdf(g, 0.5, scale=n / 2)

    t = np.linspace(-40, 130, 6001)
    logs = log_integrand(t)
    weights = np.exp(logs - logs.max())
    values = [integrate.simpson(weights * m, x=t) for m in moments(np.exp(t))]
    return logs.max() + np.log(values[0]), *(np.array(values[1:]) / values[0])


def brute_force(
    x,
    y,
    prior="g",
    model_prior="uniform",
    terms=None,
    allowed=None,
    force=(),
    expected_size=None,
    window=np.inf,
    **options,
):
    n, p = x.shape
    terms = terms or [[j] for j in range(p)]
    free = len(terms) - len(force)
    chance = (expected_size or free / 2) / free
    lengths = np.linalg.norm(x - x.mean(axis=0), axis=0)
    x, y = (x - x.mean(axis=0)) / lengths, y - y.mean()
    rows = []
    for mask in itertools.product([False, True], repeat=len(terms)):
        columns = [j for term, is_in in zip(terms, mask, strict=True) if is_in for j in term]
        if not all(mask[term] for term in force) or (allowed and not allowed(mask, len(columns))):
            continue
        if columns and np.linalg.matrix_rank(x[:, columns], tol=1e-9) < len(columns):
            continue
        inverse = np.linalg.pinv(x[:, columns])
        beta = inverse @ y
        r = np.sum((y - x[:, columns] @ beta) ** 2) / (y @ y)
        score, s, square, noise = within(n, len(columns), r, prior, **options)
        count = sum(mask) - len(force)
        if model_prior == "beta-binomial":
            score += special.betaln(1 + count, (1 - chance) / chance + free - count)
        elif model_prior == "bernoulli":
            score += count * special.logit(chance)
        first, second = np.zeros((2, p))
        first[columns] = s * beta
        second[columns] = square * beta**2 + noise * (y @ y) * (inverse**2).sum(axis=1)
        rows.append((mask, score, first / lengths, second / lengths**2, count))
    masks, scores, first, second, counts = map(np.array, zip(*rows, strict=True))
    weights = special.softmax(np.where(scores >= scores.max() - window / 2, scores, -np.inf))
    mean = weights @ first
    return SimpleNamespace(
        masks=masks,
        weights=weights,
        inclusion=weights @ masks,
        mean=mean,
        sd=np.sqrt(weights @ second - mean**2),
        sizes=np.bincount(counts, weights, minlength=free + 1),
    )


def correlated(seed, n, p, effects=(0.5, -0.4, 0.25), rho=0.6):
    rng = np.random.default_rng(seed)
    x = np.sqrt(rho) * rng.normal(size=(n, 1)) + np.sqrt(1 - rho) * rng.normal(size=(n, p))
    return x, x[:, : len(effects)] @ np.array(effects) + rng.normal(size=n)
