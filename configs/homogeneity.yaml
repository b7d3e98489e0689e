title: "EBEB Figures 13.1 and 13.2: how close are the indices of a 2 x 2 table?"
study: ../experiments/count_tables.py
replications: 2
grid:
  table: [1/5 4/5, 3/10 7/10, 5/17 18/29, 5 5, 10 10, 17 29, 30 30, 100 100, 300 300, 1000 1000]
methods: {exact: {function: two_rates, traced: false}}
table: {rows: [table, measure]}

# The figures print no numbers. These were computed separately.
published:
  - {where: {table: "1/5 4/5"}, measure: g, value: "3.854895"}
  - {where: {table: "1/5 4/5"}, measure: p_value, value: "0.057720"}
  - {where: {table: "1/5 4/5"}, measure: likelihood_ratio_p, value: "0.049601"}
  - {where: {table: "1/5 4/5"}, measure: pearson_p, value: "0.057780"}
  - {where: {table: "1/5 4/5"}, measure: e_value, value: "0.0982"}
  - {where: {table: "1/5 4/5"}, measure: asymptotic_e, value: "0.145519"}
  - {where: {table: "3/10 7/10"}, measure: g, value: "3.291315"}
  - {where: {table: "3/10 7/10"}, measure: p_value, value: "0.081609"}
  - {where: {table: "3/10 7/10"}, measure: likelihood_ratio_p, value: "0.069647"}
  - {where: {table: "3/10 7/10"}, measure: pearson_p, value: "0.073638"}
  - {where: {table: "3/10 7/10"}, measure: e_value, value: "0.1542"}
  - {where: {table: "3/10 7/10"}, measure: asymptotic_e, value: "0.192886"}
  - {where: {table: "5/17 18/29"}, measure: g, value: "4.676347"}
  - {where: {table: "5/17 18/29"}, measure: p_value, value: "0.032369"}
  - {where: {table: "5/17 18/29"}, measure: likelihood_ratio_p, value: "0.030581"}
  - {where: {table: "5/17 18/29"}, measure: pearson_p, value: "0.032498"}
  - {where: {table: "5/17 18/29"}, measure: e_value, value: "0.0829"}
  - {where: {table: "5/17 18/29"}, measure: asymptotic_e, value: "0.096504"}
  - {where: {table: "5 5"}, measure: largest_gap_p_to_likelihood_ratio, value: "0.186"}
  - {where: {table: "10 10"}, measure: largest_gap_p_to_likelihood_ratio, value: "0.097"}
  - {where: {table: "100 100"}, measure: largest_gap_p_to_likelihood_ratio, value: "0.024"}
