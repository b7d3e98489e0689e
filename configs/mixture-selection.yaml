title: "Frontiers Tables 4.2 and 4.3: six criteria for the number of mixture components"
study: ../experiments/mixture_selection.py
seed: 1
replications: 50
quick_replications: 4
grid: {experiment: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}

methods:
  bic: {function: bic}
  stephens: {function: stephens}
  aic: {function: aic}
  icl: {function: icl}
  uip: {function: uip}
  dic: {function: dic}
  bic-searched: {function: bic, options: {search: true}}
  aic-searched: {function: aic, options: {search: true}}

table:
  - title: "Table 4.2: correct choices in 50 data sets"
    where: {measure: correct_of_50}
    rows: [experiment]
    columns: [method]
  - title: "Table 4.3: 1000 times the integrated squared error, weighted by the true density"
    where: {measure: weighted_mise}
    rows: [experiment]
    columns: [method]
  - title: The same without the weighting
    where: {measure: plain_mise}
    rows: [experiment]
    columns: [method]
  - title: "Figure 4.6: the mean number of components chosen"
    where: {measure: components}
    rows: [experiment]
    columns: [method]

measures:
  correct_of_50: {kind: mean, of: correct_of_50}
  weighted_mise: {kind: mean, of: weighted_mise}
  plain_mise: {kind: mean, of: plain_mise}
  components: {kind: mean, of: components}

