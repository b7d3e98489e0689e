title: "Frontiers Table 8.3: Bayes-factor sample sizes, from a synthetic pilot"
study: ../experiments/longitudinal_size.py
replications: 4
quick_replications: 2
grid:
  design: ["3-3", "2-4", "4-2", as printed, missed visits]
  n: [20, 30, 37, 38, 39, 40, 50, 64]
only:
  - {design: ["3-3", "2-4", "4-2", as printed], n: [20, 30, 37, 38, 39, 40, 50]}
  - {design: missed visits, n: 64}
methods: {simulated: {function: analyse, traced: false}}
table:
  - {title: Missed visits, where: {design: missed visits}, rows: [design, n], columns: [measure]}
  - {rows: [design, n], columns: [measure]}

published:
  - {where: {design: "as printed", n: 20}, measure: null_3, value: "0.64"}
  - {where: {design: "as printed", n: 30}, measure: null_3, value: "0.73"}
  - {where: {design: "as printed", n: 37}, measure: null_3, value: "0.78"}
  - {where: {design: "as printed", n: 38}, measure: null_3, value: "0.79"}
  - {where: {design: "as printed", n: 39}, measure: null_3, value: "0.79"}
  - {where: {design: "as printed", n: 40}, measure: null_3, value: "0.80"}
  - {where: {design: "as printed", n: 50}, measure: null_3, value: "0.86"}
  - {where: {design: "missed visits", n: 64}, measure: share, value: "0.188", erratum: {reason: &miss "The printed values are near those from counting the 11 missed visits as attended too.", value: "0.132"}}
  - {where: {design: "missed visits", n: 64}, measure: share_sd, value: "0.086", erratum: {reason: *miss, value: "0.055"}}
  - {where: {design: "missed visits", n: 64}, measure: chance, value: "0.226", erratum: {reason: *miss, value: "0.387"}}
  - {where: {design: "missed visits", n: 64}, measure: chance_sd, value: "0.085", erratum: {reason: *miss, value: "0.114"}}
  - {where: {design: "3-3", n: 20}, measure: cutoff, value: "-2.00", not_comparable: &pilot "The pilot's data are not public. Ours is synthetic, with the same layout."}
  - {where: {design: "3-3", n: 20}, measure: power, value: "0.40", not_comparable: *pilot}
  - {where: {design: "3-3", n: 20}, measure: null_5, value: "0.29", not_comparable: *pilot}
  - {where: {design: "3-3", n: 20}, measure: null_3, value: "0.64", not_comparable: *pilot}
  - {where: {design: "3-3", n: 20}, measure: null_0, value: "0.89", not_comparable: *pilot}
  - {where: {design: "3-3", n: 20}, measure: effect_5, value: "0.25", not_comparable: *pilot}
  - {where: {design: "3-3", n: 20}, measure: effect_3, value: "0.35", not_comparable: *pilot}
  - {where: {design: "3-3", n: 20}, measure: effect_0, value: "0.61", not_comparable: *pilot}
  - {where: {design: "3-3", n: 30}, measure: cutoff, value: "-1.00", not_comparable: *pilot}
  - {where: {design: "3-3", n: 30}, measure: power, value: "0.63", not_comparable: *pilot}
  - {where: {design: "3-3", n: 30}, measure: null_5, value: "0.36", not_comparable: *pilot}
  - {where: {design: "3-3", n: 30}, measure: null_3, value: "0.73", not_comparable: *pilot}
  - {where: {design: "3-3", n: 30}, measure: null_0, value: "0.94", not_comparable: *pilot}
  - {where: {design: "3-3", n: 30}, measure: effect_5, value: "0.31", not_comparable: *pilot}
  - {where: {design: "3-3", n: 30}, measure: effect_3, value: "0.44", not_comparable: *pilot}
  - {where: {design: "3-3", n: 30}, measure: effect_0, value: "0.68", not_comparable: *pilot}
  - {where: {design: "3-3", n: 37}, measure: cutoff, value: "0.40", not_comparable: *pilot}
  - {where: {design: "3-3", n: 37}, measure: power, value: "0.77", not_comparable: *pilot}
  - {where: {design: "3-3", n: 37}, measure: null_5, value: "0.42", not_comparable: *pilot}
  - {where: {design: "3-3", n: 37}, measure: null_3, value: "0.78", not_comparable: *pilot}
  - {where: {design: "3-3", n: 37}, measure: null_0, value: "0.97", not_comparable: *pilot}
  - {where: {design: "3-3", n: 37}, measure: effect_5, value: "0.36", not_comparable: *pilot}
  - {where: {design: "3-3", n: 37}, measure: effect_3, value: "0.50", not_comparable: *pilot}
  - {where: {design: "3-3", n: 37}, measure: effect_0, value: "0.73", not_comparable: *pilot}
  - {where: {design: "3-3", n: 38}, measure: cutoff, value: "0.75", not_comparable: *pilot}
  - {where: {design: "3-3", n: 38}, measure: power, value: "0.78", not_comparable: *pilot}
  - {where: {design: "3-3", n: 38}, measure: null_5, value: "0.43", not_comparable: *pilot}
  - {where: {design: "3-3", n: 38}, measure: null_3, value: "0.79", not_comparable: *pilot}
  - {where: {design: "3-3", n: 38}, measure: null_0, value: "0.97", not_comparable: *pilot}
  - {where: {design: "3-3", n: 38}, measure: effect_5, value: "0.37", not_comparable: *pilot}
  - {where: {design: "3-3", n: 38}, measure: effect_3, value: "0.51", not_comparable: *pilot}
  - {where: {design: "3-3", n: 38}, measure: effect_0, value: "0.74", not_comparable: *pilot}
  - {where: {design: "3-3", n: 39}, measure: cutoff, value: "0.50", not_comparable: *pilot}
  - {where: {design: "3-3", n: 39}, measure: power, value: "0.80", not_comparable: *pilot}
  - {where: {design: "3-3", n: 39}, measure: null_5, value: "0.44", not_comparable: *pilot}
  - {where: {design: "3-3", n: 39}, measure: null_3, value: "0.79", not_comparable: *pilot}
  - {where: {design: "3-3", n: 39}, measure: null_0, value: "0.97", not_comparable: *pilot}
  - {where: {design: "3-3", n: 39}, measure: effect_5, value: "0.38", not_comparable: *pilot}
  - {where: {design: "3-3", n: 39}, measure: effect_3, value: "0.52", not_comparable: *pilot}
  - {where: {design: "3-3", n: 39}, measure: effect_0, value: "0.74", not_comparable: *pilot}
  - {where: {design: "3-3", n: 40}, measure: cutoff, value: "1.13", not_comparable: *pilot}
  - {where: {design: "3-3", n: 40}, measure: power, value: "0.81", not_comparable: *pilot}
  - {where: {design: "3-3", n: 40}, measure: null_5, value: "0.45", not_comparable: *pilot}
  - {where: {design: "3-3", n: 40}, measure: null_3, value: "0.80", not_comparable: *pilot}
  - {where: {design: "3-3", n: 40}, measure: null_0, value: "0.97", not_comparable: *pilot}
  - {where: {design: "3-3", n: 40}, measure: effect_5, value: "0.38", not_comparable: *pilot}
  - {where: {design: "3-3", n: 40}, measure: effect_3, value: "0.53", not_comparable: *pilot}
  - {where: {design: "3-3", n: 40}, measure: effect_0, value: "0.75", not_comparable: *pilot}
  - {where: {design: "3-3", n: 50}, measure: cutoff, value: "1.50", not_comparable: *pilot}
  - {where: {design: "3-3", n: 50}, measure: power, value: "0.92", not_comparable: *pilot}
  - {where: {design: "3-3", n: 50}, measure: null_5, value: "0.54", not_comparable: *pilot}
  - {where: {design: "3-3", n: 50}, measure: null_3, value: "0.86", not_comparable: *pilot}
  - {where: {design: "3-3", n: 50}, measure: null_0, value: "0.99", not_comparable: *pilot}
  - {where: {design: "3-3", n: 50}, measure: effect_5, value: "0.46", not_comparable: *pilot}
  - {where: {design: "3-3", n: 50}, measure: effect_3, value: "0.61", not_comparable: *pilot}
  - {where: {design: "3-3", n: 50}, measure: effect_0, value: "0.80", not_comparable: *pilot}
  - {where: {design: "2-4", n: 20}, measure: cutoff, value: "-0.05", not_comparable: *pilot}
  - {where: {design: "2-4", n: 20}, measure: power, value: "0.61", not_comparable: *pilot}
  - {where: {design: "2-4", n: 20}, measure: null_5, value: "0.21", not_comparable: *pilot}
  - {where: {design: "2-4", n: 20}, measure: null_3, value: "0.65", not_comparable: *pilot}
  - {where: {design: "2-4", n: 20}, measure: null_0, value: "0.93", not_comparable: *pilot}
  - {where: {design: "2-4", n: 20}, measure: effect_5, value: "0.19", not_comparable: *pilot}
  - {where: {design: "2-4", n: 20}, measure: effect_3, value: "0.30", not_comparable: *pilot}
  - {where: {design: "2-4", n: 20}, measure: effect_0, value: "0.61", not_comparable: *pilot}
  - {where: {design: "2-4", n: 30}, measure: cutoff, value: "0.70", not_comparable: *pilot}
  - {where: {design: "2-4", n: 30}, measure: power, value: "0.74", not_comparable: *pilot}
  - {where: {design: "2-4", n: 30}, measure: null_5, value: "0.32", not_comparable: *pilot}
  - {where: {design: "2-4", n: 30}, measure: null_3, value: "0.76", not_comparable: *pilot}
  - {where: {design: "2-4", n: 30}, measure: null_0, value: "0.96", not_comparable: *pilot}
  - {where: {design: "2-4", n: 30}, measure: effect_5, value: "0.27", not_comparable: *pilot}
  - {where: {design: "2-4", n: 30}, measure: effect_3, value: "0.39", not_comparable: *pilot}
  - {where: {design: "2-4", n: 30}, measure: effect_0, value: "0.67", not_comparable: *pilot}
  - {where: {design: "2-4", n: 40}, measure: cutoff, value: "0.70", not_comparable: *pilot}
  - {where: {design: "2-4", n: 40}, measure: power, value: "0.84", not_comparable: *pilot}
  - {where: {design: "2-4", n: 40}, measure: null_5, value: "0.45", not_comparable: *pilot}
  - {where: {design: "2-4", n: 40}, measure: null_3, value: "0.84", not_comparable: *pilot}
  - {where: {design: "2-4", n: 40}, measure: null_0, value: "0.98", not_comparable: *pilot}
  - {where: {design: "2-4", n: 40}, measure: effect_5, value: "0.36", not_comparable: *pilot}
  - {where: {design: "2-4", n: 40}, measure: effect_3, value: "0.49", not_comparable: *pilot}
  - {where: {design: "2-4", n: 40}, measure: effect_0, value: "0.72", not_comparable: *pilot}
  - {where: {design: "2-4", n: 50}, measure: cutoff, value: "2.80", not_comparable: *pilot}
  - {where: {design: "2-4", n: 50}, measure: power, value: "0.90", not_comparable: *pilot}
  - {where: {design: "2-4", n: 50}, measure: null_5, value: "0.59", not_comparable: *pilot}
  - {where: {design: "2-4", n: 50}, measure: null_3, value: "0.89", not_comparable: *pilot}
  - {where: {design: "2-4", n: 50}, measure: null_0, value: "0.99", not_comparable: *pilot}
  - {where: {design: "2-4", n: 50}, measure: effect_5, value: "0.47", not_comparable: *pilot}
  - {where: {design: "2-4", n: 50}, measure: effect_3, value: "0.59", not_comparable: *pilot}
  - {where: {design: "2-4", n: 50}, measure: effect_0, value: "0.77", not_comparable: *pilot}
