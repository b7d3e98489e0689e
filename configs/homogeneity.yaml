title: "EBEB Figures 13.1 and 13.2: how close are the indices of a 2 x 2 table?"
study: ../experiments/count_tables.py
replications: 2
grid:
  tallies: [1 of 5 against 4 of 5, 3 of 10 against 7 of 10, 5 of 17 against 18 of 29,
    5 by 5, 10 by 10, 17 by 29, 30 by 30, 100 by 100, 300 by 300, 1000 by 1000]
methods: {exact: {function: two_rates, traced: false}}
table: {rows: [tallies, measure], columns: []}

# The figures print no numbers. These were computed separately.
published:
  - {where: {tallies: "1 of 5 against 4 of 5"}, measure: g, value: "3.854895"}
  - {where: {tallies: "1 of 5 against 4 of 5"}, measure: p_value, value: "0.057720"}
  - {where: {tallies: "1 of 5 against 4 of 5"}, measure: likelihood_ratio_p, value: "0.049601"}
  - {where: {tallies: "1 of 5 against 4 of 5"}, measure: pearson_p, value: "0.057780"}
  - {where: {tallies: "1 of 5 against 4 of 5"}, measure: e_value, value: "0.0982"}
  - {where: {tallies: "1 of 5 against 4 of 5"}, measure: asymptotic_e, value: "0.145519"}
  - {where: {tallies: "3 of 10 against 7 of 10"}, measure: g, value: "3.291315"}
  - {where: {tallies: "3 of 10 against 7 of 10"}, measure: p_value, value: "0.081609"}
  - {where: {tallies: "3 of 10 against 7 of 10"}, measure: likelihood_ratio_p, value: "0.069647"}
  - {where: {tallies: "3 of 10 against 7 of 10"}, measure: pearson_p, value: "0.073638"}
  - {where: {tallies: "3 of 10 against 7 of 10"}, measure: e_value, value: "0.1542"}
  - {where: {tallies: "3 of 10 against 7 of 10"}, measure: asymptotic_e, value: "0.192886"}
  - {where: {tallies: "5 of 17 against 18 of 29"}, measure: g, value: "4.676347"}
  - {where: {tallies: "5 of 17 against 18 of 29"}, measure: p_value, value: "0.032369"}
  - {where: {tallies: "5 of 17 against 18 of 29"}, measure: likelihood_ratio_p, value: "0.030581"}
  - {where: {tallies: "5 of 17 against 18 of 29"}, measure: pearson_p, value: "0.032498"}
  - {where: {tallies: "5 of 17 against 18 of 29"}, measure: e_value, value: "0.0829"}
  - {where: {tallies: "5 of 17 against 18 of 29"}, measure: asymptotic_e, value: "0.096504"}
  - {where: {tallies: "5 by 5"}, measure: largest_gap_p_to_likelihood_ratio, value: "0.186"}
  - {where: {tallies: "10 by 10"}, measure: largest_gap_p_to_likelihood_ratio, value: "0.097"}
  - {where: {tallies: "100 by 100"}, measure: largest_gap_p_to_likelihood_ratio, value: "0.024"}
