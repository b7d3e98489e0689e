title: "Frontiers 2.1: the intrinsic statistic for counts of AA, Aa and aa"
study: ../experiments/count_tables.py
replications: 2
grid:
  genotypes: [2-13-15, 12-6-12, 0-10-90]
  prior: [reference, reference-beta, dirichlet]
methods: {exact: {function: equilibrium, traced: false}}
table: {rows: [genotypes], columns: [measure, prior]}

published:
  - {where: {genotypes: "2-13-15", prior: reference}, measure: d, value: "0.321", erratum: {reason: &d "No prior in the text gives it. The three printed values are near the Dirichlet ones, with the first and last exchanged.", value: "0.566"}}
  - {where: {genotypes: "2-13-15", prior: reference-beta}, measure: d, value: "0.321", erratum: {reason: *d, value: "0.563"}}
  - {where: {genotypes: "12-6-12", prior: reference}, measure: d, value: "5.84", erratum: {reason: *d, value: "6.224"}}
  - {where: {genotypes: "12-6-12", prior: reference-beta}, measure: d, value: "5.84", erratum: {reason: *d, value: "6.144"}}
  - {where: {genotypes: "0-10-90", prior: reference}, measure: d, value: "0.51", erratum: {reason: *d, value: "0.439"}}
  - {where: {genotypes: "0-10-90", prior: reference-beta}, measure: d, value: "0.51", erratum: {reason: *d, value: "0.415"}}
