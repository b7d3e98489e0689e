title: "Frontiers Figures 3.1-3.4: predictive densities and their Kullback-Leibler risk"
study: ../experiments/predictive_risk.py
seed: 1
replications: 20
quick_replications: 4

# In Figure 3.1, x = (x1, 0, 0, 0, 0) and y = (c, 0, 0, 0, 0). In the others, theta = (c, ..., c).
cells:
  - {figure: "3.1", x1: 2.0, prior: uniform}
  - {figure: "3.1", x1: 2.0, prior: harmonic}
  - {figure: "3.1", x1: 3.0, prior: uniform}
  - {figure: "3.1", x1: 3.0, prior: harmonic}
  - {figure: "3.1", x1: 4.0, prior: uniform}
  - {figure: "3.1", x1: 4.0, prior: harmonic}
  - {figure: "3.2", x1: 0.0, prior: harmonic}
  - {figure: "3.3", x1: 0.0, prior: strawderman}
  - {figure: "3.4", x1: 0.0, prior: multiple}
grid:
  p: [3, 5, 7, 9]
  c: [-4.0, -3.5, -3.0, -2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0,
      3.5, 4.0, 4.5, 5.0, 5.5, 6.0, 6.5, 7.0]
only:
  - figure: "3.1"
    p: 5
    c: [-2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0, 5.5, 6.0, 6.5,
        7.0]
  - figure: ["3.2", "3.3"]
    c: [0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0]
  - figure: "3.4"
    c: [-4.0, -3.5, -3.0, -2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0]

measures:
  figure_3_1: {kind: mean, of: density}
  figure_3_2: {kind: mean, of: gain_harmonic}
  figure_3_3: {kind: mean, of: gain_strawderman}
  figure_3_4: {kind: mean, of: gain_multiple}

table:
  - title: "Figure 3.1: the predictive density at y = (c, 0, 0, 0, 0)"
    where: {figure: "3.1", measure: figure_3_1}
    rows: [c]
    columns: [x1, prior]
  - title: "Figure 3.2: risk saved by the harmonic prior"
    where: {figure: "3.2", measure: figure_3_2}
    rows: [c]
    columns: [p]
  - title: "Figure 3.3: risk saved by Strawderman's prior"
    where: {figure: "3.3", measure: figure_3_3}
    rows: [c]
    columns: [p]
  - title: "Figure 3.4: risk saved by shrinking toward both 2 and -2"
    where: {figure: "3.4", measure: figure_3_4}
    rows: [c]
    columns: [p]

# The figures print no numbers. These come from an independent quadrature of (3.2.8).
published:
  - {where: {figure: "3.2", p: 3, c: 0.0}, measure: figure_3_2, value: "0.89588"}
  - {where: {figure: "3.2", p: 3, c: 1.0}, measure: figure_3_2, value: "0.26168"}
  - {where: {figure: "3.2", p: 3, c: 2.0}, measure: figure_3_2, value: "0.04356"}
  - {where: {figure: "3.2", p: 3, c: 4.0}, measure: figure_3_2, value: "0.00879"}
  - {where: {figure: "3.2", p: 5, c: 0.0}, measure: figure_3_2, value: "2.68764"}
  - {where: {figure: "3.2", p: 5, c: 1.0}, measure: figure_3_2, value: "0.76443"}
  - {where: {figure: "3.2", p: 5, c: 2.0}, measure: figure_3_2, value: "0.18487"}
  - {where: {figure: "3.2", p: 5, c: 4.0}, measure: figure_3_2, value: "0.04653"}
  - {where: {figure: "3.2", p: 9, c: 0.0}, measure: figure_3_2, value: "6.27116"}
  - {where: {figure: "3.2", p: 9, c: 1.0}, measure: figure_3_2, value: "1.77989"}
  - {where: {figure: "3.2", p: 9, c: 2.0}, measure: figure_3_2, value: "0.52408"}
  - {where: {figure: "3.2", p: 9, c: 4.0}, measure: figure_3_2, value: "0.13895"}
  - {where: {figure: "3.3", p: 3, c: 0.0}, measure: figure_3_3, value: "1.81988"}
  - {where: {figure: "3.3", p: 3, c: 1.0}, measure: figure_3_3, value: "0.45871"}
  - {where: {figure: "3.3", p: 3, c: 2.0}, measure: figure_3_3, value: "-0.10855"}
  - {where: {figure: "3.3", p: 3, c: 4.0}, measure: figure_3_3, value: "-0.06206"}
  - {where: {figure: "3.3", p: 5, c: 0.0}, measure: figure_3_3, value: "3.41897"}
  - {where: {figure: "3.3", p: 5, c: 1.0}, measure: figure_3_3, value: "0.87655"}
  - {where: {figure: "3.3", p: 5, c: 2.0}, measure: figure_3_3, value: "0.07333"}
  - {where: {figure: "3.3", p: 5, c: 4.0}, measure: figure_3_3, value: "0.00441"}
  - {where: {figure: "3.3", p: 9, c: 0.0}, measure: figure_3_3, value: "6.81764"}
  - {where: {figure: "3.3", p: 9, c: 1.0}, measure: figure_3_3, value: "1.81945"}
  - {where: {figure: "3.3", p: 9, c: 2.0}, measure: figure_3_3, value: "0.45640"}
  - {where: {figure: "3.3", p: 9, c: 4.0}, measure: figure_3_3, value: "0.11569"}
