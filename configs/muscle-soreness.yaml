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

published:
  - {where: {family: exponential-poisson-min}, measure: lambda, value: "2.507", replications: 1}
  - {where: {family: exponential-poisson-min}, measure: gamma0, value: "0.218", replications: 1}
  - {where: {family: exponential-poisson-min}, measure: gamma1, value: "0.292", replications: 1}
  - {where: {family: exponential-poisson-min}, measure: gamma2, value: "0.032", replications: 1}
  - {where: {family: exponential}, measure: gamma0, value: "0.273", replications: 1}
  - {where: {family: exponential}, measure: gamma1, value: "0.351", replications: 1}
  - {where: {family: exponential}, measure: gamma2, value: "0.044", replications: 1}
