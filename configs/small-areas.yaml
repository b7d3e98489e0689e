title: "Frontiers 7.2: matching priors for 15 small areas"
study: ../experiments/small_areas.py
seed: 1
replications: 20000
quick_replications: 500
grid: {prior: [flat, quantile-matching, mse-matching]}
table: {rows: [measure], columns: [prior]}
