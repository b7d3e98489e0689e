"""MAMIS in plain NumPy, step by step as EBEB section 8.3 lists it, for two coordinates.

Run as a script, it recomputes the column of Table 8.4 that `configs/mamis.yaml` corrects.
"""

import numpy as np
from scipy.integrate import dblquad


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


def banana_moment(power):
    return dblquad(lambda x, y: x**power * np.exp(banana([x, y])), -20, 20, -20, 20)[0]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    truth = banana_moment(1) / banana_moment(0)
    for move_sd, epoch_length in [(None, 2000), (5, 10), (70, 10)]:
        starts = rng.uniform(-6, -5, (200, 100, 2))
        runs = [mamis(rng, banana, start, 5, move_sd, 2000, epoch_length) for start in starts]
        errors = np.abs([mean[0] - truth for _, mean, _ in runs])
        se = errors.std(ddof=1) / len(errors) ** 0.5
        print(f"sigma 5, lambda {move_sd}: {errors.mean():.5f} ± {se:.5f}", flush=True)
