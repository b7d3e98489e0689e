title: "EBEB Tables 26.1 and 26.2: cure rates in a melanoma trial"
study: ../experiments/cure_partition.py
seed: 1
replications: 4
quick_replications: 2
grid: {family: ["cure-binomial(10)", cure-poisson, cure-geometric, cure-logarithmic]}
inputs:
  melanoma:
    file: melanoma_e1690.csv
    source: >-
      Trial E1690 from Ibrahim, Chen and Sinha's Bayesian Survival Analysis (2001): the 417
      patients with a known thickness. Name the columns time (in years), death, treatment, age,
      nodule (1 to 4), sex, performance and thickness.
methods: {fit: {function: analyse, traced: false}}
table: {rows: [measure], columns: [family]}

published:
  - where: {family: "cure-binomial(10)"}
    measure: treatment
    value: "0.001"
    replications: 1
    not_comparable: &prior >-
      This depends on the prior on partitions, which the book does not define, and its sampler
      (26.5) lacks the ratio of its proposals.
  - {where: {family: "cure-binomial(10)"}, measure: age, value: "0.123", replications: 1, not_comparable: *prior}
  - {where: {family: "cure-binomial(10)"}, measure: nodule, value: "0.999", replications: 1}
  - {where: {family: "cure-binomial(10)"}, measure: sex, value: "0.001", replications: 1, not_comparable: *prior}
  - {where: {family: "cure-binomial(10)"}, measure: performance, value: "0.002", replications: 1, not_comparable: *prior}
  - {where: {family: "cure-binomial(10)"}, measure: thickness, value: "0.020", replications: 1, not_comparable: *prior}
  - {where: {family: "cure-binomial(10)"}, measure: fourth_alone, value: "0.639", replications: 1, not_comparable: *prior}
  - {where: {family: "cure-binomial(10)"}, measure: lpml, value: "-521.775", replications: 1}
  - where: {family: "cure-binomial(10)"}
    measure: alpha
    value: "1.599"
    replications: 1
    note: &one >-
      The book's conditional for theta omits K. With K = 1 and the fourth nodule category apart, we
      get 1.59 and -1.28, close to what it prints for K = 10.
  - {where: {family: "cure-binomial(10)"}, measure: sd_alpha, value: "0.109", replications: 1}
  - {where: {family: "cure-binomial(10)"}, measure: lambda, value: "-1.295", replications: 1, note: *one}
  - {where: {family: "cure-binomial(10)"}, measure: sd_lambda, value: "0.125", replications: 1}
  - {where: {family: cure-poisson}, measure: treatment, value: "0.018", replications: 1, not_comparable: *prior}
  - {where: {family: cure-poisson}, measure: age, value: "0.307", replications: 1, not_comparable: *prior}
  - {where: {family: cure-poisson}, measure: nodule, value: "1.000", replications: 1}
  - {where: {family: cure-poisson}, measure: sex, value: "0.025", replications: 1, not_comparable: *prior}
  - {where: {family: cure-poisson}, measure: performance, value: "0.024", replications: 1, not_comparable: *prior}
  - {where: {family: cure-poisson}, measure: thickness, value: "0.102", replications: 1, not_comparable: *prior}
  - {where: {family: cure-poisson}, measure: fourth_alone, value: "0.766", replications: 1, not_comparable: *prior}
  - {where: {family: cure-poisson}, measure: lpml, value: "-521.482", replications: 1}
  - {where: {family: cure-poisson}, measure: alpha, value: "1.721", replications: 1}
  - {where: {family: cure-poisson}, measure: sd_alpha, value: "0.116", replications: 1}
  - {where: {family: cure-poisson}, measure: lambda, value: "-1.645", replications: 1}
  - {where: {family: cure-poisson}, measure: sd_lambda, value: "0.135", replications: 1}
  - {where: {family: cure-geometric}, measure: treatment, value: "0.020", replications: 1, not_comparable: *prior}
  - {where: {family: cure-geometric}, measure: age, value: "0.256", replications: 1, not_comparable: *prior}
  - {where: {family: cure-geometric}, measure: nodule, value: "1.000", replications: 1}
  - {where: {family: cure-geometric}, measure: sex, value: "0.019", replications: 1, not_comparable: *prior}
  - {where: {family: cure-geometric}, measure: performance, value: "0.017", replications: 1, not_comparable: *prior}
  - {where: {family: cure-geometric}, measure: thickness, value: "0.092", replications: 1, not_comparable: *prior}
  - {where: {family: cure-geometric}, measure: fourth_alone, value: "0.340", replications: 1, not_comparable: *prior}
  - {where: {family: cure-geometric}, measure: lpml, value: "-519.892", replications: 1}
  - {where: {family: cure-geometric}, measure: alpha, value: "1.869", replications: 1}
  - {where: {family: cure-geometric}, measure: sd_alpha, value: "0.125", replications: 1}
  - {where: {family: cure-geometric}, measure: lambda, value: "-2.069", replications: 1}
  - where: {family: cure-geometric}
    measure: sd_lambda
    value: "0.125"
    erratum:
      reason: The cell repeats the one above. The printed interval, over 3.92, is 0.16.
      value: "0.16"
  - {where: {family: cure-logarithmic}, measure: treatment, value: "0.010", replications: 1, not_comparable: *prior}
  - {where: {family: cure-logarithmic}, measure: age, value: "0.133", replications: 1, not_comparable: *prior}
  - {where: {family: cure-logarithmic}, measure: nodule, value: "1.000", replications: 1}
  - {where: {family: cure-logarithmic}, measure: sex, value: "0.012", replications: 1, not_comparable: *prior}
  - {where: {family: cure-logarithmic}, measure: performance, value: "0.009", replications: 1, not_comparable: *prior}
  - {where: {family: cure-logarithmic}, measure: thickness, value: "0.131", replications: 1, not_comparable: *prior}
  - {where: {family: cure-logarithmic}, measure: lpml, value: "-519.004", replications: 1}
  - {where: {family: cure-logarithmic}, measure: alpha, value: "2.044", replications: 1}
  - {where: {family: cure-logarithmic}, measure: sd_alpha, value: "0.136", replications: 1}
  - {where: {family: cure-logarithmic}, measure: lambda, value: "-2.454", replications: 1}
  - {where: {family: cure-logarithmic}, measure: sd_lambda, value: "0.213", replications: 1}
