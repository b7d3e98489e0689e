title: "EBEB Tables 9.2-9.4: the Bayes factor for two ordered slopes"
study: ../experiments/ordered_slopes.py
seed: 1
replications: 2

# shape is that of the gamma prior on the noise precision, the book's first hyperparameter.
grid:
  part: [uniform, Table 9.2, "Table 9.2, recentred", Table 9.3, Table 9.4]
  shape: [1.0, 10, 100, 1000]
only:
  - {part: [uniform, Table 9.2, "Table 9.2, recentred", Table 9.4]}
  - {part: Table 9.3, shape: 1}

measures:
  restricted: {kind: mean, of: restricted}
  unrestricted: {kind: mean, of: unrestricted}
  common slope: {kind: mean, of: common}
  common se: {kind: mean, of: common_se}
  slope A: {kind: mean, of: a}
  se A: {kind: mean, of: a_se}
  slope B: {kind: mean, of: b}
  se B: {kind: mean, of: b_se}

table:
  - {title: Uniform priors, where: {part: uniform}, rows: [shape], columns: [measure]}
  - {title: "Table 9.2: priors as printed", where: {part: Table 9.2}, rows: [shape], columns: [measure]}
  - title: "Table 9.2 with its priors centred on the estimates"
    where: {part: "Table 9.2, recentred"}
    rows: [shape]
    columns: [measure]
  - {title: "Table 9.3: least squares", where: {part: Table 9.3}, rows: [measure], columns: [part]}
  - {title: "Table 9.4: a separate null prior", where: {part: Table 9.4}, rows: [shape], columns: [measure]}

# Every right value and reference below was computed by SciPy's adaptive quadrature on the rows.
published:
  - where: {part: uniform, shape: 1}
    measure: restricted
    value: "0"
    erratum: {reason: "The text's B21 = 0 is impossible, since both integrals are positive.", value: "1.1931"}

  - where: {part: Table 9.2, shape: 1}
    measure: restricted
    value: "2.26"
    not_comparable: &unknown >-
      The priors behind this table are not known. The text calls their means, 0.114 and 0.116,
      least-squares estimates, which are 0.955 and 0.829. Neither pair gives the printed values.
  - {where: {part: Table 9.2, shape: 10}, measure: restricted, value: "2.20", not_comparable: *unknown}
  - {where: {part: Table 9.2, shape: 100}, measure: restricted, value: "1.87", not_comparable: *unknown}
  - {where: {part: Table 9.2, shape: 1000}, measure: restricted, value: "1.47", not_comparable: *unknown}
  - {where: {part: Table 9.2, shape: 1}, measure: unrestricted, value: "0.51", not_comparable: *unknown}
  - {where: {part: Table 9.2, shape: 10}, measure: unrestricted, value: "0.62", not_comparable: *unknown}
  - {where: {part: Table 9.2, shape: 100}, measure: unrestricted, value: "0.86", not_comparable: *unknown}
  - {where: {part: Table 9.2, shape: 1000}, measure: unrestricted, value: "0.95", not_comparable: *unknown}

  - where: {part: "Table 9.2, recentred", shape: 1}
    measure: restricted
    value: "3.5569"
    note: &scipy Not in the book. The reference is SciPy's adaptive quadrature.
  - {where: {part: "Table 9.2, recentred", shape: 10}, measure: restricted, value: "3.5175", note: *scipy}
  - {where: {part: "Table 9.2, recentred", shape: 100}, measure: restricted, value: "3.4909", note: *scipy}
  - {where: {part: "Table 9.2, recentred", shape: 1000}, measure: restricted, value: "3.4867", note: *scipy}
  - {where: {part: "Table 9.2, recentred", shape: 1}, measure: unrestricted, value: "3.033", note: *scipy}
  - {where: {part: "Table 9.2, recentred", shape: 10}, measure: unrestricted, value: "3.0035", note: *scipy}
  - {where: {part: "Table 9.2, recentred", shape: 100}, measure: unrestricted, value: "2.9838", note: *scipy}
  - {where: {part: "Table 9.2, recentred", shape: 1000}, measure: unrestricted, value: "2.9807", note: *scipy}

  - {where: {part: Table 9.3}, measure: common slope, value: "0.8915"}
  - {where: {part: Table 9.3}, measure: common se, value: "0.0387"}
  - {where: {part: Table 9.3}, measure: slope A, value: "0.9548"}
  - {where: {part: Table 9.3}, measure: se A, value: "0.0517"}
  - {where: {part: Table 9.3}, measure: slope B, value: "0.8292"}
  - {where: {part: Table 9.3}, measure: se B, value: "0.0512"}

  - where: {part: Table 9.4, shape: 1}
    measure: restricted
    value: "2.86"
    erratum:
      reason: &mass >-
        The truncated priors seem not to have been renormalised. Their masses are 0.7669 under the
        order and 0.9975 under equality, and leaving those out gives 2.78 to 2.84.
      value: "3.692"
  - {where: {part: Table 9.4, shape: 10}, measure: restricted, value: "2.97", erratum: {reason: *mass, value: "3.651"}}
  - {where: {part: Table 9.4, shape: 100}, measure: restricted, value: "2.97", erratum: {reason: *mass, value: "3.623"}}
  - {where: {part: Table 9.4, shape: 1000}, measure: restricted, value: "2.92", erratum: {reason: *mass, value: "3.618"}}
  - where: {part: Table 9.4, shape: 1}
    measure: unrestricted
    value: "3.24"
    se: 0.076
    note: The book's error is taken as that of the odds from 10,000 independent draws.
