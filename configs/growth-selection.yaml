title: "Frontiers Table 14.4: inclusion probabilities in the growth data"
study: ../experiments/growth_selection.py
seed: 1
replications: 8
quick_replications: 3
inputs:
  growth:
    file: growth_sdm.csv
    source: >-
      SDM in the R package BayesVarSel, with the response named y.
      Save it with write.csv(..., row.names = FALSE).

methods:
  converged: {function: converged}
  ssvs: {function: sample, options: {sampler: gibbs}}
  amcmc: {function: sample, options: {sampler: nott-kohn}}
  fincs: {function: search, options: {searcher: fincs, steps: 335000}}

table: {rows: [measure], columns: [method]}

# The 46 rows that are legible in our copy, with the first of the three AMCMC runs. Each erratum
# gives the mean of eight runs of a million steps by the R package BMS.
published:
  - {where: &ssvs {method: ssvs}, measure: IPRICE1, value: "0.98", replications: 1}
  - {where: *ssvs, measure: GDPCH60L, value: "0.97", replications: 1}
  - {where: *ssvs, measure: P60, value: "0.94", replications: 1}
  - {where: *ssvs, measure: CONFUC, value: "0.73", replications: 1}
  - {where: *ssvs, measure: MINING, value: "0.72", replications: 1}
  - {where: *ssvs, measure: GGCFD3, value: "0.64", replications: 1}
  - {where: *ssvs, measure: SAFRICA, value: "0.55", replications: 1}
  - {where: *ssvs, measure: BUDDHA, value: "0.52", replications: 1}
  - {where: *ssvs, measure: EAST, value: "0.50", replications: 1}
  - {where: *ssvs, measure: OTHFRAC, value: "0.48", replications: 1}
  - {where: *ssvs, measure: LIFE060, value: "0.47", replications: 1}
  - {where: *ssvs, measure: MUSLIM00, value: "0.43", replications: 1}
  - {where: *ssvs, measure: TROPICAR, value: "0.41", replications: 1}
  - {where: *ssvs, measure: LAAM, value: "0.41", replications: 1}
  - {where: *ssvs, measure: DENS65C, value: "0.39", replications: 1}
  - {where: *ssvs, measure: DENS60, value: "0.37", replications: 1}
  - {where: *ssvs, measure: RERD, value: "0.34", replications: 1}
  - {where: *ssvs, measure: GOVNOM1, value: "0.33", replications: 1}
  - {where: *ssvs, measure: GVR61, value: "0.31", replications: 1}
  - {where: *ssvs, measure: GOVSH61, value: "0.30", replications: 1}
  - {where: *ssvs, measure: REVCOUP, value: "0.28", replications: 1}
  - {where: *ssvs, measure: CATH00, value: "0.27", replications: 1}
  - {where: *ssvs, measure: OPENDEC1, value: "0.27", replications: 1}
  - {where: *ssvs, measure: FERTLDC1, value: "0.25", replications: 1}
  - {where: *ssvs, measure: LHCPC, value: "0.24", replications: 1}
  - {where: *ssvs, measure: HINDU00, value: "0.24", replications: 1}
  - {where: *ssvs, measure: EUROPE, value: "0.22", replications: 1}
  - {where: *ssvs, measure: AVELF, value: "0.21", replications: 1}
  - {where: *ssvs, measure: SCOUT, value: "0.20", replications: 1}
  - {where: *ssvs, measure: PROT00, value: "0.20", replications: 1}
  - {where: *ssvs, measure: TROPPOP, value: "0.20", replications: 1}
  - {where: *ssvs, measure: PRIGHTS, value: "0.20", replications: 1}
  - {where: *ssvs, measure: CIV72, value: "0.20", replications: 1}
  - {where: *ssvs, measure: YRSOPEN, value: "0.20", replications: 1}
  - {where: *ssvs, measure: PRIEXP70, value: "0.20", replications: 1}
  - {where: *ssvs, measure: POP6560, value: "0.19", replications: 1}
  - {where: *ssvs, measure: COLONY, value: "0.17", replications: 1}
  - {where: *ssvs, measure: AIRDIST, value: "0.17", replications: 1}
  - {where: *ssvs, measure: H60, value: "0.17", replications: 1}
  - {where: *ssvs, measure: GEEREC1, value: "0.17", replications: 1}
  - {where: *ssvs, measure: SOCIALIST, value: "0.17", replications: 1}
  - {where: *ssvs, measure: MALFAL66, value: "0.17", replications: 1}
  - {where: *ssvs, measure: ECORG, value: "0.16", replications: 1}
  - {where: *ssvs, measure: POP60, value: "0.16", replications: 1}
  - {where: *ssvs, measure: ABSLATIT, value: "0.16", replications: 1}
  - {where: *ssvs, measure: LT100CR, value: "0.16", replications: 1}
  - {where: &fincs {method: fincs}, measure: IPRICE1, value: "1.00", replications: 1}
  - {where: *fincs, measure: GDPCH60L, value: "1.00", replications: 1}
  - where: *fincs
    measure: P60
    value: "0.99"
    replications: 1
    note: &kept >-
      A search shares the probability among the models that it keeps, which pushes each value
      towards 0 or 1. How far depends on their number, which the book does not give.
  - {where: *fincs, measure: CONFUC, value: "1.00", replications: 1}
  - {where: *fincs, measure: MINING, value: "1.00", replications: 1}
  - {where: *fincs, measure: GGCFD3, value: "0.99", replications: 1}
  - {where: *fincs, measure: SAFRICA, value: "1.00", replications: 1}
  - {where: *fincs, measure: BUDDHA, value: "0.93", replications: 1, note: *kept}
  - {where: *fincs, measure: EAST, value: "0.02", replications: 1}
  - {where: *fincs, measure: OTHFRAC, value: "0.85", replications: 1}
  - {where: *fincs, measure: LIFE060, value: "0.51", replications: 1}
  - {where: *fincs, measure: MUSLIM00, value: "0.12", replications: 1}
  - {where: *fincs, measure: TROPICAR, value: "0.13", replications: 1}
  - {where: *fincs, measure: LAAM, value: "1.00", replications: 1}
  - {where: *fincs, measure: DENS65C, value: "0.09", replications: 1}
  - {where: *fincs, measure: DENS60, value: "0.05", replications: 1}
  - {where: *fincs, measure: RERD, value: "0.07", replications: 1}
  - {where: *fincs, measure: GOVNOM1, value: "0.10", replications: 1}
  - {where: *fincs, measure: GVR61, value: "0.30", replications: 1}
  - {where: *fincs, measure: GOVSH61, value: "0.54", replications: 1}
  - {where: *fincs, measure: REVCOUP, value: "0.40", replications: 1}
  - {where: *fincs, measure: CATH00, value: "0.07", replications: 1}
  - {where: *fincs, measure: OPENDEC1, value: "0.10", replications: 1}
  - {where: *fincs, measure: FERTLDC1, value: "0.14", replications: 1}
  - {where: *fincs, measure: LHCPC, value: "0.04", replications: 1}
  - {where: *fincs, measure: HINDU00, value: "0.04", replications: 1}
  - {where: *fincs, measure: EUROPE, value: "0.03", replications: 1}
  - {where: *fincs, measure: AVELF, value: "0.02", replications: 1}
  - {where: *fincs, measure: SCOUT, value: "0.17", replications: 1}
  - {where: *fincs, measure: PROT00, value: "0.02", replications: 1}
  - {where: *fincs, measure: TROPPOP, value: "0.06", replications: 1}
  - {where: *fincs, measure: PRIGHTS, value: "0.02", replications: 1, note: *kept}
  - {where: *fincs, measure: CIV72, value: "0.04", replications: 1}
  - {where: *fincs, measure: YRSOPEN, value: "0.02", replications: 1}
  - {where: *fincs, measure: PRIEXP70, value: "0.05", replications: 1}
  - {where: *fincs, measure: POP6560, value: "0.03", replications: 1}
  - {where: *fincs, measure: COLONY, value: "0.02", replications: 1}
  - {where: *fincs, measure: AIRDIST, value: "0.02", replications: 1}
  - {where: *fincs, measure: H60, value: "0.02", replications: 1}
  - {where: *fincs, measure: GEEREC1, value: "0.05", replications: 1}
  - {where: *fincs, measure: SOCIALIST, value: "0.06", replications: 1}
  - {where: *fincs, measure: MALFAL66, value: "0.05", replications: 1}
  - {where: *fincs, measure: ECORG, value: "0.04", replications: 1}
  - {where: *fincs, measure: POP60, value: "0.03", replications: 1}
  - {where: *fincs, measure: ABSLATIT, value: "0.02", replications: 1}
  - {where: *fincs, measure: LT100CR, value: "0.03", replications: 1}
  - where: &amcmc {method: amcmc}
    measure: IPRICE1
    value: "1.00"
    erratum:
      reason: &shared >-
        The column is not the posterior that this sampler converges to. It is close to the shares
        among the best models alone.
      value: "0.984"
      se: 0.0005
  - {where: *amcmc, measure: GDPCH60L, value: "1.00", erratum: {reason: *shared, value: "0.973", se: 0.0007}}
  - {where: *amcmc, measure: P60, value: "1.00", erratum: {reason: *shared, value: "0.949", se: 0.0009}}
  - {where: *amcmc, measure: CONFUC, value: "1.00", erratum: {reason: *shared, value: "0.779", se: 0.0029}}
  - {where: *amcmc, measure: MINING, value: "0.99", erratum: {reason: *shared, value: "0.768", se: 0.0022}}
  - {where: *amcmc, measure: GGCFD3, value: "0.98", erratum: {reason: *shared, value: "0.707", se: 0.0027}}
  - {where: *amcmc, measure: SAFRICA, value: "0.96", erratum: {reason: *shared, value: "0.581", se: 0.0044}}
  - {where: *amcmc, measure: BUDDHA, value: "0.94", erratum: {reason: *shared, value: "0.570", se: 0.0030}}
  - {where: *amcmc, measure: EAST, value: "0.04", erratum: {reason: *shared, value: "0.477", se: 0.0034}}
  - {where: *amcmc, measure: OTHFRAC, value: "0.83", erratum: {reason: *shared, value: "0.516", se: 0.0028}}
  - {where: *amcmc, measure: LIFE060, value: "0.59", erratum: {reason: *shared, value: "0.485", se: 0.0027}}
  - {where: *amcmc, measure: MUSLIM00, value: "0.16", erratum: {reason: *shared, value: "0.456", se: 0.0034}}
  - {where: *amcmc, measure: TROPICAR, value: "0.13", erratum: {reason: *shared, value: "0.398", se: 0.0024}}
  - {where: *amcmc, measure: LAAM, value: "0.96", erratum: {reason: *shared, value: "0.424", se: 0.0034}}
  - {where: *amcmc, measure: DENS65C, value: "0.11", erratum: {reason: *shared, value: "0.367", se: 0.0025}}
  - {where: *amcmc, measure: DENS60, value: "0.03", erratum: {reason: *shared, value: "0.360", se: 0.0023}}
  - {where: *amcmc, measure: RERD, value: "0.07", erratum: {reason: *shared, value: "0.348", se: 0.0014}}
  - {where: *amcmc, measure: GOVNOM1, value: "0.09", erratum: {reason: *shared, value: "0.353", se: 0.0024}}
  - {where: *amcmc, measure: GVR61, value: "0.24", erratum: {reason: *shared, value: "0.317", se: 0.0018}}
  - {where: *amcmc, measure: GOVSH61, value: "0.54", erratum: {reason: *shared, value: "0.319", se: 0.0012}}
  - {where: *amcmc, measure: REVCOUP, value: "0.26", erratum: {reason: *shared, value: "0.317", se: 0.0020}}
  - {where: *amcmc, measure: CATH00, value: "0.04", erratum: {reason: *shared, value: "0.282", se: 0.0025}}
  - {where: *amcmc, measure: OPENDEC1, value: "0.07", erratum: {reason: *shared, value: "0.289", se: 0.0016}}
  - {where: *amcmc, measure: FERTLDC1, value: "0.09", erratum: {reason: *shared, value: "0.264", se: 0.0016}}
  - {where: *amcmc, measure: LHCPC, value: "0.02", erratum: {reason: *shared, value: "0.252", se: 0.0019}}
  - {where: *amcmc, measure: HINDU00, value: "0.05", erratum: {reason: *shared, value: "0.246", se: 0.0028}}
  - {where: *amcmc, measure: EUROPE, value: "0.04", erratum: {reason: *shared, value: "0.236", se: 0.0012}}
  - {where: *amcmc, measure: AVELF, value: "0.01", erratum: {reason: *shared, value: "0.206", se: 0.0009}}
  - {where: *amcmc, measure: SCOUT, value: "0.08", erratum: {reason: *shared, value: "0.218", se: 0.0019}}
  - {where: *amcmc, measure: PROT00, value: "0.01", erratum: {reason: *shared, value: "0.206", se: 0.0023}}
  - {where: *amcmc, measure: TROPPOP, value: "0.05", erratum: {reason: *shared, value: "0.193", se: 0.0019}}
  - {where: *amcmc, measure: PRIGHTS, value: "0.01", erratum: {reason: *shared, value: "0.193", se: 0.0018}}
  - {where: *amcmc, measure: CIV72, value: "0.02", erratum: {reason: *shared, value: "0.203", se: 0.0012}}
  - {where: *amcmc, measure: YRSOPEN, value: "0.01", erratum: {reason: *shared, value: "0.195", se: 0.0014}}
  - {where: *amcmc, measure: PRIEXP70, value: "0.03", erratum: {reason: *shared, value: "0.198", se: 0.0012}}
  - {where: *amcmc, measure: POP6560, value: "0.03", erratum: {reason: *shared, value: "0.217", se: 0.0021}}
  - {where: *amcmc, measure: COLONY, value: "0.01", erratum: {reason: *shared, value: "0.171", se: 0.0018}}
  - {where: *amcmc, measure: AIRDIST, value: "0.01", erratum: {reason: *shared, value: "0.168", se: 0.0014}}
  - {where: *amcmc, measure: H60, value: "0.01", erratum: {reason: *shared, value: "0.174", se: 0.0013}}
  - {where: *amcmc, measure: GEEREC1, value: "0.02", erratum: {reason: *shared, value: "0.183", se: 0.0013}}
  - {where: *amcmc, measure: SOCIALIST, value: "0.02", erratum: {reason: *shared, value: "0.173", se: 0.0013}}
  - {where: *amcmc, measure: MALFAL66, value: "0.03", erratum: {reason: *shared, value: "0.162", se: 0.0016}}
  - {where: *amcmc, measure: ECORG, value: "0.02", erratum: {reason: *shared, value: "0.174", se: 0.0010}}
  - {where: *amcmc, measure: POP60, value: "0.01", erratum: {reason: *shared, value: "0.158", se: 0.0019}}
  - {where: *amcmc, measure: ABSLATIT, value: "0.01", erratum: {reason: *shared, value: "0.152", se: 0.0016}}
  - {where: *amcmc, measure: LT100CR, value: "0.01", erratum: {reason: *shared, value: "0.164", se: 0.0017}}
