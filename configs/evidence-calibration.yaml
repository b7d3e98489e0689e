title: "Calibration of the default evidence on targets whose evidence is known"
study: ../experiments/evidence_calibration.py
seed: 1
replications: 100
quick_replications: 5

# The number in a name is the dimension.
grid:
  target:
    - binomial-1
    - binomials-50
    - skewed-1
    - skewed-100
    - skewed-500
    - rotated-skew-30
    - probit-2
    - regression-11
    - units-5
    - cauchy-2
    - student-8
    - simplex-7
    - covariance-6
    - centred-10
    - non-centred-10
    - centred-32
    - funnel-10
    - banana-2
    - five-modes-2
    - two-modes-10
    - label-switching-5
    - separated-logit-2
    - mostly-impossible-2
    - lasso-5

methods:
  default: {function: default, traced: false}

# A run is usable if it is marked reliable, with a standard error of at most 0.1.
measures:
  usable: {kind: mean, of: usable}
  covered: {kind: mean, of: covered, among: usable}
  far_off: {kind: mean, of: far_off, among: usable}
  median_se: {kind: median, of: se, among: usable}
  bias: {kind: mean, of: error, among: usable}

table: {rows: [target], columns: [measure]}