# A count x has the binomial error at p = (x + 2) / 54, which is not zero at 0 or 50.
published:
  - {where: {experiment: 1, method: bic}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 1, method: stephens}, measure: correct_of_50, value: "49", se: 1.6}
  - {where: {experiment: 1, method: aic}, measure: correct_of_50, value: "45", se: 2.4}
  - {where: {experiment: 1, method: icl}, measure: correct_of_50, value: "50", se: 1.3}
  - where: {experiment: 1, method: uip}
    measure: correct_of_50
    value: "44"
    se: 2.5
    note: &narrow >-
      This prior is centred on the fit, and rewards any narrow component that EM has put on a chance
      clump. The book does not say how it bounded the variances. With regularised fits, which stay
      wider, we get 366 correct in all, and 40 in experiment 6; the book has 308 and 40.
  - {where: {experiment: 1, method: dic}, measure: correct_of_50, value: "20", se: 3.5}
  - {where: {experiment: 2, method: bic}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 2, method: stephens}, measure: correct_of_50, value: "48", se: 1.9}
  - {where: {experiment: 2, method: aic}, measure: correct_of_50, value: "38", se: 3.1}
  - {where: {experiment: 2, method: icl}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 2, method: uip}, measure: correct_of_50, value: "39", se: 3.0, note: *narrow}
  - {where: {experiment: 2, method: dic}, measure: correct_of_50, value: "17", se: 3.4}
  - {where: {experiment: 3, method: bic}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 3, method: stephens}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 3, method: aic}, measure: correct_of_50, value: "42", se: 2.7}
  - {where: {experiment: 3, method: icl}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 3, method: uip}, measure: correct_of_50, value: "40", se: 2.9, note: *narrow}
  - {where: {experiment: 3, method: dic}, measure: correct_of_50, value: "22", se: 3.5}
  - {where: {experiment: 4, method: bic}, measure: correct_of_50, value: "49", se: 1.6}
  - {where: {experiment: 4, method: stephens}, measure: correct_of_50, value: "48", se: 1.9}
  - {where: {experiment: 4, method: aic}, measure: correct_of_50, value: "34", se: 3.3}
  - {where: {experiment: 4, method: icl}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 4, method: uip}, measure: correct_of_50, value: "30", se: 3.5, note: *narrow}
  - {where: {experiment: 4, method: dic}, measure: correct_of_50, value: "14", se: 3.2}
  - {where: {experiment: 5, method: bic}, measure: correct_of_50, value: "49", se: 1.6}
  - {where: {experiment: 5, method: stephens}, measure: correct_of_50, value: "46", se: 2.2}
  - {where: {experiment: 5, method: aic}, measure: correct_of_50, value: "33", se: 3.4}
  - {where: {experiment: 5, method: icl}, measure: correct_of_50, value: "49", se: 1.6}
  - {where: {experiment: 5, method: uip}, measure: correct_of_50, value: "19", se: 3.4, note: *narrow}
  - {where: {experiment: 5, method: dic}, measure: correct_of_50, value: "16", se: 3.3}
  - {where: {experiment: 6, method: bic}, measure: correct_of_50, value: "23", se: 3.5}
  - {where: {experiment: 6, method: stephens}, measure: correct_of_50, value: "29", se: 3.5}
  - {where: {experiment: 6, method: aic}, measure: correct_of_50, value: "35", se: 3.3}
  - {where: {experiment: 6, method: icl}, measure: correct_of_50, value: "0", se: 1.3}
  - {where: {experiment: 6, method: uip}, measure: correct_of_50, value: "40", se: 2.9, note: *narrow}
  - {where: {experiment: 6, method: dic}, measure: correct_of_50, value: "20", se: 3.5}
  - {where: {experiment: 7, method: bic}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 7, method: stephens}, measure: correct_of_50, value: "42", se: 2.7}
  - {where: {experiment: 7, method: aic}, measure: correct_of_50, value: "46", se: 2.2}
  - {where: {experiment: 7, method: icl}, measure: correct_of_50, value: "19", se: 3.4}
  - {where: {experiment: 7, method: uip}, measure: correct_of_50, value: "34", se: 3.3, note: *narrow}
  - {where: {experiment: 7, method: dic}, measure: correct_of_50, value: "23", se: 3.5}
  - {where: {experiment: 8, method: bic}, measure: correct_of_50, value: "47", se: 2.0}
  - {where: {experiment: 8, method: stephens}, measure: correct_of_50, value: "45", se: 2.4}
  - {where: {experiment: 8, method: aic}, measure: correct_of_50, value: "45", se: 2.4}
  - {where: {experiment: 8, method: icl}, measure: correct_of_50, value: "16", se: 3.3}
  - {where: {experiment: 8, method: uip}, measure: correct_of_50, value: "33", se: 3.4, note: *narrow}
  - {where: {experiment: 8, method: dic}, measure: correct_of_50, value: "14", se: 3.2}
  - {where: {experiment: 9, method: bic}, measure: correct_of_50, value: "50", se: 1.3}
  - {where: {experiment: 9, method: stephens}, measure: correct_of_50, value: "41", se: 2.8}
  - {where: {experiment: 9, method: aic}, measure: correct_of_50, value: "37", se: 3.2}
  - {where: {experiment: 9, method: icl}, measure: correct_of_50, value: "39", se: 3.0}
  - {where: {experiment: 9, method: uip}, measure: correct_of_50, value: "22", se: 3.5, note: *narrow}
  - {where: {experiment: 9, method: dic}, measure: correct_of_50, value: "10", se: 2.9}
  - where: {experiment: 10, method: bic}
    measure: correct_of_50
    value: "50"
    se: 1.3
    not_comparable: &assumed >-
      Our copy of Table 4.1 has lost this experiment, so its design is assumed.
  - {where: {experiment: 10, method: stephens}, measure: correct_of_50, value: "43", se: 2.6, not_comparable: *assumed}
  - {where: {experiment: 10, method: aic}, measure: correct_of_50, value: "39", se: 3.0, not_comparable: *assumed}
  - {where: {experiment: 10, method: icl}, measure: correct_of_50, value: "50", se: 1.3, not_comparable: *assumed}
  - {where: {experiment: 10, method: uip}, measure: correct_of_50, value: "7", se: 2.6, not_comparable: *assumed}
  - {where: {experiment: 10, method: dic}, measure: correct_of_50, value: "20", se: 3.5, not_comparable: *assumed}
  - {where: {experiment: 1, method: bic}, measure: weighted_mise, value: "0.19", replications: 50}
  - {where: {experiment: 1, method: stephens}, measure: weighted_mise, value: "0.21", replications: 50}
  - where: {experiment: 1, method: aic}
    measure: weighted_mise
    value: "0.22"
    replications: 50
    note: &spiky >-
      Ours is larger, because the fits with too many components have narrow ones. mclust's own fits
      give the same as ours under AIC. The book's errors suggest that it had none.
  - {where: {experiment: 1, method: icl}, measure: weighted_mise, value: "0.19", replications: 50}
  - {where: {experiment: 1, method: uip}, measure: weighted_mise, value: "0.23", replications: 50, note: *spiky}
  - {where: {experiment: 1, method: dic}, measure: weighted_mise, value: "0.67", replications: 50, note: *spiky}
  - {where: {experiment: 2, method: bic}, measure: weighted_mise, value: "0.21", replications: 50}
  - {where: {experiment: 2, method: stephens}, measure: weighted_mise, value: "0.24", replications: 50}
  - {where: {experiment: 2, method: aic}, measure: weighted_mise, value: "0.33", replications: 50, note: *spiky}
  - {where: {experiment: 2, method: icl}, measure: weighted_mise, value: "0.21", replications: 50}
  - {where: {experiment: 2, method: uip}, measure: weighted_mise, value: "0.31", replications: 50, note: *spiky}
  - {where: {experiment: 2, method: dic}, measure: weighted_mise, value: "0.65", replications: 50, note: *spiky}
  - {where: {experiment: 3, method: bic}, measure: weighted_mise, value: "0.35", replications: 50}
  - {where: {experiment: 3, method: stephens}, measure: weighted_mise, value: "0.35", replications: 50}
  - {where: {experiment: 3, method: aic}, measure: weighted_mise, value: "0.41", replications: 50, note: *spiky}
  - {where: {experiment: 3, method: icl}, measure: weighted_mise, value: "0.35", replications: 50}
  - {where: {experiment: 3, method: uip}, measure: weighted_mise, value: "0.50", replications: 50, note: *spiky}
  - {where: {experiment: 3, method: dic}, measure: weighted_mise, value: "1.32", replications: 50, note: *spiky}
  - {where: {experiment: 4, method: bic}, measure: weighted_mise, value: "0.48", replications: 50}
  - {where: {experiment: 4, method: stephens}, measure: weighted_mise, value: "0.51", replications: 50}
  - {where: {experiment: 4, method: aic}, measure: weighted_mise, value: "1.30", replications: 50, note: *spiky}
  - {where: {experiment: 4, method: icl}, measure: weighted_mise, value: "0.48", replications: 50}
  - {where: {experiment: 4, method: uip}, measure: weighted_mise, value: "1.35", replications: 50, note: *spiky}
  - {where: {experiment: 4, method: dic}, measure: weighted_mise, value: "2.24", replications: 50, note: *spiky}
  - {where: {experiment: 5, method: bic}, measure: weighted_mise, value: "0.60", replications: 50}
  - {where: {experiment: 5, method: stephens}, measure: weighted_mise, value: "1.00", replications: 50}
  - {where: {experiment: 5, method: aic}, measure: weighted_mise, value: "1.58", replications: 50, note: *spiky}
  - {where: {experiment: 5, method: icl}, measure: weighted_mise, value: "0.60", replications: 50}
  - {where: {experiment: 5, method: uip}, measure: weighted_mise, value: "2.75", replications: 50, note: *spiky}
  - {where: {experiment: 5, method: dic}, measure: weighted_mise, value: "3.20", replications: 50, note: *spiky}
  - {where: {experiment: 6, method: bic}, measure: weighted_mise, value: "1.53", replications: 50}
  - {where: {experiment: 6, method: stephens}, measure: weighted_mise, value: "1.13", replications: 50}
  - {where: {experiment: 6, method: aic}, measure: weighted_mise, value: "0.86", replications: 50, note: *spiky}
  - {where: {experiment: 6, method: icl}, measure: weighted_mise, value: "2.31", replications: 50}
  - {where: {experiment: 6, method: uip}, measure: weighted_mise, value: "0.77", replications: 50, note: *spiky}
  - {where: {experiment: 6, method: dic}, measure: weighted_mise, value: "0.76", replications: 50, note: *spiky}
  - {where: {experiment: 7, method: bic}, measure: weighted_mise, value: "0.23", replications: 50}
  - {where: {experiment: 7, method: stephens}, measure: weighted_mise, value: "0.24", replications: 50}
  - {where: {experiment: 7, method: aic}, measure: weighted_mise, value: "0.23", replications: 50, note: *spiky}
  - {where: {experiment: 7, method: icl}, measure: weighted_mise, value: "2.18", replications: 50}
  - {where: {experiment: 7, method: uip}, measure: weighted_mise, value: "0.25", replications: 50, note: *spiky}
  - {where: {experiment: 7, method: dic}, measure: weighted_mise, value: "0.28", replications: 50, note: *spiky}
  - {where: {experiment: 8, method: bic}, measure: weighted_mise, value: "0.55", replications: 50}
  - {where: {experiment: 8, method: stephens}, measure: weighted_mise, value: "0.39", replications: 50}
  - {where: {experiment: 8, method: aic}, measure: weighted_mise, value: "0.37", replications: 50, note: *spiky}
  - {where: {experiment: 8, method: icl}, measure: weighted_mise, value: "2.45", replications: 50}
  - {where: {experiment: 8, method: uip}, measure: weighted_mise, value: "0.42", replications: 50, note: *spiky}
  - {where: {experiment: 8, method: dic}, measure: weighted_mise, value: "0.61", replications: 50, note: *spiky}
  - {where: {experiment: 9, method: bic}, measure: weighted_mise, value: "0.37", replications: 50}
  - {where: {experiment: 9, method: stephens}, measure: weighted_mise, value: "0.75", replications: 50}
  - {where: {experiment: 9, method: aic}, measure: weighted_mise, value: "0.47", replications: 50, note: *spiky}
  - {where: {experiment: 9, method: icl}, measure: weighted_mise, value: "0.61", replications: 50}
  - {where: {experiment: 9, method: uip}, measure: weighted_mise, value: "0.58", replications: 50, note: *spiky}
  - {where: {experiment: 9, method: dic}, measure: weighted_mise, value: "0.77", replications: 50, note: *spiky}
  - {where: {experiment: 10, method: bic}, measure: weighted_mise, value: "0.34", replications: 50, not_comparable: *assumed}
  - {where: {experiment: 10, method: stephens}, measure: weighted_mise, value: "0.44", replications: 50, not_comparable: *assumed}
  - {where: {experiment: 10, method: aic}, measure: weighted_mise, value: "0.39", replications: 50, not_comparable: *assumed}
  - {where: {experiment: 10, method: icl}, measure: weighted_mise, value: "0.34", replications: 50, not_comparable: *assumed}
  - {where: {experiment: 10, method: uip}, measure: weighted_mise, value: "0.75", replications: 50, not_comparable: *assumed}
  - {where: {experiment: 10, method: dic}, measure: weighted_mise, value: "0.58", replications: 50, not_comparable: *assumed}
