title: "EBEB Table 29.3: recurrent muscle soreness"
study: ../experiments/muscle_soreness.py
seed: 1
replications: 6
quick_replications: 2
grid: {family: [exponential-poisson-min, exponential]}
inputs:
  soreness:
    file: muscle_soreness.csv
    source: >-
      recur from Hosmer, Lemeshow and May's Applied Survival Analysis (2008), which the Python
      package lifelines has as load_recur(). Save it with to_csv(..., index=False).
methods: {fit: {function: analyse, traced: false}}
table: {rows: [measure], columns: [family]}

# Each erratum is from separate NumPy code for the likelihood (29.10), by importance sampling.
published:
  - where: {family: exponential-poisson-min}
    measure: lambda
    value: "2.507"
    erratum:
      reason: &scale >-
        The printed values give a man of 45 over five episodes a day, so they are not of these data
        on the stated scales.
      value: "4.17"
  - where: {family: exponential-poisson-min}
    measure: gamma0
    value: "0.218"
    erratum: {reason: *scale, value: "-7.13"}
  - where: {family: exponential-poisson-min}
    measure: gamma1
    value: "0.292"
    erratum: {reason: *scale, value: "0.423"}
  - where: {family: exponential-poisson-min}
    measure: gamma2
    value: "0.032"
    erratum: {reason: *scale, value: "0.0555"}
  - where: {family: exponential}
    measure: gamma0
    value: "0.273"
    erratum: {reason: *scale, value: "-6.24"}
  - where: {family: exponential}
    measure: gamma1
    value: "0.351"
    erratum: {reason: *scale, value: "0.310"}
  - where: {family: exponential}
    measure: gamma2
    value: "0.044"
    erratum: {reason: *scale, value: "0.0602"}
