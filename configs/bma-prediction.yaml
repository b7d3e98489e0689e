title: "Frontiers Tables 4.4 to 4.7: out-of-sample error against BIC model averaging"
study: ../experiments/bma_prediction.py
seed: 1
replications: 200
quick_replications: 6
grid: {design: [random, fixed], r: [0.8, 0.5, 0.0]}

table:
  - title: "Table 4.4: error over that of the average"
    where: {measure: [top, full, "true"]}
    rows: [design, r]
    columns: [measure]
  - title: "Table 4.5: by the width of Occam's window"
    where:
      design: random
      r: 0.8
      measure:
        [models_5, models_10, models_15, models_20, models_25, top_5, top_10, top_15, top_20,
         top_25, full_5, full_10, full_15, full_20, full_25]
    rows: [measure]
    columns: [design]
  - title: "Table 4.6: the same, when predicting the sample that chose the models"
    where: {measure: [reused_top, reused_full, reused_true]}
    rows: [design, r]
    columns: [measure]
  - title: "Table 4.7: error forwards over error backwards"
    where: {measure: [optimism_average, optimism_top, optimism_full, optimism_true]}
    rows: [design, r]
    columns: [measure]
  - title: "Checks: all models against those visited, and the least-squares errors"
    where: {measure: [enumerated, error_full, error_true]}
    rows: [design, r]
    columns: [measure]
  - {title: Other windows, rows: [measure], columns: [design, r]}

