title: "Frontiers Figures 4.7-4.16: the size of the training sample"
study: ../experiments/training_size.py
seed: 1
replications: 5000
quick_replications: 500

cells:
  - {part: prior, curve: exact}
  - {part: exponential, curve: exact}
  - {part: errors, curve: type I}
  - {part: errors, curve: type II}
  - {part: small sizes, curve: exact}
  - {part: power, curve: exact}
  - {part: variance, curve: under H0}
  - {part: variance, curve: under H1}
  - {part: prediction, curve: z 1}
  - {part: prediction, curve: z 2}
  - {part: prediction, curve: z 3}
  - {part: sizes, curve: five_percent}
  - {part: sizes, curve: cube_root}
  - {part: sizes, curve: combined}
  - {part: normal rules, curve: minimal}
  - {part: normal rules, curve: five_percent}
  - {part: normal rules, curve: cube_root}
  - {part: normal rules, curve: combined}
  - {part: exponential rules, curve: minimal}
  - {part: exponential rules, curve: five_percent}
  - {part: exponential rules, curve: cube_root}
  - {part: exponential rules, curve: combined}
grid:
  n: [10.0, 30, 60, 100, 150, 200, 300, 1000, 10000, 1000000]
  M: [1.0, 2, 3, 5, 7, 10, 20, 35, 50, 100]
  rate: [0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 3, 3.5, 4, 5]

# Each part varies its own factors, and holds the rest at a level that it ignores. With n = 100,
# M is also the training fraction in per cent.
only:
  - {part: prior, n: 100, M: [1, 5, 10]}
  - {part: [exponential, small sizes], n: 100, M: [1, 2, 3, 5, 7, 10], rate: 2}
  - {part: [errors, variance, prediction], n: 100, rate: 2}
  - {part: power, n: [30, 100, 300, 1000, 10000, 1000000], M: 1, rate: 2}
  - {part: sizes, n: [10, 30, 60, 100, 150, 200, 300], M: 1, rate: 2}
  - part: [normal rules, exponential rules]
    n: [10, 30, 100, 1000, 10000, 1000000]
    M: 1
    rate: 2

# The figures are exact, and their target stops them at the first look. The simulated cells have one
# that they cannot meet, so they run in full.
measures:
  4.7a prior density: {kind: mean, of: density, target_se: 0.02}
  4.7b exponential Type I: {kind: mean, of: exponential_type_1, target_se: 0.02}
  4.8 Type I: {kind: mean, of: type_1, target_se: 0.02}
  4.9 power of n that is 5 %: {kind: mean, of: exponent, target_se: 0.02}
  4.10 Type II: {kind: mean, of: type_2, target_se: 0.02}
  4.11 Type II at small M: {kind: mean, of: small_type_2, target_se: 0.02}
  4.12 both errors: {kind: mean, of: error, target_se: 0.02}
  4.13 variance of 2 log B: {kind: mean, of: variance, target_se: 0.02}
  4.14 relative risk: {kind: mean, of: relative_risk, target_se: 0.02}
  4.15 probability of H0: {kind: mean, of: null_probability, target_se: 0.02}
  4.16 training size: {kind: mean, of: size, target_se: 0.02}
  normal Type I: {kind: rate, of: normal_rejects, target_se: 0.0001}
  normal Type II: {kind: rate, of: normal_misses}
  normal miss of 0.2 sd: {kind: rate, of: normal_misses_effect}
  normal risk times n: {kind: mean, of: normal_risk}
  exponential Type I: {kind: rate, of: exponential_rejects, target_se: 0.0001}
  exponential Type II: {kind: rate, of: exponential_misses}

table:
  - {title: The exponential prior, where: {part: prior}, rows: [rate], columns: [measure, M]}
  - {title: "An exponential rate, n = 100", where: {part: exponential}, rows: [M], columns: [measure]}
  - {title: "A normal mean, n = 100", where: {part: errors}, rows: [M], columns: [measure, curve]}
  - {title: "Small sizes, n = 100", where: {part: small sizes}, rows: [M], columns: [measure]}
  - {title: The power rule, where: {part: power}, rows: [n], columns: [measure]}
  - {title: "The variance, n = 100", where: {part: variance}, rows: [M], columns: [measure, curve]}
  - {title: "Prediction, n = 100", where: {part: prediction}, rows: [measure, M], columns: [curve]}
  - {title: The rules, where: {part: sizes}, rows: [measure, n], columns: [curve]}
  - title: The rules simulated, for a normal mean
    where: {part: normal rules}
    rows: [measure, n]
    columns: [curve]
  - title: The rules simulated, for an exponential rate
    where: {part: exponential rules}
    rows: [measure, n]
    columns: [curve]

# The figures print no numbers. These were computed separately, from the chi-squared formulas and
# by adaptive quadrature. The last four hold the simulation to the same values.
published:
  - {where: {part: errors, curve: type I, M: 1}, measure: 4.8 Type I, value: "0.020964"}
  - {where: {part: errors, curve: type I, M: 5}, measure: 4.8 Type I, value: "0.051057"}
  - {where: {part: errors, curve: type I, M: 10}, measure: 4.8 Type I, value: "0.073785"}
  - {where: {part: errors, curve: type I, M: 100}, measure: 4.8 Type I, value: "0.199242"}
  - {where: {part: errors, curve: type II, M: 1}, measure: 4.10 Type II, value: "0.129355"}
  - {where: {part: errors, curve: type II, M: 5}, measure: 4.10 Type II, value: "0.239402"}
  - {where: {part: errors, curve: type II, M: 10}, measure: 4.10 Type II, value: "0.303583"}
  - {where: {part: errors, curve: type II, M: 100}, measure: 4.10 Type II, value: "0.541399"}
  - {where: {part: exponential, M: 1}, measure: 4.7b exponential Type I, value: "0.018357"}
  - {where: {part: exponential, M: 2}, measure: 4.7b exponential Type I, value: "0.028847"}
  - {where: {part: exponential, M: 5}, measure: 4.7b exponential Type I, value: "0.049762"}
  - {where: {part: exponential, M: 10}, measure: 4.7b exponential Type I, value: "0.072929"}
  - where: {part: variance, curve: under H1, M: 100}
    measure: 4.13 variance of 2 log B
    value: "4"
    erratum: {reason: "The printed (2 / f)^2 leaves out the variance of a chi-squared, 2.", value: "8.0000"}
  - {where: {part: normal rules, curve: minimal, n: 100}, measure: normal Type I, value: "0.020964"}
  - {where: {part: normal rules, curve: five_percent, n: 1000000}, measure: normal Type I, value: "0.051057"}
  - {where: {part: normal rules, curve: five_percent, n: 1000000}, measure: normal Type II, value: "0.239402"}
  - {where: {part: exponential rules, curve: five_percent, n: 100}, measure: exponential Type I, value: "0.049762"}
