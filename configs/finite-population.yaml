title: "EBEB 16: samples from a population of 100"
study: ../experiments/count_tables.py
replications: 2
grid:
  sample: [38 to 42, 35 to 45, 8 to 12, 9 to 2 to 9, 37 to 5 to 38, 38 to 4 to 38]
methods: {exact: {function: election, traced: false}}
table: {rows: [sample], columns: [measure]}

published:
  - {where: {sample: "38 to 42"}, measure: gap, value: "0.214"}
  - {where: {sample: "9 to 2 to 9"}, measure: runoff, value: "0.53"}
  - {where: {sample: "9 to 2 to 9"}, measure: runoff_if_infinite, value: "0.48"}
  - {where: {sample: "37 to 5 to 38"}, measure: runoff, value: "0.85"}
  - {where: {sample: "37 to 5 to 38"}, measure: runoff_if_infinite, value: "0.49"}
  - {where: {sample: "38 to 4 to 38"}, measure: runoff, value: "0.79"}
  - {where: {sample: "38 to 4 to 38"}, measure: runoff_if_infinite, value: "0.42"}
