title: "Frontiers Figure 14.8: predicting ozone from 65 columns"
study: ../experiments/ozone_prediction.py
seed: 1
replications: 100
quick_replications: 6
inputs:
  ozone:
    file: ozone.csv
    source: >-
      The 178 days of Ozone35 in the R package BayesVarSel: its y, renamed ozone, and its x4 to x10.
      Add the month, day and weekday (V1 to V3) of the day of mlbench::Ozone that has the same
      readings, and save those 11 columns with write.csv(..., row.names = FALSE).

methods:
  amcmc: {function: sample, options: {sampler: nott-kohn}}
  ssvs: {function: sample, options: {sampler: gibbs}}
  bas: {function: without_replacement}
  bayesian_lasso: {function: shrink, options: {prior: lasso}}
  horseshoe: {function: shrink, options: {prior: horseshoe}}
  lasso: {function: lasso}

measures:
  median_error: {kind: median, of: error}
  size: {kind: mean, of: size}
  error_less_ssvs: {kind: mean, of: error, versus: ssvs}

table: {rows: [method], columns: [measure]}

# The figure prints no numbers. These are from the text beside it.
published:
  - {where: {method: amcmc}, measure: median_error, value: "833.99", replications: 100}
  - {where: {method: ssvs}, measure: median_error, value: "794.50", replications: 100}
  - {where: {method: bas}, measure: median_error, value: "847.27", replications: 100}
  - {where: {method: bayesian_lasso}, measure: median_error, value: "837.51", replications: 100}
  - {where: {method: horseshoe}, measure: median_error, value: "821.56", replications: 100}
  - where: {method: lasso}
    measure: median_error
    value: "898.58"
    replications: 100
    note: &penalty >-
      Our penalty minimises the cross-validated error. The book's lasso keeps half as many columns
      and predicts worse, as a heavier penalty would.
  - where: {method: amcmc}
    measure: size
    value: "6.46"
    replications: 100
    note: &same >-
      This sampler and SSVS have one posterior, so their mean sizes must agree. Ours do, and the
      printed 6.46 and 16.18 do not.
  - where: {method: ssvs}
    measure: size
    value: "16.18"
    replications: 100
    note: &columns >-
      The size depends on whether the predictors are centred before they are multiplied, and for a
      search on how many models it keeps. The book states neither.
  - {where: {method: bas}, measure: size, value: "11.56", replications: 100, note: *columns}
  - {where: {method: lasso}, measure: size, value: "11.84", replications: 100, note: *penalty}
