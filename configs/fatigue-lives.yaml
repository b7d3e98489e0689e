title: "EBEB Tables 22.1 to 22.3: Birnbaum-Saunders regression"
study: ../experiments/fatigue_lives.py
seed: 1
replications: 20
quick_replications: 2
cells:
  - {version: correct, fitted_by: least-squares, censored: 0}
  - {version: correct, fitted_by: likeliest, censored: 0}
  - {version: mistyped, fitted_by: likeliest, censored: 0}
  - {version: mistyped, fitted_by: gamma, censored: 0}
  - {version: mistyped, fitted_by: uniform, censored: 0}
  - {version: correct, fitted_by: gamma, censored: 0}
  - {version: correct, fitted_by: uniform, censored: 0}
  - {version: correct, fitted_by: gamma, censored: 10}
  - {version: correct, fitted_by: gamma, censored: 30}
  - {version: correct, fitted_by: gamma, censored: 45}
inputs:
  fatigue:
    file: biaxial_fatigue.csv
    source: >-
      Biaxial in the R package ssym, in its order, with its columns named work and cycles.
      Save it with write.csv(..., row.names = FALSE).
methods: {fit: {function: analyse, traced: false}}
table: {rows: [fitted_by, version, censored], columns: [measure]}

published:
  - {where: {version: correct, fitted_by: least-squares, censored: 0}, measure: beta0, value: "12.289"}
  - {where: {version: correct, fitted_by: least-squares, censored: 0}, measure: beta1, value: "-1.673"}
  - {where: {version: correct, fitted_by: likeliest, censored: 0}, measure: alpha, value: "0.41"}
  - {where: {version: correct, fitted_by: likeliest, censored: 0}, measure: beta0, value: "12.280"}
  - {where: {version: correct, fitted_by: likeliest, censored: 0}, measure: beta1, value: "-1.671"}
  - {where: {version: mistyped, fitted_by: likeliest, censored: 0}, measure: alpha, value: "0.417"}
  - {where: {version: mistyped, fitted_by: likeliest, censored: 0}, measure: beta0, value: "12.208"}
  - {where: {version: mistyped, fitted_by: likeliest, censored: 0}, measure: beta1, value: "-1.654"}
  - {where: {version: mistyped, fitted_by: gamma, censored: 0}, measure: alpha, value: "0.4338", replications: 1}
  - {where: {version: mistyped, fitted_by: gamma, censored: 0}, measure: beta0, value: "12.19", replications: 1}
  - {where: {version: mistyped, fitted_by: gamma, censored: 0}, measure: beta1, value: "-1.648", replications: 1}
  - {where: {version: mistyped, fitted_by: gamma, censored: 0}, measure: sd_alpha, value: "0.0474", replications: 1}
  - {where: {version: mistyped, fitted_by: gamma, censored: 0}, measure: sd_beta0, value: "0.4094", replications: 1}
  - {where: {version: mistyped, fitted_by: gamma, censored: 0}, measure: sd_beta1, value: "0.1142", replications: 1}
  - {where: {version: mistyped, fitted_by: gamma, censored: 0}, measure: dic, value: "889.6", replications: 1}
  - {where: {version: mistyped, fitted_by: gamma, censored: 0}, measure: p_d, value: "2.948", replications: 1}
  - {where: {version: mistyped, fitted_by: uniform, censored: 0}, measure: alpha, value: "0.4388", replications: 1}
  - {where: {version: mistyped, fitted_by: uniform, censored: 0}, measure: beta0, value: "12.18", replications: 1}
  - {where: {version: mistyped, fitted_by: uniform, censored: 0}, measure: beta1, value: "-1.648", replications: 1}
  - {where: {version: mistyped, fitted_by: uniform, censored: 0}, measure: sd_alpha, value: "0.0487", replications: 1}
  - {where: {version: mistyped, fitted_by: uniform, censored: 0}, measure: sd_beta0, value: "0.4146", replications: 1}
  - {where: {version: mistyped, fitted_by: uniform, censored: 0}, measure: sd_beta1, value: "0.1158", replications: 1}
  - {where: {version: mistyped, fitted_by: uniform, censored: 0}, measure: dic, value: "889.7", replications: 1}
  - {where: {version: mistyped, fitted_by: uniform, censored: 0}, measure: p_d, value: "2.939", replications: 1}
  - where: {version: correct, fitted_by: gamma, censored: 10}
    measure: alpha
    value: "0.437"
    not_comparable: &rows >-
      The book does not say which rows it censored. Its alpha grows with the censoring, as it would
      if rows were flagged without their times being cut short.
  - {where: {version: correct, fitted_by: gamma, censored: 10}, measure: beta0, value: "12.450", not_comparable: *rows}
  - {where: {version: correct, fitted_by: gamma, censored: 10}, measure: beta1, value: "-1.709", not_comparable: *rows}
  - {where: {version: correct, fitted_by: gamma, censored: 30}, measure: alpha, value: "0.493", not_comparable: *rows}
  - {where: {version: correct, fitted_by: gamma, censored: 30}, measure: beta0, value: "12.160", not_comparable: *rows}
  - {where: {version: correct, fitted_by: gamma, censored: 30}, measure: beta1, value: "-1.597", not_comparable: *rows}
  - {where: {version: correct, fitted_by: gamma, censored: 45}, measure: alpha, value: "0.550", not_comparable: *rows}
  - {where: {version: correct, fitted_by: gamma, censored: 45}, measure: beta0, value: "11.890", not_comparable: *rows}
  - {where: {version: correct, fitted_by: gamma, censored: 45}, measure: beta1, value: "-1.488", not_comparable: *rows}
