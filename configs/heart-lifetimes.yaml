title: "EBEB Table 21.2: five lifetime models for the Stanford heart data"
study: ../experiments/heart_lifetimes.py
seed: 1
replications: 8
quick_replications: 2
grid: {patients: [deaths, all], model: [EPL, EP, Exp, WG, EW]}
methods: {fit: {function: analyse, traced: false}}
table: {rows: [patients, measure], columns: [model]}

# A Bayes factor of 0.0000 is printed as under 0.0001.
published:
  - where: {model: EPL, patients: deaths}
    measure: phi
    value: "0.9772"
    replications: 1
    note: &floor >-
      The printed interval of theta starts at 0.23, but the posterior goes on down to zero, which
      the book's random walk in log theta seems not to have reached.
  - {where: {model: EPL, patients: deaths}, measure: rate, value: "0.0012", replications: 1}
  - {where: {model: EPL, patients: deaths}, measure: causes, value: "1.0775", replications: 1, note: *floor}
  - {where: {model: EPL, patients: deaths}, measure: sd_phi, value: "0.0152", replications: 1}
  - {where: {model: EPL, patients: deaths}, measure: sd_rate, value: "0.0002", replications: 1}
  - {where: {model: EPL, patients: deaths}, measure: sd_causes, value: "0.7255", replications: 1}
  - {where: {model: EPL, patients: deaths}, measure: eaic, value: "1561.8", replications: 1}
  - {where: {model: EPL, patients: deaths}, measure: ebic, value: "1570.0", replications: 1}
  - {where: {model: EPL, patients: deaths}, measure: dic, value: "1557.3", replications: 1}
  - {where: {model: EP, patients: deaths}, measure: rate, value: "0.0023", replications: 1}
  - {where: {model: EP, patients: deaths}, measure: causes, value: "0.0800", replications: 1}
  - {where: {model: EP, patients: deaths}, measure: sd_rate, value: "0.0002", replications: 1}
  - {where: {model: EP, patients: deaths}, measure: sd_causes, value: "0.0766", replications: 1}
  - {where: {model: EP, patients: deaths}, measure: eaic, value: "1608.9", replications: 1}
  - {where: {model: EP, patients: deaths}, measure: ebic, value: "1614.4", replications: 1}
  - {where: {model: EP, patients: deaths}, measure: dic, value: "1606.0", replications: 1}
  - {where: {model: EP, patients: deaths}, measure: bayes_factor, value: "0.0000", replications: 1}
  - {where: {model: Exp, patients: deaths}, measure: rate, value: "0.0023", replications: 1}
  - {where: {model: Exp, patients: deaths}, measure: eaic, value: "1605.0", replications: 1}
  - {where: {model: Exp, patients: deaths}, measure: ebic, value: "1607.7", replications: 1}
  - {where: {model: Exp, patients: deaths}, measure: dic, value: "1604.0", replications: 1}
  - {where: {model: Exp, patients: deaths}, measure: bayes_factor, value: "0.0000", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: shape, value: "0.7616", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: rate, value: "0.0019", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: p, value: "0.4729", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: sd_shape, value: "0.0904", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: sd_rate, value: "0.0008", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: sd_p, value: "0.2439", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: eaic, value: "1565.9", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: ebic, value: "1574.1", replications: 1}
  - {where: {model: WG, patients: deaths}, measure: dic, value: "1562.2", replications: 1}
  - where: {model: WG, patients: deaths}
    measure: bayes_factor
    value: "0.3709"
    replications: 1
    note: &priors >-
      The book states neither the rivals' priors nor how it found the evidence. These priors match
      its posteriors, and under them the exponentiated Weibull beats EPL.
  - {where: {model: EW, patients: deaths}, measure: shape, value: "0.2862", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: scale, value: "10.9110", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: power, value: "6.0961", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: sd_shape, value: "0.0308", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: sd_scale, value: "6.2684", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: sd_power, value: "1.9116", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: eaic, value: "1568.0", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: ebic, value: "1576.2", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: dic, value: "1562.4", replications: 1}
  - {where: {model: EW, patients: deaths}, measure: bayes_factor, value: "0.0628", replications: 1, note: *priors}
