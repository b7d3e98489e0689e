title: "Frontiers 3.3: error and coverage of three estimates of gene-environment interaction"
study: ../experiments/interaction_coverage.py
seed: 1
replications: 2000
quick_replications: 100
grid: {n: [500], dependence: [0.0, 0.2, 0.4, 0.6, 1.0, 2.0]}

measures:
  cover_case_control:
    {kind: coverage, lower: case_control_lower, upper: case_control_upper, truth: truth.interaction}
  cover_case_only:
    {kind: coverage, lower: case_only_lower, upper: case_only_upper, truth: truth.interaction}
  cover_compromise:
    {kind: coverage, lower: compromise_lower, upper: compromise_upper, truth: truth.interaction}
  mse_case_control: {kind: mse, of: case_control_estimate, truth: truth.interaction}
  mse_case_only: {kind: mse, of: case_only_estimate, truth: truth.interaction}
  mse_compromise: {kind: mse, of: compromise_estimate, truth: truth.interaction}

table: {rows: [measure], columns: [dependence]}
