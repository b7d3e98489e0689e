title: "EBEB Tables 29.1 and 29.2: estimates and coverage for recurrent events"
study: ../experiments/recurrent_events.py
seed: 1
replications: 50
quick_replications: 4
grid: {causes: [0.5, 2.0], n: [30, 50, 100]}
table: {rows: [measure], columns: [causes, n]}

# The book does not define its RSE. Its SD is read as the mean posterior sd.
published:
  - {where: {causes: 0.5, n: 30}, measure: events, value: "3.91", replications: 1000}
  - where: {causes: 0.5, n: 30}
    measure: lambda
    value: "0.438"
    replications: 1000
    note: &stuck >-
      The printed sd of lambda is 0.16 to 0.18 at every n, and the intervals cover too seldom, as
      from chains that barely moved. The posterior is far wider, and often has a second mode at a
      large lambda. Ours agrees with quadrature.
  - {where: {causes: 0.5, n: 30}, measure: sd_lambda, value: "0.166", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 30}, measure: gamma0, value: "0.988", replications: 1000}
  - {where: {causes: 0.5, n: 30}, measure: sd_gamma0, value: "0.096", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 30}, measure: gamma1, value: "-1.005", replications: 1000}
  - {where: {causes: 0.5, n: 30}, measure: sd_gamma1, value: "0.144", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 30}, measure: cover_lambda, value: "0.712", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 30}, measure: cover_gamma0, value: "0.874", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 30}, measure: cover_gamma1, value: "0.810", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 50}, measure: events, value: "3.94", replications: 1000}
  - {where: {causes: 0.5, n: 50}, measure: lambda, value: "0.438", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 50}, measure: sd_lambda, value: "0.165", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 50}, measure: gamma0, value: "0.994", replications: 1000}
  - {where: {causes: 0.5, n: 50}, measure: sd_gamma0, value: "0.078", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 50}, measure: gamma1, value: "-1.007", replications: 1000}
  - {where: {causes: 0.5, n: 50}, measure: sd_gamma1, value: "0.128", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 50}, measure: cover_lambda, value: "0.831", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 50}, measure: cover_gamma0, value: "0.882", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 50}, measure: cover_gamma1, value: "0.909", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 100}, measure: events, value: "3.94", replications: 1000}
  - {where: {causes: 0.5, n: 100}, measure: lambda, value: "0.450", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 100}, measure: sd_lambda, value: "0.161", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 100}, measure: gamma0, value: "0.996", replications: 1000}
  - {where: {causes: 0.5, n: 100}, measure: sd_gamma0, value: "0.060", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 100}, measure: gamma1, value: "-0.994", replications: 1000}
  - {where: {causes: 0.5, n: 100}, measure: sd_gamma1, value: "0.104", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 100}, measure: cover_lambda, value: "0.925", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 100}, measure: cover_gamma0, value: "0.911", replications: 1000, note: *stuck}
  - {where: {causes: 0.5, n: 100}, measure: cover_gamma1, value: "0.938", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 30}, measure: events, value: "4.72", replications: 1000}
  - {where: {causes: 2.0, n: 30}, measure: lambda, value: "1.985", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 30}, measure: sd_lambda, value: "0.182", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 30}, measure: gamma0, value: "0.987", replications: 1000}
  - {where: {causes: 2.0, n: 30}, measure: sd_gamma0, value: "0.098", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 30}, measure: gamma1, value: "-0.995", replications: 1000}
  - {where: {causes: 2.0, n: 30}, measure: sd_gamma1, value: "0.147", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 30}, measure: cover_lambda, value: "0.746", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 30}, measure: cover_gamma0, value: "0.866", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 30}, measure: cover_gamma1, value: "0.818", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 50}, measure: events, value: "4.71", replications: 1000}
  - {where: {causes: 2.0, n: 50}, measure: lambda, value: "1.990", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 50}, measure: sd_lambda, value: "0.181", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 50}, measure: gamma0, value: "0.989", replications: 1000}
  - {where: {causes: 2.0, n: 50}, measure: sd_gamma0, value: "0.082", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 50}, measure: gamma1, value: "-1.001", replications: 1000}
  - {where: {causes: 2.0, n: 50}, measure: sd_gamma1, value: "0.133", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 50}, measure: cover_lambda, value: "0.858", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 50}, measure: cover_gamma0, value: "0.928", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 50}, measure: cover_gamma1, value: "0.924", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 100}, measure: events, value: "4.67", replications: 1000}
  - {where: {causes: 2.0, n: 100}, measure: lambda, value: "1.977", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 100}, measure: sd_lambda, value: "0.174", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 100}, measure: gamma0, value: "0.997", replications: 1000}
  - {where: {causes: 2.0, n: 100}, measure: sd_gamma0, value: "0.063", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 100}, measure: gamma1, value: "-1.004", replications: 1000}
  - {where: {causes: 2.0, n: 100}, measure: sd_gamma1, value: "0.107", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 100}, measure: cover_lambda, value: "0.944", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 100}, measure: cover_gamma0, value: "0.938", replications: 1000, note: *stuck}
  - {where: {causes: 2.0, n: 100}, measure: cover_gamma1, value: "0.956", replications: 1000, note: *stuck}
