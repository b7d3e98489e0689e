title: "EBEB 4.4: 35 patients, with response rates of 15 % and 35 %"
study: ../experiments/count_tables.py
replications: 2
grid:
  cutoff: [10, 8]
methods: {exact: {function: phase_two, traced: false}}
table: {rows: [cutoff], columns: [measure]}

published:
  - {where: {cutoff: 10}, measure: false_positive, value: "0.029"}
  - {where: {cutoff: 10}, measure: power, value: "0.83"}
  - {where: {cutoff: 8}, measure: false_positive, value: "0.14"}
  - {where: {cutoff: 8}, measure: power, value: "0.958"}
  - {where: {cutoff: 8}, measure: fewer_misses, value: "4"}
