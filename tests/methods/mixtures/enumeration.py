"""Exact answers for a few rows, by summing over every allocation. NumPy and SciPy only."""

import itertools

import numpy as np
from scipy import stats
from scipy.special import digamma, gammaln, logsumexp, multigammaln


def subsets(n):
    """``(2^n, n)``: row ``s`` marks the bits of ``s``."""
    return (np.arange(2**n)[:, None] >> np.arange(n)) & 1 == 1


def allocations(n, num_components, concentration=1.0):
    """Each allocation's subset numbers ``(A, G)``, its counts, and its log prior probability."""
    labels = np.array(list(itertools.product(range(num_components), repeat=n)))
    members = labels[:, None, :] == np.arange(num_components)[:, None]
    counts, total = members.sum(axis=2), concentration * num_components
    each = gammaln(counts + concentration) - gammaln(concentration)
    return members @ 2 ** np.arange(n), counts, each.sum(1) + gammaln(total) - gammaln(total + n)


def conjugate_terms(y, covariance, means, kappa, dof, scatters, concentration=1.0):
    """``log p(y, z)`` for every allocation, with a mean and a scatter for each component."""
    (n, d), masks = y.shape, subsets(len(y))
    index, counts, log_prior = allocations(n, len(means), concentration)
    sums = []
    for g, mean in enumerate(means):
        # A subset's rows have the covariance (I + 11' / kappa) x cov about the prior mean.
        centred = masks[:, :, None] * (y - mean)
        total = centred.sum(axis=1)
        products = total[:, :, None] * total[:, None] / (kappa + masks.sum(1))[:, None, None]
        sums.append((centred.transpose(0, 2, 1) @ centred - products)[index[:, g]])
    sums, scatters = np.stack(sums, axis=1), np.asarray(scatters)

    def wishart(prior, added, rows):
        size = prior.shape[-1]
        before = dof / 2 * np.linalg.slogdet(prior)[1] - multigammaln(dof / 2, size)
        half = (dof + rows) / 2
        return before - half * np.linalg.slogdet(prior + added)[1] + multigammaln(half, size)

    if covariance == "full":
        rest = wishart(scatters, sums, counts).sum(axis=1)
    elif covariance == "tied":
        rest = wishart(scatters[0], sums.sum(axis=1), n)
    else:
        prior, added = (np.einsum("...ii->...i", x)[..., None, None] for x in (scatters, sums))
        if covariance == "diagonal":
            rest = wishart(prior, added, counts[..., None]).sum(axis=(1, 2))
        else:
            rest = wishart(prior.mean(axis=1), added.sum(axis=2), d * counts).sum(axis=1)
    shrinkage = d / 2 * np.log(kappa / (kappa + counts)).sum(axis=1)
    return log_prior + shrinkage + rest - n * d / 2 * np.log(np.pi)


def shared_terms(log_subsets, log_shared, n, num_components, concentration=1.0):
    """``log p(y, z)`` where subsets ``(2^n, Q)`` are independent given a value on a grid."""
    index, _, log_prior = allocations(n, num_components, concentration)
    # The order of the subsets does not matter, so each partition is integrated once.
    distinct, back = np.unique(np.sort(index), axis=0, return_inverse=True)
    return log_prior + logsumexp(log_subsets[distinct].sum(axis=1) + log_shared, axis=1)[back]


def log_grid(low, high, step, log_pdf):
    """Trapezoid nodes, even in the log of a positive variable, and their log weights."""
    logs = np.arange(low, high, step)
    return np.exp(logs), log_pdf(np.exp(logs)) + logs + np.log(step)