# Only the cells that are legible in our copy.
published:
  - where: {design: random, r: 0.8}
    measure: full
    value: "1.057"
    se: 0.014
    note: &forwards >-
      The printed errors of the full and true models are in the ratio 1.11 to 1.15, where least
      squares gives 1.063 for random designs at any r. Ours are 1.05 to 1.065.
  - {where: {design: random, r: 0.5}, measure: top, value: "1.083", se: 0.014}
  - {where: {design: random, r: 0.5}, measure: full, value: "1.007", se: 0.014, note: *forwards}
  - {where: {design: random, r: 0.5}, measure: "true", value: "0.909", se: 0.012, note: *forwards}
  - {where: {design: random, r: 0.0}, measure: top, value: "1.085", se: 0.008}
  - {where: {design: random, r: 0.0}, measure: full, value: "1.075", se: 0.017, note: *forwards}
  - {where: {design: random, r: 0.0}, measure: "true", value: "0.937", se: 0.015, note: *forwards}
  - where: {design: fixed, r: 0.8}
    measure: top
    value: "1.083"
    not_comparable: &repeated In our copy this cell repeats that of random designs with r = 0.5.
  - {where: {design: fixed, r: 0.8}, measure: full, value: "1.007", not_comparable: *repeated}
  - {where: {design: fixed, r: 0.8}, measure: "true", value: "0.909", not_comparable: *repeated}
  - {where: {design: fixed, r: 0.5}, measure: top, value: "1.059", se: 0.024}
  - {where: {design: fixed, r: 0.5}, measure: full, value: "0.993", se: 0.009, note: *forwards}
  - {where: {design: fixed, r: 0.5}, measure: "true", value: "0.918", se: 0.007, note: *forwards}
  - {where: {design: fixed, r: 0.0}, measure: top, value: "1.071", se: 0.022}
  - {where: {design: fixed, r: 0.0}, measure: full, value: "1.028", se: 0.012, note: *forwards}
  - {where: {design: fixed, r: 0.0}, measure: "true", value: "0.953", se: 0.008, note: *forwards}
  - {where: {design: random, r: 0.8}, measure: full_5, value: "1.039", se: 0.016, note: *forwards}
  - {where: {design: random, r: 0.8}, measure: full_10, value: "1.037", se: 0.011, note: *forwards}
  - {where: {design: random, r: 0.8}, measure: full_15, value: "1.067", se: 0.013, note: *forwards}
  - {where: {design: random, r: 0.8}, measure: full_20, value: "1.079", se: 0.013, note: *forwards}
  - {where: {design: random, r: 0.8}, measure: full_25, value: "1.057", se: 0.014, note: *forwards}
  - {where: {design: random, r: 0.8}, measure: top_15, value: "1.048", se: 0.009}
  - {where: {design: random, r: 0.8}, measure: top_20, value: "1.051", se: 0.01}
  - {where: {design: random, r: 0.8}, measure: top_25, value: "1.054", se: 0.009}
  - {where: {design: random, r: 0.8}, measure: models_15, value: "2586.2", replications: 200}
  - where: {design: random, r: 0.8}
    measure: models_20
    value: "3902.3"
    replications: 200
    note: &visited >-
      These count the models that one chain met, and so depend on its moves, which the book does not
      give in full.
  - {where: {design: random, r: 0.8}, measure: models_25, value: "4551.2", replications: 200, note: *visited}
  - where: {design: random, r: 0.8}
    measure: reused_top
    value: "1.072"
    se: 0.01
    note: &backwards >-
      The book's gain from reusing the sample is far larger than ours at r = 0.8 and 0.5, and
      smaller at r = 0. Averaging all models in place of those visited moves ours by about 1 %, so
      the search is not the cause, which is not known.
  - {where: {design: random, r: 0.8}, measure: reused_full, value: "1.451", se: 0.027, note: *backwards}
  - {where: {design: random, r: 0.8}, measure: reused_true, value: "1.343", se: 0.02, note: *backwards}
  - {where: {design: random, r: 0.5}, measure: reused_top, value: "1.132", se: 0.013, note: *backwards}
  - {where: {design: random, r: 0.5}, measure: reused_full, value: "1.533", se: 0.033, note: *backwards}
  - {where: {design: random, r: 0.5}, measure: reused_true, value: "1.403", se: 0.026, note: *backwards}
  - {where: {design: random, r: 0.0}, measure: reused_top, value: "1.030", se: 0.007, note: *backwards}
  - {where: {design: random, r: 0.0}, measure: reused_full, value: "1.129", se: 0.016, note: *backwards}
  - {where: {design: random, r: 0.0}, measure: reused_true, value: "1.006", se: 0.011, note: *backwards}
  - {where: {design: fixed, r: 0.8}, measure: reused_full, value: "1.533", not_comparable: *repeated}
  - {where: {design: fixed, r: 0.5}, measure: reused_full, value: "1.463", se: 0.024, note: *backwards}
  - {where: {design: fixed, r: 0.0}, measure: reused_top, value: "1.027", se: 0.005, note: *backwards}
  - {where: {design: fixed, r: 0.0}, measure: reused_full, value: "1.096", se: 0.014, note: *backwards}
  - {where: {design: fixed, r: 0.0}, measure: reused_true, value: "1.027", se: 0.01, note: *backwards}
  - {where: {design: random, r: 0.8}, measure: optimism_true, value: "1.031", se: 0.022}
  - {where: {design: random, r: 0.0}, measure: optimism_true, value: "0.949", se: 0.02}
  - {where: {design: fixed, r: 0.8}, measure: optimism_average, value: "1.593", se: 0.04, note: *backwards}
  - {where: {design: fixed, r: 0.8}, measure: optimism_top, value: "1.512", se: 0.039, note: *backwards}
  - {where: {design: fixed, r: 0.8}, measure: optimism_full, value: "1.042", se: 0.028}
  - {where: {design: fixed, r: 0.8}, measure: optimism_true, value: "1.026", se: 0.027}
  - {where: {design: fixed, r: 0.5}, measure: optimism_average, value: "1.513", se: 0.038, note: *backwards}
  - {where: {design: fixed, r: 0.5}, measure: optimism_top, value: "1.424", se: 0.037, note: *backwards}
  - {where: {design: fixed, r: 0.5}, measure: optimism_full, value: "1.023", se: 0.019}
  - {where: {design: fixed, r: 0.5}, measure: optimism_true, value: "1.024", se: 0.022}
  - {where: {design: fixed, r: 0.0}, measure: optimism_average, value: "1.056", se: 0.032, note: *backwards}
  - {where: {design: fixed, r: 0.0}, measure: optimism_top, value: "1.083", se: 0.03, note: *backwards}
  - {where: {design: fixed, r: 0.0}, measure: optimism_full, value: "0.969", se: 0.021}
  - {where: {design: fixed, r: 0.0}, measure: optimism_true, value: "0.962", se: 0.024}
