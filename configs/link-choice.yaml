title: "In place of Frontiers Table 12.9: choosing among five links"
study: ../experiments/link_choice.py
seed: 1
replications: 24
quick_replications: 2
methods: {fit: {function: analyse, traced: false}}

# The five elements are logit, cloglog, t, left-skewed t (the truth) and right-skewed t. A gain is
# over the logit, and but for pmse is on the deviance scale.
table: {rows: [measure], columns: [method]}
