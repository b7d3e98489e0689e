title: "Frontiers Table 8.2: the Bayesian sequential design against O'Brien-Fleming"
study: ../experiments/sequential_trial.py
replications: 4
quick_replications: 2
grid:
  hazard: [exponential, log-normal, weibull]
  design: [bayes, spending, spending with futility]
methods: {trials: {function: compare, traced: false}}
table:
  - {where: {measure: [size, power, n_null, n_effect]}, rows: [hazard, design], columns: [measure]}
  - {title: "The 2.5, 25, 50, 75 and 97.5 % points of the patients", rows: [hazard, measure], columns: [design]}

# The table's other four hazards are given only as pictures.
published:
  - {where: {hazard: exponential, design: bayes}, measure: size, value: "0.05", not_comparable: &own "The book leaves its priors, candidate models and boundaries unstated, so these are ours."}
  - {where: {hazard: exponential, design: bayes}, measure: power, value: "0.90", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: n_null, value: "53", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: n_effect, value: "65", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_null[0]", value: "30", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_effect[0]", value: "35", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_null[1]", value: "35", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_effect[1]", value: "41", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_null[2]", value: "58", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_effect[2]", value: "63", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_null[3]", value: "63", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_effect[3]", value: "91", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_null[4]", value: "93", not_comparable: *own}
  - {where: {hazard: exponential, design: bayes}, measure: "quantiles_effect[4]", value: "117", not_comparable: *own}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: size, value: "0.05", not_comparable: &wedge "The printed sizes need a futility boundary that the book never gives. Ours spends the Type II error."}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: power, value: "0.90", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: n_null, value: "80", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: n_effect, value: "87", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_null[0]", value: "56", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_effect[0]", value: "61", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_null[1]", value: "64", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_effect[1]", value: "70", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_null[2]", value: "85", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_effect[2]", value: "91", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_null[3]", value: "90", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_effect[3]", value: "98", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_null[4]", value: "111", not_comparable: *wedge}
  - {where: {hazard: exponential, design: "spending with futility"}, measure: "quantiles_effect[4]", value: "118", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: bayes}, measure: size, value: "0.05", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: power, value: "0.88", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: n_null, value: "49", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: n_effect, value: "54", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_null[0]", value: "31", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_effect[0]", value: "34", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_null[1]", value: "35", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_effect[1]", value: "39", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_null[2]", value: "39", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_effect[2]", value: "43", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_null[3]", value: "62", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_effect[3]", value: "67", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_null[4]", value: "92", not_comparable: *own}
  - {where: {hazard: log-normal, design: bayes}, measure: "quantiles_effect[4]", value: "113", not_comparable: *own}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: size, value: "0.05", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: power, value: "0.89", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: n_null, value: "81", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: n_effect, value: "86", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_null[0]", value: "56", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_effect[0]", value: "59", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_null[1]", value: "65", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_effect[1]", value: "69", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_null[2]", value: "86", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_effect[2]", value: "91", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_null[3]", value: "91", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_effect[3]", value: "98", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_null[4]", value: "111", not_comparable: *wedge}
  - {where: {hazard: log-normal, design: "spending with futility"}, measure: "quantiles_effect[4]", value: "118", not_comparable: *wedge}
  - {where: {hazard: weibull, design: bayes}, measure: size, value: "0.02", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: power, value: "0.90", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: n_null, value: "47", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: n_effect, value: "44", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_null[0]", value: "30", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_effect[0]", value: "32", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_null[1]", value: "34", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_effect[1]", value: "37", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_null[2]", value: "39", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_effect[2]", value: "40", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_null[3]", value: "60", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_effect[3]", value: "44", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_null[4]", value: "85", not_comparable: *own}
  - {where: {hazard: weibull, design: bayes}, measure: "quantiles_effect[4]", value: "85", not_comparable: *own}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: size, value: "0.05", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: power, value: "0.90", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: n_null, value: "79", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: n_effect, value: "80", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_null[0]", value: "55", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_effect[0]", value: "47", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_null[1]", value: "63", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_effect[1]", value: "64", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_null[2]", value: "84", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_effect[2]", value: "86", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_null[3]", value: "89", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_effect[3]", value: "93", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_null[4]", value: "110", not_comparable: *wedge}
  - {where: {hazard: weibull, design: "spending with futility"}, measure: "quantiles_effect[4]", value: "114", not_comparable: *wedge}
  - {where: {hazard: exponential, design: spending}, measure: power, value: "0.90", erratum: {reason: &text "The design that the text describes has no futility boundary.", value: "0.96", se: 0.0044}}
  - {where: {hazard: exponential, design: spending}, measure: n_null, value: "80", erratum: {reason: *text, value: "121", se: 0.15}}
  - {where: {hazard: exponential, design: spending}, measure: n_effect, value: "87", erratum: {reason: *text, value: "96", se: 0.5}}
  - {where: {hazard: exponential, design: spending}, measure: size, value: "0.05"}
