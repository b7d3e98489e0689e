title: "Frontiers Table 14.1: estimates of the Bayes factor B01 for the Pima probit"
study: ../experiments/pima_evidence.py
seed: 1
replications: 100
quick_replications: 20
grid: {num_draws: [20000]}

methods:
  prior: {function: prior}
  importance: {function: importance}
  bridge: {function: embedded_bridge}
  gelfand-dey: {function: gelfand_dey}
  chib: {function: chib}
  optimal-bridge: {function: optimal_bridge}
  default: {function: default}

measures:
  median: {kind: median, of: b01}
  sd: {kind: sd, of: b01}

table: {rows: [measure], columns: [method]}

published:
  - {where: {method: prior}, measure: median, value: "3.277", replications: 100}
  - {where: {method: prior}, measure: sd, value: "0.7987", replications: 100}
  - {where: {method: importance}, measure: median, value: "3.108", replications: 100}
  - {where: {method: importance}, measure: sd, value: "0.0017", replications: 100}
  - {where: {method: bridge}, measure: median, value: "3.087", replications: 100}
  - where: {method: bridge}
    measure: sd
    value: "0.1357"
    replications: 100
    note: >-
      Ours is smaller. It follows the integral (14.1.8) with the pseudo-posterior and the
      bridge function that the text describes. A separate NumPy version agrees with ours, and
      the other two estimators that use these Gibbs draws match the book.
  - {where: {method: gelfand-dey}, measure: median, value: "3.107", replications: 100}
  - {where: {method: gelfand-dey}, measure: sd, value: "0.0025", replications: 100}
  - {where: {method: chib}, measure: median, value: "3.104", replications: 100}
  - {where: {method: chib}, measure: sd, value: "0.0195", replications: 100}
  - where: {method: optimal-bridge}
    measure: median
    value: "3.10740614"
    note: &exact Not in the book. The reference is the exact B01, by quadrature.
  - {where: {method: default}, measure: median, value: "3.10740614", note: *exact}
