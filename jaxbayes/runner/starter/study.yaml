title: The mean and a trimmed mean of data with outliers
study: study.py.txt  # relative to this file
seed: 1
replications: 500  # for each cell

# Every combination is a cell. Integers may set shapes; floats share one compilation.
grid:
  n: [10, 40]
  outliers: [0.0, 0.05, 0.1, 0.2]  # the share of observations with five times the spread

# All methods see the same data.
methods:
  mean: {function: sample_mean}
  trimmed: {function: trimmed_mean, options: {trim: 0.2}, traced: false}

# Each measure gets a Monte Carlo standard error.
measures:
  bias: {kind: bias, of: estimate, truth: truth.mu}
  coverage: {kind: coverage, lower: lo, upper: hi, truth: truth.mu}
  mse: {kind: mse, of: estimate, truth: truth.mu}
  mse_vs_mean: {kind: mse, of: estimate, truth: truth.mu, versus: mean}  # paired

table: {rows: [measure, n, outliers], columns: [method]}
