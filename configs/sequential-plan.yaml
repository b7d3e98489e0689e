title: "Frontiers 8.1 and Table 8.1: the conventional plan; vectors are the least, middle and most"
study: ../experiments/sequential_trial.py
replications: 2
grid:
  part: [cut-offs, log-normal, weibull, exponential,
    2.0 a month, 2.5 a month, 3.0 a month, 3.5 a month, 4.0 a month]
methods: {exact: {function: plan, traced: false}}
table: {rows: [part, measure], columns: []}

published:
  - {where: {part: cut-offs}, measure: "z[0]", value: "3.7103"}
  - {where: {part: cut-offs}, measure: "z[1]", value: "2.5114"}
  - {where: {part: cut-offs}, measure: "z[2]", value: "1.993"}
  - {where: {part: log-normal}, measure: log_scale, value: "1.41"}
  - {where: {part: log-normal}, measure: shape, value: "0.95"}
  - {where: {part: log-normal}, measure: D, value: "0.018"}
  - {where: {part: weibull}, measure: shape, value: "1.18"}
  - {where: {part: weibull}, measure: scale, value: "5.94"}
  - {where: {part: exponential}, measure: scale, value: "5.99"}
  - {where: {part: exponential}, measure: D, value: "0.035"}
  - {where: {part: weibull}, measure: D, value: "0.024", erratum: {reason: &cut "It is cut short and not rounded.", value: "0.0248"}}
  - {where: {part: "2.0 a month"}, measure: "months[0]", value: "44.2", note: &east "The table is from the program East, whose rounding of the 88.5 events is not known. Every time is within 0.2 months."}
  - {where: {part: "2.0 a month"}, measure: "months[1]", value: "48.6", note: *east}
  - {where: {part: "2.0 a month"}, measure: "months[2]", value: "53.0", note: *east}
  - {where: {part: "2.0 a month"}, measure: "patients[0]", value: "89", note: *east}
  - {where: {part: "2.0 a month"}, measure: "patients[1]", value: "97", note: *east}
  - {where: {part: "2.0 a month"}, measure: "patients[2]", value: "106", note: *east}
  - {where: {part: "2.5 a month"}, measure: "months[0]", value: "35.4", note: *east}
  - {where: {part: "2.5 a month"}, measure: "months[1]", value: "39.7", note: *east}
  - {where: {part: "2.5 a month"}, measure: "months[2]", value: "44.1", note: *east}
  - {where: {part: "2.5 a month"}, measure: "patients[0]", value: "89", note: *east}
  - {where: {part: "2.5 a month"}, measure: "patients[1]", value: "99", note: *east}
  - {where: {part: "2.5 a month"}, measure: "patients[2]", value: "110", note: *east}
  - {where: {part: "3.0 a month"}, measure: "months[0]", value: "29.5", note: *east}
  - {where: {part: "3.0 a month"}, measure: "months[1]", value: "33.8", note: *east}
  - {where: {part: "3.0 a month"}, measure: "months[2]", value: "38.1", note: *east}
  - {where: {part: "3.0 a month"}, measure: "patients[0]", value: "89", note: *east}
  - {where: {part: "3.0 a month"}, measure: "patients[1]", value: "101", note: *east}
  - {where: {part: "3.0 a month"}, measure: "patients[2]", value: "114", note: *east}
  - {where: {part: "3.5 a month"}, measure: "months[0]", value: "25.3", note: *east}
  - {where: {part: "3.5 a month"}, measure: "months[1]", value: "29.5", note: *east}
  - {where: {part: "3.5 a month"}, measure: "months[2]", value: "33.8", note: *east}
  - {where: {part: "3.5 a month"}, measure: "patients[0]", value: "89", note: *east}
  - {where: {part: "3.5 a month"}, measure: "patients[1]", value: "103", note: *east}
  - {where: {part: "3.5 a month"}, measure: "patients[2]", value: "118", note: *east}
  - {where: {part: "4.0 a month"}, measure: "months[0]", value: "22.1", note: *east}
  - {where: {part: "4.0 a month"}, measure: "months[1]", value: "26.4", note: *east}
  - {where: {part: "4.0 a month"}, measure: "months[2]", value: "30.5", note: *east}
  - {where: {part: "4.0 a month"}, measure: "patients[0]", value: "89", note: *east}
  - {where: {part: "4.0 a month"}, measure: "patients[1]", value: "105", note: *east}
  - {where: {part: "4.0 a month"}, measure: "patients[2]", value: "122", note: *east}
