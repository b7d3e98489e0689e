title: "EBEB Table 21.1: two estimators for EPL lifetimes"
study: ../experiments/epl_estimators.py
seed: 1
replications: 200
quick_replications: 4
grid: {n: [20, 40, 60, 80, 100, 150, 200], phi: [0.1, 0.5, 0.9]}
only: [{phi: 0.5}, {n: 100}]
methods:
  bayes: {function: bayes}
  likeliest: {function: likeliest, traced: false}
table: {rows: [method, phi, n], columns: [measure]}

# The biases follow from the means. The likelihood's variances are left out, since they are not
# defined for a fit on the boundary.
published:
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: phi_hat, value: "0.498", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: rate, value: "1.181", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: causes, value: "2.932", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: variance_phi, value: "0.080", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: variance_rate, value: "0.090", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: variance_causes, value: "2.128", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: mse_phi, value: "0.002", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: mse_rate, value: "0.121", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: bayes}, measure: mse_causes, value: "1.801", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: likeliest}, measure: phi_hat, value: "0.427", replications: 1000}
  - where: {n: 20, phi: 0.5, method: likeliest}
    measure: rate
    value: "0.953"
    replications: 1000
    note: &ridge >-
      The likelihood has a long ridge, and its maximum is often on the boundary. We follow it there.
      The book's Newton steps seem to have stopped nearer to the truth.
  - {where: {n: 20, phi: 0.5, method: likeliest}, measure: causes, value: "1.767", replications: 1000, note: *ridge}
  - {where: {n: 20, phi: 0.5, method: likeliest}, measure: mse_phi, value: "0.146", replications: 1000, note: *ridge}
  - {where: {n: 20, phi: 0.5, method: likeliest}, measure: mse_rate, value: "0.067", replications: 1000}
  - {where: {n: 20, phi: 0.5, method: likeliest}, measure: mse_causes, value: "1.375", replications: 1000, note: *ridge}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: phi_hat, value: "0.487", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: rate, value: "1.085", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: causes, value: "2.595", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: variance_phi, value: "0.078", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: variance_rate, value: "0.044", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: variance_causes, value: "1.445", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: mse_phi, value: "0.002", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: mse_rate, value: "0.042", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: bayes}, measure: mse_causes, value: "0.909", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: likeliest}, measure: phi_hat, value: "0.387", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: likeliest}, measure: rate, value: "0.965", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: likeliest}, measure: causes, value: "1.806", replications: 1000, note: *ridge}
  - {where: {n: 40, phi: 0.5, method: likeliest}, measure: mse_phi, value: "0.146", replications: 1000, note: *ridge}
  - {where: {n: 40, phi: 0.5, method: likeliest}, measure: mse_rate, value: "0.036", replications: 1000}
  - {where: {n: 40, phi: 0.5, method: likeliest}, measure: mse_causes, value: "1.044", replications: 1000, note: *ridge}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: phi_hat, value: "0.487", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: rate, value: "1.051", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: causes, value: "2.449", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: variance_phi, value: "0.078", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: variance_rate, value: "0.029", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: variance_causes, value: "1.195", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: mse_phi, value: "0.003", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: mse_rate, value: "0.036", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: bayes}, measure: mse_causes, value: "0.765", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: likeliest}, measure: phi_hat, value: "0.388", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: likeliest}, measure: rate, value: "0.973", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: likeliest}, measure: causes, value: "1.886", replications: 1000, note: *ridge}
  - {where: {n: 60, phi: 0.5, method: likeliest}, measure: mse_phi, value: "0.148", replications: 1000, note: *ridge}
  - {where: {n: 60, phi: 0.5, method: likeliest}, measure: mse_rate, value: "0.024", replications: 1000}
  - {where: {n: 60, phi: 0.5, method: likeliest}, measure: mse_causes, value: "0.906", replications: 1000, note: *ridge}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: phi_hat, value: "0.489", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: rate, value: "1.044", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: causes, value: "2.363", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: variance_phi, value: "0.078", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: variance_rate, value: "0.023", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: variance_causes, value: "1.146", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: mse_phi, value: "0.003", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: mse_rate, value: "0.024", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: bayes}, measure: mse_causes, value: "0.473", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: likeliest}, measure: phi_hat, value: "0.405", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: likeliest}, measure: rate, value: "1.008", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: likeliest}, measure: causes, value: "2.072", replications: 1000, note: *ridge}
  - {where: {n: 80, phi: 0.5, method: likeliest}, measure: mse_phi, value: "0.146", replications: 1000, note: *ridge}
  - {where: {n: 80, phi: 0.5, method: likeliest}, measure: mse_rate, value: "0.018", replications: 1000}
  - {where: {n: 80, phi: 0.5, method: likeliest}, measure: mse_causes, value: "0.831", replications: 1000, note: *ridge}
  - {where: {n: 100, phi: 0.5, method: bayes}, measure: phi_hat, value: "0.482", replications: 1000}
  - where: {n: 100, phi: 0.5, method: bayes}
    measure: rate
    value: "1.054"
    replications: 1000
    note: &bump >-
      The printed column falls with n except in this cell, between 1.044 and 1.010.
  - {where: {n: 100, phi: 0.5, method: bayes}, measure: causes, value: "2.349", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: bayes}, measure: variance_phi, value: "0.077", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: bayes}, measure: variance_rate, value: "0.019", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: bayes}, measure: variance_causes, value: "1.028", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: bayes}, measure: mse_phi, value: "0.004", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: bayes}, measure: mse_rate, value: "0.018", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: bayes}, measure: mse_causes, value: "0.417", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: likeliest}, measure: phi_hat, value: "0.393", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: likeliest}, measure: rate, value: "0.995", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: likeliest}, measure: causes, value: "2.050", replications: 1000, note: *ridge}
  - {where: {n: 100, phi: 0.5, method: likeliest}, measure: mse_phi, value: "0.132", replications: 1000, note: *ridge}
  - {where: {n: 100, phi: 0.5, method: likeliest}, measure: mse_rate, value: "0.014", replications: 1000}
  - {where: {n: 100, phi: 0.5, method: likeliest}, measure: mse_causes, value: "0.759", replications: 1000, note: *ridge}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: phi_hat, value: "0.473", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: rate, value: "1.010", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: causes, value: "2.251", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: variance_phi, value: "0.076", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: variance_rate, value: "0.013", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: variance_causes, value: "0.894", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: mse_phi, value: "0.004", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: mse_rate, value: "0.011", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: bayes}, measure: mse_causes, value: "0.309", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: likeliest}, measure: phi_hat, value: "0.464", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: likeliest}, measure: rate, value: "0.983", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: likeliest}, measure: causes, value: "2.233", replications: 1000, note: *ridge}
  - {where: {n: 150, phi: 0.5, method: likeliest}, measure: mse_phi, value: "0.139", replications: 1000, note: *ridge}
  - {where: {n: 150, phi: 0.5, method: likeliest}, measure: mse_rate, value: "0.011", replications: 1000}
  - {where: {n: 150, phi: 0.5, method: likeliest}, measure: mse_causes, value: "0.867", replications: 1000, note: *ridge}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: phi_hat, value: "0.471", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: rate, value: "0.990", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: causes, value: "2.184", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: variance_phi, value: "0.075", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: variance_rate, value: "0.009", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: variance_causes, value: "0.844", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: mse_phi, value: "0.006", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: mse_rate, value: "0.009", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: bayes}, measure: mse_causes, value: "0.221", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: likeliest}, measure: phi_hat, value: "0.405", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: likeliest}, measure: rate, value: "1.009", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: likeliest}, measure: causes, value: "2.133", replications: 1000, note: *ridge}
  - {where: {n: 200, phi: 0.5, method: likeliest}, measure: mse_phi, value: "0.133", replications: 1000, note: *ridge}
  - {where: {n: 200, phi: 0.5, method: likeliest}, measure: mse_rate, value: "0.011", replications: 1000}
  - {where: {n: 200, phi: 0.5, method: likeliest}, measure: mse_causes, value: "0.662", replications: 1000, note: *ridge}
