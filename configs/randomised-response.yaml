title: "Frontiers Tables 2.1 and 2.2: exact coverage of the upper 95 % bound"
study: ../experiments/count_tables.py
replications: 2
grid:
  prior: [latent, jeffreys]
  n: [10, 30, 100]
  theta: [0.1, 0.5, 0.9]
  p: [0.1, 0.25, 0.5, 0.75, 0.9]
methods: {exact: {function: survey, traced: false}}
table: {rows: [prior, p], columns: [measure, n, theta]}

# Each se is that of the book's 10,000 samples.
published:
  - {where: {prior: latent, n: 10, theta: 0.1, p: 0.1}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 10, theta: 0.5, p: 0.1}, measure: coverage, value: "1.00", erratum: {reason: &ten "Both tables print the same block for n = 10, and its last column is the latent prior's for theta = 0.5.", value: "0.972"}}
  - {where: {prior: latent, n: 10, theta: 0.9, p: 0.1}, measure: coverage, value: "0.97", erratum: {reason: *ten, value: "0.945"}}
  - {where: {prior: latent, n: 30, theta: 0.1, p: 0.1}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 30, theta: 0.5, p: 0.1}, measure: coverage, value: "0.97", se: 0.0017}
  - {where: {prior: latent, n: 30, theta: 0.9, p: 0.1}, measure: coverage, value: "0.98", se: 0.0014}
  - {where: {prior: latent, n: 100, theta: 0.1, p: 0.1}, measure: coverage, value: "0.94", se: 0.0024}
  - {where: {prior: latent, n: 100, theta: 0.5, p: 0.1}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: latent, n: 100, theta: 0.9, p: 0.1}, measure: coverage, value: "0.97", se: 0.0017}
  - {where: {prior: latent, n: 10, theta: 0.1, p: 0.25}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 10, theta: 0.5, p: 0.25}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.936"}}
  - {where: {prior: latent, n: 10, theta: 0.9, p: 0.25}, measure: coverage, value: "0.94", erratum: {reason: *ten, value: "0.981"}}
  - {where: {prior: latent, n: 30, theta: 0.1, p: 0.25}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 30, theta: 0.5, p: 0.25}, measure: coverage, value: "0.92", se: 0.0027}
  - {where: {prior: latent, n: 30, theta: 0.9, p: 0.25}, measure: coverage, value: "0.98", se: 0.0014}
  - {where: {prior: latent, n: 100, theta: 0.1, p: 0.25}, measure: coverage, value: "0.97", se: 0.0017}
  - {where: {prior: latent, n: 100, theta: 0.5, p: 0.25}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: latent, n: 100, theta: 0.9, p: 0.25}, measure: coverage, value: "0.98", se: 0.0014}
  - {where: {prior: latent, n: 10, theta: 0.1, p: 0.5}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 10, theta: 0.5, p: 0.5}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.945"}}
  - {where: {prior: latent, n: 10, theta: 0.9, p: 0.5}, measure: coverage, value: "0.94", erratum: {reason: *ten, value: "0.953"}}
  - {where: {prior: latent, n: 30, theta: 0.1, p: 0.5}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 30, theta: 0.5, p: 0.5}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: latent, n: 30, theta: 0.9, p: 0.5}, measure: coverage, value: "0.96", se: 0.0020}
  - {where: {prior: latent, n: 100, theta: 0.1, p: 0.5}, measure: coverage, value: "0.98", se: 0.0014}
  - {where: {prior: latent, n: 100, theta: 0.5, p: 0.5}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: latent, n: 100, theta: 0.9, p: 0.5}, measure: coverage, value: "0.97", se: 0.0017}
  - {where: {prior: latent, n: 10, theta: 0.1, p: 0.75}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 10, theta: 0.5, p: 0.75}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.962"}}
  - {where: {prior: latent, n: 10, theta: 0.9, p: 0.75}, measure: coverage, value: "0.96", erratum: {reason: *ten, value: "0.981"}}
  - {where: {prior: latent, n: 30, theta: 0.1, p: 0.75}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 30, theta: 0.5, p: 0.75}, measure: coverage, value: "0.94", se: 0.0024}
  - {where: {prior: latent, n: 30, theta: 0.9, p: 0.75}, measure: coverage, value: "0.97", se: 0.0017}
  - {where: {prior: latent, n: 100, theta: 0.1, p: 0.75}, measure: coverage, value: "0.98", se: 0.0014}
  - {where: {prior: latent, n: 100, theta: 0.5, p: 0.75}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: latent, n: 100, theta: 0.9, p: 0.75}, measure: coverage, value: "0.96", se: 0.0020}
  - {where: {prior: latent, n: 10, theta: 0.1, p: 0.9}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 10, theta: 0.5, p: 0.9}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.953"}}
  - {where: {prior: latent, n: 10, theta: 0.9, p: 0.9}, measure: coverage, value: "0.95", erratum: {reason: *ten, value: "0.930"}}
  - {where: {prior: latent, n: 30, theta: 0.1, p: 0.9}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: latent, n: 30, theta: 0.5, p: 0.9}, measure: coverage, value: "0.92", se: 0.0027}
  - {where: {prior: latent, n: 30, theta: 0.9, p: 0.9}, measure: coverage, value: "0.97", se: 0.0017}
  - {where: {prior: latent, n: 100, theta: 0.1, p: 0.9}, measure: coverage, value: "0.98", se: 0.0014}
  - {where: {prior: latent, n: 100, theta: 0.5, p: 0.9}, measure: coverage, value: "0.94", se: 0.0024}
  - {where: {prior: latent, n: 100, theta: 0.9, p: 0.9}, measure: coverage, value: "0.96", se: 0.0020}
  - {where: {prior: jeffreys, n: 10, theta: 0.1, p: 0.1}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 10, theta: 0.5, p: 0.1}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.972"}}
  - {where: {prior: jeffreys, n: 10, theta: 0.9, p: 0.1}, measure: coverage, value: "0.97", erratum: {reason: *ten, value: "0.828"}}
  - {where: {prior: jeffreys, n: 30, theta: 0.1, p: 0.1}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 30, theta: 0.5, p: 0.1}, measure: coverage, value: "0.93", se: 0.0026}
  - {where: {prior: jeffreys, n: 30, theta: 0.9, p: 0.1}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 100, theta: 0.1, p: 0.1}, measure: coverage, value: "0.98", se: 0.0014}
  - {where: {prior: jeffreys, n: 100, theta: 0.5, p: 0.1}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 100, theta: 0.9, p: 0.1}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 10, theta: 0.1, p: 0.25}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 10, theta: 0.5, p: 0.25}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.991"}}
  - {where: {prior: jeffreys, n: 10, theta: 0.9, p: 0.25}, measure: coverage, value: "1.94", erratum: {reason: *ten, value: "0.924"}}
  - {where: {prior: jeffreys, n: 30, theta: 0.1, p: 0.25}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 30, theta: 0.5, p: 0.25}, measure: coverage, value: "0.97", se: 0.0017}
  - {where: {prior: jeffreys, n: 30, theta: 0.9, p: 0.25}, measure: coverage, value: "0.92", se: 0.0027}
  - {where: {prior: jeffreys, n: 100, theta: 0.1, p: 0.25}, measure: coverage, value: "0.99", se: 0.0010}
  - {where: {prior: jeffreys, n: 100, theta: 0.5, p: 0.25}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 100, theta: 0.9, p: 0.25}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 10, theta: 0.1, p: 0.5}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 10, theta: 0.5, p: 0.5}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.989"}}
  - {where: {prior: jeffreys, n: 10, theta: 0.9, p: 0.5}, measure: coverage, value: "0.94", erratum: {reason: *ten, value: "0.953"}}
  - {where: {prior: jeffreys, n: 30, theta: 0.1, p: 0.5}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 30, theta: 0.5, p: 0.5}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 30, theta: 0.9, p: 0.5}, measure: coverage, value: "0.92", se: 0.0027}
  - {where: {prior: jeffreys, n: 100, theta: 0.1, p: 0.5}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 100, theta: 0.5, p: 0.5}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 100, theta: 0.9, p: 0.5}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 10, theta: 0.1, p: 0.75}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 10, theta: 0.5, p: 0.75}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.992"}}
  - {where: {prior: jeffreys, n: 10, theta: 0.9, p: 0.75}, measure: coverage, value: "0.96", erratum: {reason: *ten, value: "0.919"}}
  - {where: {prior: jeffreys, n: 30, theta: 0.1, p: 0.75}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 30, theta: 0.5, p: 0.75}, measure: coverage, value: "0.94", se: 0.0024}
  - {where: {prior: jeffreys, n: 30, theta: 0.9, p: 0.75}, measure: coverage, value: "0.94", se: 0.0024}
  - {where: {prior: jeffreys, n: 100, theta: 0.1, p: 0.75}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 100, theta: 0.5, p: 0.75}, measure: coverage, value: "0.95", se: 0.0022}
  - {where: {prior: jeffreys, n: 100, theta: 0.9, p: 0.75}, measure: coverage, value: "0.94", se: 0.0024}
  - {where: {prior: jeffreys, n: 10, theta: 0.1, p: 0.9}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 10, theta: 0.5, p: 0.9}, measure: coverage, value: "1.00", erratum: {reason: *ten, value: "0.989"}}
  - {where: {prior: jeffreys, n: 10, theta: 0.9, p: 0.9}, measure: coverage, value: "0.95", erratum: {reason: *ten, value: "0.930"}}
  - {where: {prior: jeffreys, n: 30, theta: 0.1, p: 0.9}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 30, theta: 0.5, p: 0.9}, measure: coverage, value: "0.96", se: 0.0020}
  - {where: {prior: jeffreys, n: 30, theta: 0.9, p: 0.9}, measure: coverage, value: "0.93", se: 0.0026}
  - {where: {prior: jeffreys, n: 100, theta: 0.1, p: 0.9}, measure: coverage, value: "1.00", se: 0.0000}
  - {where: {prior: jeffreys, n: 100, theta: 0.5, p: 0.9}, measure: coverage, value: "0.94", se: 0.0024}
  - {where: {prior: jeffreys, n: 100, theta: 0.9, p: 0.9}, measure: coverage, value: "0.96", se: 0.0020}
