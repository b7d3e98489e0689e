title: "Frontiers 2.3: 95 % intervals for a mean, by the empirical likelihood"
study: ../experiments/empirical_likelihood.py
seed: 1
replications: 4000
quick_replications: 100
grid: {law: [normal, exponential, bernoulli], n: [20, 50, 200], prior: [reference, flat, inverse]}
measures:
  coverage: {kind: coverage, lower: lower, upper: upper, truth: truth.mean}
  length: {kind: mean, of: length}
table: {rows: [law, n], columns: [measure, prior]}
