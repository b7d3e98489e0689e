title: "Frontiers Tables 14.2 and 14.3: inclusion probabilities in an orthogonal design"
study: ../experiments/orthogonal_selection.py
seed: 1
replications: 20
quick_replications: 4
grid: {signals: [low, medium, high]}

methods:
  exact: {function: exact, options: {variance: 4.0}}
  fincs: {function: fincs, options: {variance: 4.0}}
  ssvs: {function: sample, options: {variance: 4.0, sampler: gibbs}}
  amcmc: {function: sample, options: {variance: 4.0, sampler: nott-kohn}}

measures:
  error: {kind: mean, of: error}
  conditional_error: {kind: mean, of: conditional_error}
  w: {kind: mean, of: w}

table:
  - title: "Table 14.2: the sum of absolute errors"
    where: {measure: [error, conditional_error]}
    rows: [measure, signals]
    columns: [method]
  - title: "Table 14.3: the medium set, largest observation first"
    where: {signals: medium}
    rows: [measure]
    columns: [method]
  - {title: The other sets, rows: [measure], columns: [signals, method]}

# Each printed value is from one run. The "true" column of Table 14.3 matches a signal variance of
# 4, and not the 2 of equation (14.2.11), so every method is given 4.
published:
  - {where: {signals: low, method: ssvs}, measure: error, value: "0.284", replications: 1}
  - where: {signals: low, method: fincs}
    measure: error
    value: "12.213"
    replications: 1
    note: &kept >-
      A search shares the probability among the models that it keeps, which pushes each value
      towards 0 or 1. How far depends on their number, which the book does not give.
  - {where: {signals: low, method: amcmc}, measure: error, value: "0.384", replications: 1}
  - {where: {signals: medium, method: ssvs}, measure: error, value: "0.221", replications: 1}
  - {where: {signals: medium, method: fincs}, measure: error, value: "10.135", replications: 1, note: *kept}
  - {where: {signals: medium, method: amcmc}, measure: error, value: "0.394", replications: 1}
  - {where: {signals: high, method: ssvs}, measure: error, value: "0.208", replications: 1}
  - {where: {signals: high, method: fincs}, measure: error, value: "8.391", replications: 1, note: *kept}
  - {where: {signals: high, method: amcmc}, measure: error, value: "0.372", replications: 1}
  - {where: &exact {signals: medium, method: exact}, measure: "w[0]", value: "1.00", replications: 1}
  - {where: *exact, measure: "w[1]", value: "1.00", replications: 1}
  - {where: *exact, measure: "w[2]", value: "1.00", replications: 1}
  - {where: *exact, measure: "w[3]", value: "0.99", replications: 1}
  - {where: *exact, measure: "w[4]", value: "0.97", replications: 1}
  - {where: *exact, measure: "w[5]", value: "0.95", replications: 1}
  - {where: *exact, measure: "w[6]", value: "0.90", replications: 1}
  - {where: *exact, measure: "w[7]", value: "0.89", replications: 1}
  - {where: *exact, measure: "w[8]", value: "0.74", replications: 1}
  - {where: *exact, measure: "w[9]", value: "0.65", replications: 1}
  - {where: *exact, measure: "w[10]", value: "0.59", replications: 1}
  - where: *exact
    measure: "w[11]"
    value: "0.59"
    erratum:
      reason: The cell repeats the one above. At Y = -1.63 the formula gives 1.354 / 2.354.
      value: "0.575"
  - {where: *exact, measure: "w[12]", value: "0.57", replications: 1}
  - {where: *exact, measure: "w[13]", value: "0.56", replications: 1}
  - {where: *exact, measure: "w[14]", value: "0.55", replications: 1}
  - {where: *exact, measure: "w[15]", value: "0.52", replications: 1}
  - {where: *exact, measure: "w[16]", value: "0.52", replications: 1}
  - {where: *exact, measure: "w[17]", value: "0.48", replications: 1}
  - {where: *exact, measure: "w[18]", value: "0.48", replications: 1}
  - {where: *exact, measure: "w[19]", value: "0.48", replications: 1}
  - {where: *exact, measure: "w[20]", value: "0.47", replications: 1}
  - {where: *exact, measure: "w[21]", value: "0.47", replications: 1}
  - {where: *exact, measure: "w[22]", value: "0.45", replications: 1}
  - {where: *exact, measure: "w[23]", value: "0.43", replications: 1}
  - {where: *exact, measure: "w[24]", value: "0.40", replications: 1}
  - {where: *exact, measure: "w[25]", value: "0.38", replications: 1}
  - {where: *exact, measure: "w[26]", value: "0.38", replications: 1}
  - {where: *exact, measure: "w[27]", value: "0.37", replications: 1}
  - {where: *exact, measure: "w[28]", value: "0.37", replications: 1}
  - {where: *exact, measure: "w[29]", value: "0.37", replications: 1}
  - {where: *exact, measure: "w[30]", value: "0.36", replications: 1}
  - {where: *exact, measure: "w[31]", value: "0.36", replications: 1}
  - {where: *exact, measure: "w[32]", value: "0.36", replications: 1}
  - {where: *exact, measure: "w[33]", value: "0.36", replications: 1}
  - {where: *exact, measure: "w[34]", value: "0.36", replications: 1}
  - {where: *exact, measure: "w[35]", value: "0.36", replications: 1}
  - {where: *exact, measure: "w[36]", value: "0.36", replications: 1}
  - {where: *exact, measure: "w[37]", value: "0.35", replications: 1}
  - {where: *exact, measure: "w[38]", value: "0.35", replications: 1}
  - {where: *exact, measure: "w[39]", value: "0.34", replications: 1}
  - {where: *exact, measure: "w[40]", value: "0.34", replications: 1}
  - {where: *exact, measure: "w[41]", value: "0.34", replications: 1}
  - {where: *exact, measure: "w[42]", value: "0.34", replications: 1}
  - {where: *exact, measure: "w[43]", value: "0.34", replications: 1}
  - {where: *exact, measure: "w[44]", value: "0.34", replications: 1}
  - {where: *exact, measure: "w[45]", value: "0.34", replications: 1}
  - {where: *exact, measure: "w[46]", value: "0.34", replications: 1}
  - {where: *exact, measure: "w[47]", value: "0.33", replications: 1}
  - {where: *exact, measure: "w[48]", value: "0.33", replications: 1}
  - {where: *exact, measure: "w[49]", value: "0.33", replications: 1}
  - {where: &fincs {signals: medium, method: fincs}, measure: "w[0]", value: "1.00", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[1]", value: "1.00", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[2]", value: "1.00", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[3]", value: "1.00", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[4]", value: "1.00", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[5]", value: "1.00", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[6]", value: "0.99", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[7]", value: "0.99", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[8]", value: "0.95", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[9]", value: "0.92", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[10]", value: "0.92", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[11]", value: "0.75", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[12]", value: "0.74", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[13]", value: "0.75", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[14]", value: "0.69", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[15]", value: "0.55", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[16]", value: "0.69", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[17]", value: "0.36", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[18]", value: "0.70", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[19]", value: "0.49", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[20]", value: "0.31", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[21]", value: "0.43", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[22]", value: "0.22", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[23]", value: "0.14", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[24]", value: "0.18", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[25]", value: "0.09", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[26]", value: "0.08", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[27]", value: "0.08", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[28]", value: "0.08", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[29]", value: "0.07", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[30]", value: "0.09", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[31]", value: "0.08", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[32]", value: "0.07", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[33]", value: "0.08", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[34]", value: "0.16", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[35]", value: "0.06", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[36]", value: "0.08", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[37]", value: "0.07", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[38]", value: "0.10", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[39]", value: "0.07", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[40]", value: "0.06", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[41]", value: "0.06", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[42]", value: "0.07", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[43]", value: "0.06", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[44]", value: "0.06", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[45]", value: "0.07", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[46]", value: "0.06", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[47]", value: "0.06", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[48]", value: "0.05", replications: 1, note: *kept}
  - {where: *fincs, measure: "w[49]", value: "0.05", replications: 1, note: *kept}
  - {where: &ssvs {signals: medium, method: ssvs}, measure: "w[0]", value: "1.00", replications: 1}
  - {where: *ssvs, measure: "w[1]", value: "1.00", replications: 1}
  - {where: *ssvs, measure: "w[2]", value: "1.00", replications: 1}
  - {where: *ssvs, measure: "w[3]", value: "0.99", replications: 1}
  - {where: *ssvs, measure: "w[4]", value: "0.97", replications: 1}
  - {where: *ssvs, measure: "w[5]", value: "0.94", replications: 1}
  - {where: *ssvs, measure: "w[6]", value: "0.90", replications: 1}
  - {where: *ssvs, measure: "w[7]", value: "0.89", replications: 1}
  - {where: *ssvs, measure: "w[8]", value: "0.75", replications: 1}
  - {where: *ssvs, measure: "w[9]", value: "0.65", replications: 1}
  - {where: *ssvs, measure: "w[10]", value: "0.59", replications: 1}
  - {where: *ssvs, measure: "w[11]", value: "0.57", replications: 1}
  - {where: *ssvs, measure: "w[12]", value: "0.57", replications: 1}
  - {where: *ssvs, measure: "w[13]", value: "0.55", replications: 1}
  - {where: *ssvs, measure: "w[14]", value: "0.55", replications: 1}
  - {where: *ssvs, measure: "w[15]", value: "0.52", replications: 1}
  - {where: *ssvs, measure: "w[16]", value: "0.51", replications: 1}
  - {where: *ssvs, measure: "w[17]", value: "0.48", replications: 1}
  - {where: *ssvs, measure: "w[18]", value: "0.48", replications: 1}
  - {where: *ssvs, measure: "w[19]", value: "0.48", replications: 1}
  - {where: *ssvs, measure: "w[20]", value: "0.46", replications: 1}
  - {where: *ssvs, measure: "w[21]", value: "0.46", replications: 1}
  - {where: *ssvs, measure: "w[22]", value: "0.44", replications: 1}
  - {where: *ssvs, measure: "w[23]", value: "0.42", replications: 1}
  - {where: *ssvs, measure: "w[24]", value: "0.40", replications: 1}
  - {where: *ssvs, measure: "w[25]", value: "0.39", replications: 1}
  - {where: *ssvs, measure: "w[26]", value: "0.38", replications: 1}
  - {where: *ssvs, measure: "w[27]", value: "0.38", replications: 1}
  - {where: *ssvs, measure: "w[28]", value: "0.37", replications: 1}
  - {where: *ssvs, measure: "w[29]", value: "0.36", replications: 1}
  - {where: *ssvs, measure: "w[30]", value: "0.36", replications: 1}
  - {where: *ssvs, measure: "w[31]", value: "0.37", replications: 1}
  - {where: *ssvs, measure: "w[32]", value: "0.35", replications: 1}
  - {where: *ssvs, measure: "w[33]", value: "0.36", replications: 1}
  - {where: *ssvs, measure: "w[34]", value: "0.35", replications: 1}
  - {where: *ssvs, measure: "w[35]", value: "0.36", replications: 1}
  - {where: *ssvs, measure: "w[36]", value: "0.36", replications: 1}
  - {where: *ssvs, measure: "w[37]", value: "0.34", replications: 1}
  - {where: *ssvs, measure: "w[38]", value: "0.36", replications: 1}
  - {where: *ssvs, measure: "w[39]", value: "0.35", replications: 1}
  - {where: *ssvs, measure: "w[40]", value: "0.34", replications: 1}
  - {where: *ssvs, measure: "w[41]", value: "0.33", replications: 1}
  - {where: *ssvs, measure: "w[42]", value: "0.34", replications: 1}
  - {where: *ssvs, measure: "w[43]", value: "0.33", replications: 1}
  - {where: *ssvs, measure: "w[44]", value: "0.34", replications: 1}
  - {where: *ssvs, measure: "w[45]", value: "0.33", replications: 1}
  - {where: *ssvs, measure: "w[46]", value: "0.34", replications: 1}
  - {where: *ssvs, measure: "w[47]", value: "0.34", replications: 1}
  - {where: *ssvs, measure: "w[48]", value: "0.34", replications: 1}
  - {where: *ssvs, measure: "w[49]", value: "0.33", replications: 1}
  - {where: &amcmc {signals: medium, method: amcmc}, measure: "w[0]", value: "1.00", replications: 1}
  - {where: *amcmc, measure: "w[1]", value: "1.00", replications: 1}
  - {where: *amcmc, measure: "w[2]", value: "1.00", replications: 1}
  - {where: *amcmc, measure: "w[3]", value: "0.99", replications: 1}
  - {where: *amcmc, measure: "w[4]", value: "0.97", replications: 1}
  - {where: *amcmc, measure: "w[5]", value: "0.95", replications: 1}
  - {where: *amcmc, measure: "w[6]", value: "0.90", replications: 1}
  - {where: *amcmc, measure: "w[7]", value: "0.89", replications: 1}
  - {where: *amcmc, measure: "w[8]", value: "0.74", replications: 1}
  - {where: *amcmc, measure: "w[9]", value: "0.66", replications: 1}
  - {where: *amcmc, measure: "w[10]", value: "0.59", replications: 1}
  - {where: *amcmc, measure: "w[11]", value: "0.58", replications: 1}
  - {where: *amcmc, measure: "w[12]", value: "0.58", replications: 1}
  - {where: *amcmc, measure: "w[13]", value: "0.55", replications: 1}
  - {where: *amcmc, measure: "w[14]", value: "0.55", replications: 1}
  - {where: *amcmc, measure: "w[15]", value: "0.53", replications: 1}
  - {where: *amcmc, measure: "w[16]", value: "0.52", replications: 1}
  - {where: *amcmc, measure: "w[17]", value: "0.49", replications: 1}
  - {where: *amcmc, measure: "w[18]", value: "0.49", replications: 1}
  - {where: *amcmc, measure: "w[19]", value: "0.48", replications: 1}
  - {where: *amcmc, measure: "w[20]", value: "0.48", replications: 1}
  - {where: *amcmc, measure: "w[21]", value: "0.48", replications: 1}
  - {where: *amcmc, measure: "w[22]", value: "0.44", replications: 1}
  - {where: *amcmc, measure: "w[23]", value: "0.42", replications: 1}
  - {where: *amcmc, measure: "w[24]", value: "0.39", replications: 1}
  - {where: *amcmc, measure: "w[25]", value: "0.36", replications: 1}
  - {where: *amcmc, measure: "w[26]", value: "0.36", replications: 1}
  - {where: *amcmc, measure: "w[27]", value: "0.37", replications: 1}
  - {where: *amcmc, measure: "w[28]", value: "0.37", replications: 1}
  - {where: *amcmc, measure: "w[29]", value: "0.36", replications: 1}
  - {where: *amcmc, measure: "w[30]", value: "0.35", replications: 1}
  - {where: *amcmc, measure: "w[31]", value: "0.35", replications: 1}
  - {where: *amcmc, measure: "w[32]", value: "0.34", replications: 1}
  - {where: *amcmc, measure: "w[33]", value: "0.35", replications: 1}
  - {where: *amcmc, measure: "w[34]", value: "0.35", replications: 1}
  - {where: *amcmc, measure: "w[35]", value: "0.35", replications: 1}
  - {where: *amcmc, measure: "w[36]", value: "0.37", replications: 1}
  - {where: *amcmc, measure: "w[37]", value: "0.35", replications: 1}
  - {where: *amcmc, measure: "w[38]", value: "0.34", replications: 1}
  - {where: *amcmc, measure: "w[39]", value: "0.33", replications: 1}
  - {where: *amcmc, measure: "w[40]", value: "0.34", replications: 1}
  - {where: *amcmc, measure: "w[41]", value: "0.32", replications: 1}
  - {where: *amcmc, measure: "w[42]", value: "0.33", replications: 1}
  - {where: *amcmc, measure: "w[43]", value: "0.32", replications: 1}
  - {where: *amcmc, measure: "w[44]", value: "0.32", replications: 1}
  - {where: *amcmc, measure: "w[45]", value: "0.32", replications: 1}
  - {where: *amcmc, measure: "w[46]", value: "0.34", replications: 1}
  - {where: *amcmc, measure: "w[47]", value: "0.34", replications: 1}
  - {where: *amcmc, measure: "w[48]", value: "0.31", replications: 1}
  - {where: *amcmc, measure: "w[49]", value: "0.33", replications: 1}
