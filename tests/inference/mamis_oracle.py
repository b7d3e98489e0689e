"""MAMIS in plain NumPy, step by step as EBEB section 8.3 lists it, for two coordinates.

Run as a script, it recomputes the cells of Table 8.4 that `configs/mamis.yaml` corrects or
cannot match.
"""

import numpy as np

SQRT_TWO_PI = np.sqrt(2 * np.pi)
BANANA_MEAN = -0.48448


def mamis(rng, log_target, means, sigma, move_sd, num_iterations, epoch_length):
    """The estimates of Z and of the mean, and the means that the last epoch used."""
    means, size = means.copy(), len(means)
    mass, estimate = 0.0, np.zeros(2)
    for iteration in range(num_iterations):
        if iteration and iteration % epoch_length == 0:
            for _ in range(epoch_length):
                move(rng, log_target, means, move_sd)
        draws = rng.normal(means, sigma)
        across, up = (np.subtract.outer(draws[:, k], means[:, k]) for k in (0, 1))
        kernels = np.exp((across**2 + up**2) / (-2 * sigma**2))
        weights = np.exp(log_target(draws)) * 2 * np.pi * sigma**2 / kernels.mean(axis=1)
        if weights.any():
            estimate = (mass * estimate + weights @ draws) / (mass + weights.sum())
            mass += weights.sum()
    return mass / (size * num_iterations), estimate, means


def move(rng, log_target, means, move_sd):
    """One step of Sample Metropolis-Hastings, in place."""
    points = np.vstack([rng.normal(0, move_sd, 2), means])
    log_ratios = -np.sum(points**2, axis=1) / (2 * move_sd**2) - log_target(points)
    ratios = np.exp(log_ratios - log_ratios.max())
    if rng.random() * np.sort(ratios)[1:].sum() < ratios[1:].sum():
        means[rng.choice(len(means), p=ratios[1:] / ratios[1:].sum())] = points[0]


def banana(points):
    x, y = np.transpose(points)
    return -((4 - 10 * x - y**2) ** 2) / 32 - x**2 / 24.5 - y**2 / 24.5


def expected_error(rng, sigma, move_sd):
    """The banana's mean absolute error from one start, with the draws integrated out.

    The pooled mean is close to normal at sigma >= 5. Its variance is a sum over the epochs and
    the members, by the delta method, of integrals that the trapezoid rule gives.
    """
    xs, ys, step = np.arange(-16, 4, 0.2), np.arange(-13, 13, 0.2), 0.2
    x, y = np.meshgrid(xs, ys, indexing="ij")
    mass = np.exp(banana(np.column_stack([x.ravel(), y.ravel()]))).reshape(x.shape)
    mass /= mass.sum()
    influence = mass * (x - np.sum(mass * x))
    means, variances = rng.uniform(-6, -5, (100, 2)), []
    for _ in range(200 if move_sd else 1):
        across, up = (
            step * np.exp(-0.5 * ((axis - centres[:, None]) / sigma) ** 2) / sigma / SQRT_TWO_PI
            for axis, centres in zip((xs, ys), means.T, strict=True)
        )
        terms = influence / (across.T @ up / len(means))
        member_means = np.sum(across @ terms * up, axis=1)
        variances.append(np.sum(terms * influence) - np.mean(member_means**2))
        for _ in range(10 if move_sd else 0):
            move(rng, banana, means, move_sd)
    return 2 * np.sqrt(np.mean(variances) / (100 * 2000)) / SQRT_TWO_PI


def simulated_error(rng, sigma, move_sd):
    """The banana's absolute error in one whole run."""
    _, mean, _ = mamis(rng, banana, rng.uniform(-6, -5, (100, 2)), sigma, move_sd, 2000, 10)
    return abs(mean[0] - BANANA_MEAN)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    cells = [(expected_error, 20, sigma, sd) for sigma in (5, 10) for sd in (None, 5, 70)]
    cells += [(simulated_error, 60, sigma, 70) for sigma in (0.5, 1, 0.1)]
    for error_fn, count, sigma, move_sd in cells:
        errors = [error_fn(rng, sigma, move_sd) for _ in range(count)]
        se = np.std(errors, ddof=1) / count**0.5
        print(f"sigma {sigma}, lambda {move_sd}: {np.mean(errors):.5f} ± {se:.5f}", flush=True)
