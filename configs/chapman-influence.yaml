title: "Frontiers Table 7.1: the most influential cases in the Chapman data"
study: ../experiments/chapman_influence.py
seed: 1
replications: 12
quick_replications: 2
grid: {prior: [flat, kappa-10, kappa-100]}
inputs:
  chapman:
    file: chapman.csv
    source: >-
      chapman in the R package forward, in its order, with the response named y.
      Save it with write.csv(..., row.names = FALSE).
methods: {fit: {function: analyse, traced: false}}
table: {rows: [measure], columns: [prior]}

# The printed CM is twice the printed KL throughout. Both are the one-step approximation, and are
# compared with that. The exact values are kl and cook.
published:
  - {where: {prior: flat}, measure: half_step_86, value: "0.202", replications: 1}
  - {where: {prior: flat}, measure: half_step_151, value: "0.191", replications: 1}
  - {where: {prior: flat}, measure: half_step_192, value: "0.179", replications: 1}
  - {where: {prior: flat}, measure: half_step_41, value: "0.177", replications: 1}
  - {where: {prior: flat}, measure: half_step_126, value: "0.166", replications: 1}
  - {where: {prior: flat}, measure: half_step_48, value: "0.150", replications: 1}
  - {where: {prior: flat}, measure: half_step_129, value: "0.143", replications: 1}
  - {where: {prior: flat}, measure: half_step_5, value: "0.123", replications: 1}
  - {where: {prior: flat}, measure: half_step_21, value: "0.108", replications: 1}
  - {where: {prior: flat}, measure: half_step_159, value: "0.106", replications: 1}
  - {where: {prior: flat}, measure: step_86, value: "0.404", replications: 1}
  - {where: {prior: flat}, measure: step_151, value: "0.382", replications: 1}
  - {where: {prior: flat}, measure: step_192, value: "0.358", replications: 1}
  - {where: {prior: flat}, measure: step_41, value: "0.355", replications: 1}
  - {where: {prior: flat}, measure: step_126, value: "0.331", replications: 1}
  - {where: {prior: flat}, measure: step_48, value: "0.300", replications: 1}
  - {where: {prior: flat}, measure: step_129, value: "0.286", replications: 1}
  - {where: {prior: flat}, measure: step_5, value: "0.246", replications: 1}
  - {where: {prior: flat}, measure: step_21, value: "0.216", replications: 1}
  - {where: {prior: flat}, measure: step_159, value: "0.212", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_41, value: "0.067", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_5, value: "0.055", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_19, value: "0.050", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_151, value: "0.048", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_126, value: "0.043", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_48, value: "0.041", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_192, value: "0.039", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_113, value: "0.037", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_129, value: "0.034", replications: 1}
  - {where: {prior: kappa-10}, measure: half_step_111, value: "0.032", replications: 1}
  - {where: {prior: kappa-10}, measure: step_41, value: "0.134", replications: 1}
  - {where: {prior: kappa-10}, measure: step_5, value: "0.110", replications: 1}
  - {where: {prior: kappa-10}, measure: step_19, value: "0.099", replications: 1}
  - {where: {prior: kappa-10}, measure: step_151, value: "0.096", replications: 1}
  - {where: {prior: kappa-10}, measure: step_126, value: "0.087", replications: 1}
  - {where: {prior: kappa-10}, measure: step_48, value: "0.083", replications: 1}
  - {where: {prior: kappa-10}, measure: step_192, value: "0.078", replications: 1}
  - {where: {prior: kappa-10}, measure: step_113, value: "0.073", replications: 1}
  - {where: {prior: kappa-10}, measure: step_129, value: "0.068", replications: 1}
  - {where: {prior: kappa-10}, measure: step_111, value: "0.064", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_41, value: "0.150", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_151, value: "0.139", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_192, value: "0.122", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_126, value: "0.121", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_86, value: "0.121", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_48, value: "0.111", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_5, value: "0.105", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_129, value: "0.100", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_19, value: "0.088", replications: 1}
  - {where: {prior: kappa-100}, measure: half_step_21, value: "0.071", replications: 1}
  - {where: {prior: kappa-100}, measure: step_41, value: "0.299", replications: 1}
  - {where: {prior: kappa-100}, measure: step_151, value: "0.279", replications: 1}
  - {where: {prior: kappa-100}, measure: step_192, value: "0.243", replications: 1}
  - {where: {prior: kappa-100}, measure: step_126, value: "0.242", replications: 1}
  - {where: {prior: kappa-100}, measure: step_86, value: "0.242", replications: 1}
  - {where: {prior: kappa-100}, measure: step_48, value: "0.223", replications: 1}
  - {where: {prior: kappa-100}, measure: step_5, value: "0.210", replications: 1}
  - {where: {prior: kappa-100}, measure: step_129, value: "0.200", replications: 1}
  - {where: {prior: kappa-100}, measure: step_19, value: "0.177", replications: 1}
  - {where: {prior: kappa-100}, measure: step_21, value: "0.143", replications: 1}
