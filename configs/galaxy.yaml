title: "Frontiers Figure 4.4: the probability of G components in the galaxy velocities"
study: ../experiments/galaxy.py
seed: 1
replications: 20
quick_replications: 4

methods:
  bic: {function: information, options: {criterion: bic}}
  stephens: {function: stephens}
  aic: {function: information, options: {criterion: aic}}
  icl: {function: information, options: {criterion: icl}}
  uip: {function: unit_information, options: {criterion: uip}}
  dic: {function: unit_information, options: {criterion: dic}}

table: {rows: [measure], columns: [method]}
