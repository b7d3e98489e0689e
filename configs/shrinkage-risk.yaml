title: "Frontiers 3.1: the risk of shrinkage rules, against signal = |θ|² / p"
study: ../experiments/shrinkage_risk.py
seed: 1
replications: 2
grid:
  p: [3, 5, 10, 50, 1000]
  signal: [0.0, 0.125, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.5, 8.0]

methods:
  james_stein: {function: exact, options: {rule: james_stein}}
  positive_part: {function: exact, options: {rule: positive_part}}
  harmonic: {function: exact, options: {rule: harmonic}}
  strawderman: {function: exact, options: {rule: strawderman}}

measures:
  relative_risk: {kind: mean, of: relative_risk}
  risk: {kind: mean, of: risk}

table:
  - {title: Risk, where: {measure: risk}, rows: [p, signal], columns: [method]}
  - title: Risk over that of the observation itself
    where: {measure: relative_risk}
    rows: [p, signal]
    columns: [method]

# The section prints only the risk of 2 at the origin. The rest are its formula
# p - (p - 2)^2 E[1 / |X|^2], summed as a Poisson series.
published:
  - {where: {p: 3, signal: 0.0, method: james_stein}, measure: risk, value: "2.000000"}
  - {where: {p: 10, signal: 0.0, method: james_stein}, measure: risk, value: "2.000000"}
  - {where: {p: 1000, signal: 0.0, method: james_stein}, measure: risk, value: "2.000000"}
  - {where: {p: 10, signal: 1.0, method: james_stein}, measure: risk, value: "6.209130"}
  - {where: {p: 5, signal: 5.0, method: james_stein}, measure: risk, value: "4.655066"}
  - {where: {p: 50, signal: 2.0, method: james_stein}, measure: risk, value: "34.288288"}
