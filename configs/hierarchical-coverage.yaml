title: "A random intercept on unbalanced clusters: Bayes factors and 95 % intervals"
study: ../experiments/hierarchical_coverage.py
seed: 1
replications: 250
quick_replications: 20
grid: {groups: [8, 20], tau: [0.0, 0.25, 0.5], prior_median: [0.5, 1.0]}
common: [tau]

methods:
  bayes: {function: bayes}
  pooled: {function: pooled}
  reml: {function: reml, traced: false}

measures:
  log_bf: {kind: median, of: log_bf}
  detected: {kind: rate, of: log_bf, above: 1.1}  # a Bayes factor of 3 for the random intercept
  mu_cover: {kind: coverage, lower: mu_lower, upper: mu_upper, truth: truth.mu}
  mu_width: {kind: width, lower: mu_lower, upper: mu_upper}
  effects_cover:
    {kind: coverage, lower: effects_lower, upper: effects_upper, truth: truth.effects, pool: true}
  effects_width: {kind: width, lower: effects_lower, upper: effects_upper, pool: true}
  tau_bias: {kind: bias, of: tau_estimate, truth: tau}
  tau_mse: {kind: mse, of: tau_estimate, truth: tau}
  tau_mse_excess: {kind: mse, of: tau_estimate, truth: tau, versus: reml}

table:
  - title: The Bayes factor of the random intercept against pooling
    where: {measure: [log_bf, detected]}
    rows: [groups, tau]
    columns: [method, measure, prior_median]
  - title: Intervals for the mean
    where: {measure: [mu_cover, mu_width]}
    rows: [groups, tau, prior_median]
    columns: [measure, method]
  - title: Intervals for the group effects
    where: {measure: [effects_cover, effects_width]}
    rows: [groups, tau, prior_median]
    columns: [measure, method]
  - title: Estimates of tau
    where: {measure: [tau_bias, tau_mse, tau_mse_excess]}
    rows: [groups, tau, prior_median]
    columns: [measure, method]
