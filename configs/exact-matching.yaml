title: "Frontiers 7.3: coverage of upper 95 % bounds for a multivariate normal"
study: ../experiments/exact_matching.py
seed: 1
replications: 20000
quick_replications: 500
grid: {prior: [right-haar, jeffreys, independence-jeffreys, geisser-cornfield, reference]}
table: {rows: [measure], columns: [prior]}

# The section prints no numbers. The right Haar prior's are its theorems' claims, and the rest were
# computed separately, from (7.3.32) and by simulation.
published:
  - {where: {prior: right-haar}, measure: "d[0]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "d[1]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "d[2]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: determinant, value: "0.950"}
  - {where: {prior: jeffreys}, measure: "d[0]", value: "0.9740"}
  - {where: {prior: jeffreys}, measure: "d[1]", value: "0.9123"}
  - {where: {prior: jeffreys}, measure: "d[2]", value: "0.7866"}
  - {where: {prior: jeffreys}, measure: determinant, value: "0.878"}
  - {where: {prior: independence-jeffreys}, measure: "d[0]", value: "0.9885"}
  - {where: {prior: independence-jeffreys}, measure: "d[1]", value: "0.9500"}
  - {where: {prior: independence-jeffreys}, measure: "d[2]", value: "0.8534"}
  - {where: {prior: independence-jeffreys}, measure: determinant, value: "0.950"}
  - {where: {prior: geisser-cornfield}, measure: "d[0]", value: "0.9500"}
  - {where: {prior: geisser-cornfield}, measure: "d[1]", value: "0.8625"}
  - {where: {prior: geisser-cornfield}, measure: "d[2]", value: "0.7117"}
  - {where: {prior: reference}, measure: "d[0]", value: "0.9500"}
  - {where: {prior: reference}, measure: "d[1]", value: "0.9123"}
  - {where: {prior: reference}, measure: "d[2]", value: "0.8534"}
  - {where: {prior: reference}, measure: determinant, value: "0.873"}
  - {where: {prior: right-haar}, measure: "psi[0]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "psi[1]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "psi[2]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "psi[3]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "psi[4]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "psi[5]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "slope[0]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "slope[1]", value: "0.9500"}
  - {where: {prior: right-haar}, measure: "slope[2]", value: "0.9500"}