def richardson_green(y, tied=False):
    """The arguments of `shared_terms`. Means are integrated exactly, the rest by quadrature."""
    width, masks = np.ptp(y), subsets(len(y))
    centred = masks * (y - (y.min() + y.max()) / 2) / width
    count, total, squares = (x.sum(1, keepdims=True) for x in (masks, centred, centred**2))
    tau, log_step = log_grid(-14, 30, 0.25, np.zeros_like)
    form = tau * squares - (tau * total) ** 2 / (1 + count * tau)
    given = count / 2 * np.log(tau / (2 * np.pi * width**2)) - np.log1p(count * tau) / 2 - form / 2
    beta, log_beta = log_grid(-22, 3, 0.25, stats.gamma(0.2, scale=0.1).logpdf)
    log_tau = stats.gamma(2, scale=1 / beta[:, None]).logpdf(tau) + log_step
    if tied:
        return given, logsumexp(log_tau + log_beta[:, None], axis=0)
    return np.stack([logsumexp(given + row, axis=1) for row in log_tau], axis=1), log_beta


def weibull(y, censored, shape_prior, scale_prior, tied=False):
    """The arguments of `shared_terms`, by quadrature over the shape and the scale."""
    shapes, log_shape = log_grid(-5, 4.5, 0.15, shape_prior.logpdf)
    middle = np.log(np.median(y))
    scales, log_scale = log_grid(middle - 25, middle + 12, 0.02, scale_prior.logpdf)
    masks, columns = subsets(len(y)).astype(float), []
    for shape in shapes:
        z = np.minimum(shape * np.log(y[:, None] / scales), 500)
        each = ~censored[:, None] * (z + np.log(shape / y)[:, None]) - np.exp(z)
        values = masks @ each + log_scale
        peak = values.max(axis=1)
        columns.append(peak + np.log(np.exp(np.maximum(values - peak[:, None], -50)).sum(axis=1)))
    given = np.stack(columns, axis=1)
    if tied:
        return given, log_shape
    return logsumexp(given + log_shape, axis=1, keepdims=True), np.zeros(1)


def mean_square_weight(log_terms, n, num_components):
    """The posterior mean of the sum of the squared weights, under Dirichlet(1)."""
    a = allocations(n, num_components)[1] + 1
    total = n + num_components
    return np.exp(log_terms - logsumexp(log_terms)) @ (a * (a + 1)).sum(1) / (total * (total + 1))


def one_normal_log_likelihood(y, mean, kappa, dof, scatter):
    """For one conjugate normal: the posterior mean, and the value at the mode."""
    n = len(y)
    centre = (kappa * mean + y.sum()) / (kappa + n)
    squares = ((y - centre) ** 2).sum()
    total = scatter + squares + kappa * (centre - mean) ** 2
    log_variance = np.log(total / 2) - digamma((dof + n) / 2)
    deviance = (
        n * (np.log(2 * np.pi) + log_variance + 1 / (kappa + n)) + squares * (dof + n) / total
    )
    return -deviance / 2, stats.norm(centre, np.sqrt(total / (dof + n + 3))).logpdf(y).sum()


def dic(y, log_terms, means, scatters, num_draws=200_000):
    """DIC under the unit-information prior, from independent posterior draws and plain EM."""
    rng, n = np.random.default_rng(0), len(y)

    def posterior(shares):
        count = shares.sum(axis=-1)
        centre = (means + shares @ y) / (1 + count)
        return count, centre, scatters + shares @ y**2 + means**2 - (1 + count) * centre**2

    def joint(weights, location, variance):
        return weights[..., None] * stats.norm.pdf(
            y, location[..., None], variance[..., None] ** 0.5
        )

    picks = rng.choice(len(log_terms), num_draws, p=np.exp(log_terms - logsumexp(log_terms)))
    count, centre, scatter = posterior(subsets(n)[allocations(n, len(means))[0][picks]])
    gammas, variance = rng.gamma(1 + count), scatter / rng.chisquare(5 + count)
    location = rng.normal(centre, np.sqrt(variance / (1 + count)))
    drawn = joint(gammas / gammas.sum(axis=1, keepdims=True), location, variance)
    at_mode = joint(np.full(len(means), 1 / len(means)), means, scatters / 3)
    for _ in range(200):
        count, centre, scatter = posterior(at_mode / at_mode.sum(axis=0))
        at_mode = joint(count / n, centre, scatter / (count + 8))
    return 2 * np.log(at_mode.sum(axis=0)).sum() - 4 * np.log(drawn.sum(axis=1)).sum(axis=1).mean()
