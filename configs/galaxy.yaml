title: "Frontiers Figure 4.4: the number of components in the galaxy velocities"
study: ../experiments/galaxy.py
seed: 1
replications: 20
quick_replications: 4
grid: {fits: [default, unguarded]}

methods:
  bic: {function: information, options: {criterion: bic}}
  stephens: {function: stephens}
  aic: {function: information, options: {criterion: aic}}
  icl: {function: information, options: {criterion: icl}}
  uip: {function: unit_information, options: {criterion: uip}}
  dic: {function: unit_information, options: {criterion: dic}}

measures:
  probability: {kind: mean, of: probability}
  selected: {kind: mean, of: selected}
  six_against_three: {kind: mean, of: six_against_three}

table:
  - title: Probabilities, with the default fits
    where: {fits: default, measure: probability}
    rows: [measure]
    columns: [method]
  - title: Probabilities, with fits that may have spikes
    where: {fits: unguarded, measure: probability}
    rows: [measure]
    columns: [method]
  - {title: Against the text, rows: [measure, method], columns: [fits]}

# The figure prints no numbers. These are from the text beside it.
published:
  - {where: {fits: unguarded, method: bic}, measure: six_against_three, value: "0.75"}
  - {where: {fits: unguarded, method: bic}, measure: selected, value: "6"}
  - where: {fits: unguarded, method: icl}
    measure: selected
    value: "3"
    note: >-
      With spikes allowed, the best fit of four components gives two galaxies one of their own. The
      printed BIC leaves no probability for four, so the authors' search cannot have found it.
  - {where: {fits: default, method: icl}, measure: selected, value: "3"}
  - where: {fits: default, method: bic}
    measure: six_against_three
    value: "0.75"
    note: >-
      The printed value needs two components of two galaxies each, with sds of 43 and 17.5 km/s.
      The default takes those for spikes, and the unguarded fits find them.
  - where: {fits: default, method: stephens}
    measure: selected
    value: "7"
    note: >-
      Ours is the posterior under Richardson and Green's prior, whose published mode is also 6.
      Stephens's version lets the means' prior narrow to fit them, which favours more components.
