title: "Frontiers 12.1, with Tables 12.2 and 12.4: Good's test and smoothing"
study: ../experiments/count_tables.py
replications: 2
grid:
  example: [visits, add two, ratings, 20 and 0 of 20, 10 and 10 of 20,
    0 of 20, 1 of 20, 2 of 20, 3 of 20, 4 of 20, 5 of 20, 6 of 20, 7 of 20, 8 of 20, 9 of 20, 10 of 20, 11 of 20, 12 of 20, 13 of 20, 14 of 20, 15 of 20, 16 of 20, 17 of 20, 18 of 20, 19 of 20, 20 of 20]
methods: {exact: {function: good, traced: false}}
table:
  - {title: Modes, where: {measure: [eta, K]}, rows: [example], columns: [measure]}
  - {title: Worked numbers, rows: [example, measure], columns: []}

published:
  - {where: {example: visits}, measure: chi_square, value: "16.96"}
  - {where: {example: visits}, measure: p_value, value: "0.0094"}
  - {where: {example: visits}, measure: k_max, value: "7.8"}
  - {where: {example: visits}, measure: log10_max_bf, value: "1.06"}
  - {where: {example: visits}, measure: log10_bf, value: "0.23", erratum: {reason: &bf "Two separate quadratures agree with each other and not with it.", value: "0.329"}}
  - {where: {example: visits}, measure: minus_log10_p, value: "2.23", erratum: {reason: &p "It is the log of the printed 0.0094.", value: "2.03"}}
  - {where: {example: visits}, measure: k_mode, value: "3.97", erratum: {reason: &mode "Printed as a mean, which is infinite; it is the mode of log k, found less exactly.", value: "3.99"}}
  - {where: {example: "0 of 20"}, measure: eta, value: "0.12"}
  - {where: {example: "0 of 20"}, measure: K, value: "0.89"}
  - {where: {example: "1 of 20"}, measure: eta, value: "0.29"}
  - {where: {example: "1 of 20"}, measure: K, value: "1.16"}
  - {where: {example: "2 of 20"}, measure: eta, value: "0.33"}
  - {where: {example: "2 of 20"}, measure: K, value: "1.23"}
  - {where: {example: "3 of 20"}, measure: eta, value: "0.36"}
  - {where: {example: "3 of 20"}, measure: K, value: "1.28"}
  - {where: {example: "4 of 20"}, measure: eta, value: "0.38"}
  - {where: {example: "4 of 20"}, measure: K, value: "1.32"}
  - {where: {example: "5 of 20"}, measure: eta, value: "0.40"}
  - {where: {example: "5 of 20"}, measure: K, value: "1.35"}
  - {where: {example: "6 of 20"}, measure: eta, value: "0.42"}
  - {where: {example: "6 of 20"}, measure: K, value: "1.37"}
  - {where: {example: "7 of 20"}, measure: eta, value: "0.44"}
  - {where: {example: "7 of 20"}, measure: K, value: "1.39"}
  - {where: {example: "8 of 20"}, measure: eta, value: "0.46"}
  - {where: {example: "8 of 20"}, measure: K, value: "1.40"}
  - {where: {example: "9 of 20"}, measure: eta, value: "0.48"}
  - {where: {example: "9 of 20"}, measure: K, value: "1.41"}
  - {where: {example: "10 of 20"}, measure: eta, value: "0.50"}
  - {where: {example: "10 of 20"}, measure: K, value: "1.41"}
  - {where: {example: "11 of 20"}, measure: eta, value: "0.52"}
  - {where: {example: "11 of 20"}, measure: K, value: "1.41"}
  - {where: {example: "12 of 20"}, measure: eta, value: "0.54"}
  - {where: {example: "12 of 20"}, measure: K, value: "1.40"}
  - {where: {example: "13 of 20"}, measure: eta, value: "0.56"}
  - {where: {example: "13 of 20"}, measure: K, value: "1.39"}
  - {where: {example: "14 of 20"}, measure: eta, value: "0.58"}
  - {where: {example: "14 of 20"}, measure: K, value: "1.37"}
  - {where: {example: "15 of 20"}, measure: eta, value: "0.60"}
  - {where: {example: "15 of 20"}, measure: K, value: "1.35"}
  - {where: {example: "16 of 20"}, measure: eta, value: "0.62"}
  - {where: {example: "16 of 20"}, measure: K, value: "1.32"}
  - {where: {example: "17 of 20"}, measure: eta, value: "0.64"}
  - {where: {example: "17 of 20"}, measure: K, value: "1.28"}
  - {where: {example: "18 of 20"}, measure: eta, value: "0.67"}
  - {where: {example: "18 of 20"}, measure: K, value: "1.23"}
  - {where: {example: "19 of 20"}, measure: eta, value: "0.71"}
  - {where: {example: "19 of 20"}, measure: K, value: "1.16"}
  - {where: {example: "20 of 20"}, measure: eta, value: "0.88"}
  - {where: {example: "20 of 20"}, measure: K, value: "0.89"}
  - {where: {example: "add two"}, measure: K, value: "1.67", note: "Printed as the median, but it is the joint mode."}
  - {where: {example: "add two"}, measure: K_median, value: "1.67", erratum: {reason: &med "The printed figure is the mode.", value: "0.30"}}
  - {where: {example: "add two"}, measure: lower, value: "0.000"}
  - {where: {example: "add two"}, measure: upper, value: "0.336", erratum: {reason: &up "The interval is narrower than that from adding two successes and two failures, not wider.", value: "0.208"}}
  - {where: {example: "20 and 0 of 20"}, measure: K, value: "0.34"}
  - {where: {example: ratings}, measure: alpha, value: "1.84"}
  - {where: {example: ratings}, measure: "cell[0]", value: "16.3"}
  - {where: {example: ratings}, measure: "cell[1]", value: "4.8"}
  - {where: {example: ratings}, measure: "cell[2]", value: "7.9"}
  - {where: {example: ratings}, measure: "cell[3]", value: "5.5"}
  - {where: {example: ratings}, measure: "cell[4]", value: "10.2"}
  - {where: {example: ratings}, measure: "cell[5]", value: "1.3"}
  - {where: {example: ratings}, measure: "cell[6]", value: "10.2"}
  - {where: {example: ratings}, measure: "cell[7]", value: "4.0"}
  - {where: {example: ratings}, measure: "cell[8]", value: "11.8"}
