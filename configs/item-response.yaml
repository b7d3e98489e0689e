title: "Frontiers Table 12.7: differences between three treatments"
study: ../experiments/item_response.py
seed: 1
replications: 12
quick_replications: 2
cells:
  - {a: 0.001, b: 0}
  - {a: 0.01, b: 0}
  - {a: 0.1, b: 0}
  - {a: 1.0, b: 0}
  - {a: 3.0, b: 5}
  - {a: 2.0, b: 4}
methods: {fit: {function: analyse, traced: false}}
table: {rows: [measure], columns: [a, b]}

# The means of C less A are lost from our copy.
published:
  - where: {a: 0.001, b: 0}
    measure: B_less_A
    value: "2.08"
    replications: 1
    note: &small >-
      With so small an a, much of the posterior lies where the abilities barely vary, which a Gibbs
      sampler over the subjects is slow to reach. We sum them out. At an sd of zero, B less A is
      1.99.
  - {where: {a: 0.001, b: 0}, measure: sd_B_less_A, value: "0.38", replications: 1}
  - {where: {a: 0.001, b: 0}, measure: sd_C_less_A, value: "0.42", replications: 1, note: *small}
  - {where: {a: 0.001, b: 0}, measure: C_less_B, value: "0.54", replications: 1}
  - {where: {a: 0.001, b: 0}, measure: sd_C_less_B, value: "0.37", replications: 1}
  - {where: {a: 0.01, b: 0}, measure: B_less_A, value: "2.09", replications: 1, note: *small}
  - {where: {a: 0.01, b: 0}, measure: sd_B_less_A, value: "0.38", replications: 1}
  - {where: {a: 0.01, b: 0}, measure: sd_C_less_A, value: "0.43", replications: 1, note: *small}
  - {where: {a: 0.01, b: 0}, measure: C_less_B, value: "0.55", replications: 1}
  - {where: {a: 0.01, b: 0}, measure: sd_C_less_B, value: "0.38", replications: 1}
  - {where: {a: 0.1, b: 0}, measure: B_less_A, value: "2.11", replications: 1, note: *small}
  - {where: {a: 0.1, b: 0}, measure: sd_B_less_A, value: "0.38", replications: 1}
  - {where: {a: 0.1, b: 0}, measure: sd_C_less_A, value: "0.43", replications: 1, note: *small}
  - {where: {a: 0.1, b: 0}, measure: C_less_B, value: "0.55", replications: 1}
  - {where: {a: 0.1, b: 0}, measure: sd_C_less_B, value: "0.38", replications: 1}
  - {where: {a: 1.0, b: 0}, measure: B_less_A, value: "2.19", replications: 1}
  - {where: {a: 1.0, b: 0}, measure: sd_B_less_A, value: "0.39", replications: 1}
  - {where: {a: 1.0, b: 0}, measure: sd_C_less_A, value: "0.43", replications: 1}
  - {where: {a: 1.0, b: 0}, measure: C_less_B, value: "0.56", replications: 1}
  - {where: {a: 1.0, b: 0}, measure: sd_C_less_B, value: "0.38", replications: 1}
  - {where: {a: 3.0, b: 5}, measure: B_less_A, value: "2.18", replications: 1}
  - {where: {a: 3.0, b: 5}, measure: sd_B_less_A, value: "0.38", replications: 1}
  - {where: {a: 3.0, b: 5}, measure: sd_C_less_A, value: "0.41", replications: 1}
  - {where: {a: 3.0, b: 5}, measure: C_less_B, value: "0.56", replications: 1}
  - {where: {a: 3.0, b: 5}, measure: sd_C_less_B, value: "0.38", replications: 1}
  - {where: {a: 2.0, b: 4}, measure: B_less_A, value: "2.16", replications: 1}
  - {where: {a: 2.0, b: 4}, measure: sd_B_less_A, value: "0.38", replications: 1}
  - {where: {a: 2.0, b: 4}, measure: sd_C_less_A, value: "0.41", replications: 1}
  - {where: {a: 2.0, b: 4}, measure: C_less_B, value: "0.56", replications: 1}
  - {where: {a: 2.0, b: 4}, measure: sd_C_less_B, value: "0.38", replications: 1}
