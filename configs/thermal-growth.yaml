title: "EBEB Table 18.1: posterior means for thermal growth"
study: ../experiments/thermal_growth.py
seed: 1
replications: 20
quick_replications: 2
# The other level is printed, under which the capacity's height is hardly learnt.
grid: {priors: [script]}
table: {rows: [measure], columns: [priors]}

# The book does not give its number of replications. Its bias column follows from its means.
published:
  - where: {priors: script}
    measure: a_K
    value: "29.44"
    replications: 200
    note: &modes >-
      The posterior has lesser modes with twice the noise or more. The printed mean of the noise,
      4.89 for 3.16, suggests that some of the book's chains stayed in them. Ours start from the
      best mode.
  - {where: {priors: script}, measure: a_r, value: "22.71", replications: 200, note: *modes}
  - {where: {priors: script}, measure: b_K, value: "13.08", replications: 200, note: *modes}
  - {where: {priors: script}, measure: b_r, value: "16.82", replications: 200, note: *modes}
  - {where: {priors: script}, measure: c_K, value: "692.17", replications: 200, note: *modes}
  - {where: {priors: script}, measure: c_r, value: "0.43", replications: 200, note: *modes}
  - {where: {priors: script}, measure: sigma, value: "4.89", replications: 200, note: *modes}
  - {where: {priors: script}, measure: mse_a_K, value: "7.99", replications: 200, note: *modes}
  - {where: {priors: script}, measure: mse_a_r, value: "3.31", replications: 200, note: *modes}
  - {where: {priors: script}, measure: mse_b_K, value: "450.26", replications: 200, note: *modes}
  - {where: {priors: script}, measure: mse_b_r, value: "16.77", replications: 200, note: *modes}
  - {where: {priors: script}, measure: mse_c_K, value: "7203.06", replications: 200, note: *modes}
  - {where: {priors: script}, measure: mse_c_r, value: "0.04", replications: 200, note: *modes}
  - {where: {priors: script}, measure: mse_sigma, value: "67.02", replications: 200, note: *modes}
  - {where: {priors: script}, measure: cover_a_K, value: "0.93", replications: 200, note: *modes}
  - {where: {priors: script}, measure: cover_a_r, value: "0.86", replications: 200, note: *modes}
  - {where: {priors: script}, measure: cover_b_K, value: "0.94", replications: 200, note: *modes}
  - {where: {priors: script}, measure: cover_b_r, value: "0.88", replications: 200, note: *modes}
  - {where: {priors: script}, measure: cover_c_K, value: "0.96", replications: 200, note: *modes}
  - {where: {priors: script}, measure: cover_c_r, value: "0.85", replications: 200, note: *modes}
  - {where: {priors: script}, measure: cover_sigma, value: "0.88", replications: 200, note: *modes}
