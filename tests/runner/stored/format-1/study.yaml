study: study.py
replications: 20
grid: {n: [5, 9], effect: [0.5]}
methods:
  mean: {function: mean}
  median: {function: median, traced: false}
measures:
  bias: {kind: bias, of: estimate, truth: truth.mu}
  ends: {kind: median, of: ends}
  gain: {kind: mse, of: estimate, truth: truth.mu, versus: median}
published:
  - {where: {n: 5, method: mean}, measure: bias, value: "0.00"}
