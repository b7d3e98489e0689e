title: "EBEB Figures 14.1 and 14.2: balance against predictability, on stand-in patients"
study: ../experiments/allocation.py
seed: 1
replications: 20
quick_replications: 2
grid: {eps: [0.0, 0.005, 0.01, 0.05, 0.25, 1.0]}
methods: {haphazard: {function: analyse, traced: false}}
table: {rows: [eps], columns: [measure]}

# The figures print no numbers. These were computed separately, for one order of such patients.
published:
  - {where: {eps: 0.0}, measure: imbalance_50, value: "0.046", replications: 1}
  - {where: {eps: 0.005}, measure: imbalance_50, value: "0.060", replications: 1}
  - {where: {eps: 0.01}, measure: imbalance_50, value: "0.080", replications: 1}
  - {where: {eps: 0.05}, measure: imbalance_50, value: "0.185", replications: 1}
  - {where: {eps: 0.25}, measure: imbalance_50, value: "0.304", replications: 1}
  - {where: {eps: 1.0}, measure: imbalance_50, value: "0.363", replications: 1}
  - {where: {eps: 0.005}, measure: yule_95, value: "0.31", replications: 1}
  - {where: {eps: 0.01}, measure: yule_95, value: "0.24", replications: 1}
  - {where: {eps: 0.05}, measure: yule_95, value: "0.20", replications: 1}
  - {where: {eps: 0.25}, measure: yule_95, value: "0.19", replications: 1}
  - {where: {eps: 1.0}, measure: yule_95, value: "0.19", replications: 1}
