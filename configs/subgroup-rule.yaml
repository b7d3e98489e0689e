title: "Frontiers Table 8.5: error rates of the subgroup rule, on a stand-in design"
study: ../experiments/subgroup_rule.py
seed: 1
replications: 40
quick_replications: 4
grid: {cutoffs: [0.76 and 0.76, 0.86 and 0.50, calibrated]}
methods: {rule: {function: analyse, traced: false}}
table: {rows: [cutoffs], columns: [measure]}

published:
  - {where: {cutoffs: "0.76 and 0.76"}, measure: false_subgroup, value: "0.13", not_comparable: &data "The trial's data are not public, and the rates depend on its design."}
  - {where: {cutoffs: "0.86 and 0.50"}, measure: false_subgroup, value: "0.33", not_comparable: *data}
  - {where: {cutoffs: "0.86 and 0.50"}, measure: type_one, value: "0.05", not_comparable: *data}
  - {where: {cutoffs: calibrated}, measure: type_one, value: "0.050", note: &goal "The goal of the calibration."}
  - {where: {cutoffs: calibrated}, measure: false_subgroup, value: "0.130", note: *goal}
