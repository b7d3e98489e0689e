title: "Frontiers Table 10.4: the lasso, sparse Bayesian learning and the demi-Bayesian lasso"
study: ../experiments/demi_lasso.py
seed: 1
replications: 200
quick_replications: 10
cells:
  - {example: 10.1, design: few}
  - {example: 10.2, design: few}
  - {example: 10.3, design: few}
  - {example: 10.4, design: blocks}
  - {example: 10.5, design: polynomial}

methods:
  lasso: {function: lasso}
  sbl: {function: bayes, options: {algorithm: em, penalised: false}}
  l1-sbl: {function: bayes, options: {algorithm: l1, penalised: false}}
  em-dbl: {function: bayes, options: {algorithm: em, penalised: true}}
  l1-dbl: {function: bayes, options: {algorithm: l1, penalised: true}}
  dbl-en: {function: bayes, options: {algorithm: elastic_net, penalised: true}}

# c counts the true zeros that are dropped, and ic the other coefficients that are.
measures:
  mse: {kind: mean, of: mse}
  mpe: {kind: mean, of: mpe}
  c: {kind: mean, of: c}
  ic: {kind: mean, of: ic}

table: {rows: [example, design, measure], columns: [method]}

published:
  - {where: {example: 10.1, method: lasso}, measure: mse, value: "14.40", se: 0.28}
  - {where: {example: 10.1, method: sbl}, measure: mse, value: "14.39", se: 0.31}
  - {where: {example: 10.1, method: l1-sbl}, measure: mse, value: "14.66", se: 0.34}
  - {where: {example: 10.1, method: em-dbl}, measure: mse, value: "14.23", se: 0.29}
  - {where: {example: 10.1, method: l1-dbl}, measure: mse, value: "14.04", se: 0.30}
  - {where: {example: 10.1, method: dbl-en}, measure: mse, value: "14.11", se: 0.28}
  - {where: {example: 10.1, method: lasso}, measure: mpe, value: "3.99", se: 0.21}
  - {where: {example: 10.1, method: sbl}, measure: mpe, value: "4.02", se: 0.24}
  - {where: {example: 10.1, method: l1-sbl}, measure: mpe, value: "4.25", se: 0.27}
  - {where: {example: 10.1, method: em-dbl}, measure: mpe, value: "3.83", se: 0.22}
  - {where: {example: 10.1, method: l1-dbl}, measure: mpe, value: "3.64", se: 0.23}
  - {where: {example: 10.1, method: dbl-en}, measure: mpe, value: "3.70", se: 0.21}
  - {where: {example: 10.1, method: lasso}, measure: c, value: "2.23", se: 0.12}
  - where: {example: 10.1, method: sbl}
    measure: c
    value: "2.59"
    se: 0.12
    note: &threshold >-
      EM never reaches zero, and the book does not say how small a variance it counted as dropped.
      Ours count the exact zeros of the minimum that EM approaches, and so are near the l1
      algorithm's. In Example 10.1, 100 steps of plain EM for the demi-Bayesian lasso drop 1.3 true
      zeros at a threshold of 0.003, and 2.6 at 0.01; the book has 2.21.
  - {where: {example: 10.1, method: l1-sbl}, measure: c, value: "3.51", se: 0.10}
  - {where: {example: 10.1, method: em-dbl}, measure: c, value: "2.21", se: 0.11, note: *threshold}
  - {where: {example: 10.1, method: l1-dbl}, measure: c, value: "3.61", se: 0.10}
  - where: {example: 10.1, method: dbl-en}
    measure: c
    value: "3.29"
    se: 0.09
    note: &heuristic >-
      The book does not say how the weights enter its elastic net, or on what grid it was tuned. We
      put 0.7 of each weight on |b| and 0.3 on its square, which drops fewer columns than the book's
      did. The mean squared errors agree.
  - {where: {example: 10.1, method: lasso}, measure: ic, value: "0.24", se: 0.04}
  - {where: {example: 10.1, method: sbl}, measure: ic, value: "0.26", se: 0.04}
  - {where: {example: 10.1, method: l1-sbl}, measure: ic, value: "0.38", se: 0.05}
  - {where: {example: 10.1, method: em-dbl}, measure: ic, value: "0.22", se: 0.04}
  - {where: {example: 10.1, method: l1-dbl}, measure: ic, value: "0.30", se: 0.04}
  - {where: {example: 10.1, method: dbl-en}, measure: ic, value: "0.26", se: 0.04}
  - {where: {example: 10.2, method: lasso}, measure: mse, value: "14.63", se: 0.36}
  - {where: {example: 10.2, method: sbl}, measure: mse, value: "14.84", se: 0.37}
  - {where: {example: 10.2, method: l1-sbl}, measure: mse, value: "15.12", se: 0.42}
  - {where: {example: 10.2, method: em-dbl}, measure: mse, value: "14.44", se: 0.36}
  - {where: {example: 10.2, method: l1-dbl}, measure: mse, value: "14.42", se: 0.36}
  - {where: {example: 10.2, method: dbl-en}, measure: mse, value: "14.22", se: 0.37}
  - {where: {example: 10.2, method: lasso}, measure: mpe, value: "3.91", se: 0.22}
  - {where: {example: 10.2, method: sbl}, measure: mpe, value: "4.12", se: 0.23}
  - {where: {example: 10.2, method: l1-sbl}, measure: mpe, value: "4.44", se: 0.30}
  - {where: {example: 10.2, method: em-dbl}, measure: mpe, value: "3.72", se: 0.21}
  - {where: {example: 10.2, method: l1-dbl}, measure: mpe, value: "3.72", se: 0.21}
  - {where: {example: 10.2, method: dbl-en}, measure: mpe, value: "3.53", se: 0.22}
  - {where: {example: 10.2, method: lasso}, measure: c, value: "2.24", se: 0.11}
  - {where: {example: 10.2, method: sbl}, measure: c, value: "2.77", se: 0.11, note: *threshold}
  - {where: {example: 10.2, method: l1-sbl}, measure: c, value: "3.56", se: 0.11}
  - {where: {example: 10.2, method: em-dbl}, measure: c, value: "2.23", se: 0.10, note: *threshold}
  - {where: {example: 10.2, method: l1-dbl}, measure: c, value: "3.58", se: 0.10}
  - {where: {example: 10.2, method: dbl-en}, measure: c, value: "3.25", se: 0.10, note: *heuristic}
  - {where: {example: 10.2, method: lasso}, measure: ic, value: "0.22", se: 0.03}
  - {where: {example: 10.2, method: sbl}, measure: ic, value: "0.39", se: 0.04}
  - {where: {example: 10.2, method: l1-sbl}, measure: ic, value: "0.48", se: 0.05}
  - {where: {example: 10.2, method: em-dbl}, measure: ic, value: "0.22", se: 0.03}
  - {where: {example: 10.2, method: l1-dbl}, measure: ic, value: "0.36", se: 0.04}
  - {where: {example: 10.2, method: dbl-en}, measure: ic, value: "0.23", se: 0.03}
  - {where: {example: 10.3, method: lasso}, measure: mse, value: "14.20", se: 0.32}
  - {where: {example: 10.3, method: sbl}, measure: mse, value: "14.42", se: 0.31}
  - {where: {example: 10.3, method: l1-sbl}, measure: mse, value: "15.20", se: 0.42}
  - {where: {example: 10.3, method: em-dbl}, measure: mse, value: "13.83", se: 0.30}
  - {where: {example: 10.3, method: l1-dbl}, measure: mse, value: "13.99", se: 0.30}
  - {where: {example: 10.3, method: dbl-en}, measure: mse, value: "13.44", se: 0.28}
  - {where: {example: 10.3, method: lasso}, measure: mpe, value: "3.33", se: 0.17}
  - {where: {example: 10.3, method: sbl}, measure: mpe, value: "3.56", se: 0.17}
  - {where: {example: 10.3, method: l1-sbl}, measure: mpe, value: "4.21", se: 0.29}
  - {where: {example: 10.3, method: em-dbl}, measure: mpe, value: "2.96", se: 0.15}
  - {where: {example: 10.3, method: l1-dbl}, measure: mpe, value: "3.09", se: 0.15}
  - {where: {example: 10.3, method: dbl-en}, measure: mpe, value: "2.53", se: 0.13}
  - {where: {example: 10.3, method: lasso}, measure: c, value: "2.42", se: 0.09}
  - {where: {example: 10.3, method: sbl}, measure: c, value: "2.85", se: 0.10, note: *threshold}
  - {where: {example: 10.3, method: l1-sbl}, measure: c, value: "3.23", se: 0.09}
  - {where: {example: 10.3, method: em-dbl}, measure: c, value: "2.52", se: 0.09, note: *threshold}
  - {where: {example: 10.3, method: l1-dbl}, measure: c, value: "3.48", se: 0.09}
  - {where: {example: 10.3, method: dbl-en}, measure: c, value: "2.77", se: 0.08, note: *heuristic}
  - {where: {example: 10.3, method: lasso}, measure: ic, value: "0.65", se: 0.05}
  - {where: {example: 10.3, method: sbl}, measure: ic, value: "0.78", se: 0.05}
  - {where: {example: 10.3, method: l1-sbl}, measure: ic, value: "0.91", se: 0.05}
  - {where: {example: 10.3, method: em-dbl}, measure: ic, value: "0.58", se: 0.05}
  - {where: {example: 10.3, method: l1-dbl}, measure: ic, value: "0.92", se: 0.05}
  - {where: {example: 10.3, method: dbl-en}, measure: ic, value: "0.38", se: 0.04}
  - where: {example: 10.4, method: lasso}
    measure: mse
    value: "316.92"
    se: 2.41
    note: &tuned >-
      A lasso that is tuned on the validation set does far better than the book's. scikit-learn's,
      on 200 other data sets, has a parametric error of 47.4 (0.8) and drops 12.5 (0.2) true zeros.
      So the book's large gain over the lasso in this example is not reproduced.
  - {where: {example: 10.4, method: sbl}, measure: mse, value: "311.37", se: 2.32}
  - where: {example: 10.4, method: l1-sbl}
    measure: mse
    value: "327.13"
    se: 2.78
    note: &same >-
      The two columns of sparse Bayesian learning minimise one objective, and ours end close to each
      other. The book's are far apart in this example (parametric errors of 77 and 94, with 14.6 and
      8.4 zeros dropped), so they differ in a grid or stopping rule that it does not print.
  - {where: {example: 10.4, method: em-dbl}, measure: mse, value: "283.72", se: 1.95}
  - {where: {example: 10.4, method: l1-dbl}, measure: mse, value: "286.50", se: 2.03}
  - {where: {example: 10.4, method: dbl-en}, measure: mse, value: "261.14", se: 1.67}
  - {where: {example: 10.4, method: lasso}, measure: mpe, value: "83.74", se: 1.64, note: *tuned}
  - {where: {example: 10.4, method: sbl}, measure: mpe, value: "77.37", se: 1.39, note: *same}
  - {where: {example: 10.4, method: l1-sbl}, measure: mpe, value: "93.55", se: 2.02, note: *same}
  - {where: {example: 10.4, method: em-dbl}, measure: mpe, value: "49.28", se: 0.90}
  - {where: {example: 10.4, method: l1-dbl}, measure: mpe, value: "52.19", se: 1.03}
  - {where: {example: 10.4, method: dbl-en}, measure: mpe, value: "26.22", se: 0.49, note: *heuristic}
  - {where: {example: 10.4, method: lasso}, measure: c, value: "9.72", se: 0.34, note: *tuned}
  - {where: {example: 10.4, method: sbl}, measure: c, value: "14.61", se: 0.24}
  - {where: {example: 10.4, method: l1-sbl}, measure: c, value: "8.39", se: 0.16, note: *same}
  - {where: {example: 10.4, method: em-dbl}, measure: c, value: "11.99", se: 0.19, note: *threshold}
  - where: {example: 10.4, method: l1-dbl}
    measure: c
    value: "14.66"
    se: 0.18
    note: &grid >-
      The errors agree. How many columns are dropped depends on the grid of noise variances and
      penalties, which the book does not print.
  - {where: {example: 10.4, method: dbl-en}, measure: c, value: "8.03", se: 0.21, note: *heuristic}
  - {where: {example: 10.4, method: lasso}, measure: ic, value: "5.92", se: 0.19, note: *tuned}
  - {where: {example: 10.4, method: sbl}, measure: ic, value: "9.87", se: 0.19}
  - {where: {example: 10.4, method: l1-sbl}, measure: ic, value: "5.79", se: 0.13, note: *same}
  - {where: {example: 10.4, method: em-dbl}, measure: ic, value: "6.58", se: 0.14, note: *threshold}
  - {where: {example: 10.4, method: l1-dbl}, measure: ic, value: "8.77", se: 0.15, note: *grid}
  - {where: {example: 10.4, method: dbl-en}, measure: ic, value: "2.52", se: 0.12, note: *heuristic}
  - {where: {example: 10.5, method: lasso}, measure: mse, value: "30.78", se: 0.40}
  - {where: {example: 10.5, method: sbl}, measure: mse, value: "30.56", se: 0.42}
  - {where: {example: 10.5, method: l1-sbl}, measure: mse, value: "31.64", se: 0.47}
  - {where: {example: 10.5, method: em-dbl}, measure: mse, value: "30.32", se: 0.40}
  - {where: {example: 10.5, method: l1-dbl}, measure: mse, value: "30.07", se: 0.40}
  - {where: {example: 10.5, method: dbl-en}, measure: mse, value: "30.37", se: 0.40}
