title: "EBEB chapter 8: MAMIS and population Monte Carlo from a bad start"
study: ../experiments/mamis.py
seed: 1
replications: 100
quick_replications: 4

# size is the book's N, epochs its M, move_scale its lambda, and scale its sigma or phi.
# A level of 0 marks a factor that does not apply.
grid:
  target: [mixture, banana]
  sampler: [mamis, pmc]
  size: [100, 500, 2000]
  move_scale: [0.0, 5, 10, 70]
  epochs: [0, 1, 20, 100, 200, 1000]
  scale: [0.1, 0.5, 1, 2, 5, 10, 20, 70]

only:
  - {target: mixture, sampler: mamis, size: 100, move_scale: 0, epochs: 1,
     scale: &mixture_scales [0.5, 1, 2, 5, 10, 70]}
  - {target: mixture, sampler: mamis, size: 100, move_scale: [5, 10, 70], epochs: [20, 100, 1000],
     scale: *mixture_scales}
  - {target: mixture, sampler: pmc, move_scale: 0, epochs: 0, scale: [2, 5, 10, 20, 70]}
  - {target: banana, sampler: mamis, size: 100, move_scale: 0, epochs: 1,
     scale: &banana_scales [0.1, 0.5, 1, 5, 10]}
  - {target: banana, sampler: mamis, size: 100, move_scale: [5, 70], epochs: 200,
     scale: *banana_scales}
  - {target: banana, sampler: pmc, move_scale: 0, epochs: 0, scale: [0.5, 1, 2, 5, 10, 20, 70]}

measures:
  mean_mae: {kind: mean, of: mean_error}
  z_mae: {kind: mean, of: z_error}
  reciprocal_mae: {kind: mean, of: reciprocal_error}
  mean_median: {kind: median, of: mean_error}
  z_median: {kind: median, of: z_error}

table:
  - title: "Table 8.1: mixture, MAMIS. Mean absolute error of the first coordinate's mean"
    where: {target: mixture, sampler: mamis, measure: mean_mae}
    rows: [move_scale, epochs]
    columns: [scale]
  - title: "Table 8.2: mixture, MAMIS. Mean absolute error of Z"
    where: {target: mixture, sampler: mamis, measure: z_mae}
    rows: [move_scale, epochs]
    columns: [scale]
  - title: "Table 8.3: mixture, PMC. Mean absolute errors of that mean and of Z"
    where: {target: mixture, sampler: pmc, measure: [mean_mae, z_mae]}
    rows: [size, measure]
    columns: [scale]
  - title: "Table 8.4: banana, MAMIS. Mean absolute error of that mean"
    where: {target: banana, sampler: mamis, measure: mean_mae}
    rows: [move_scale, epochs]
    columns: [scale]
  - title: "Table 8.4: banana, PMC. Mean absolute error of that mean"
    where: {target: banana, sampler: pmc, measure: mean_mae}
    rows: [size]
    columns: [scale]
  - title: "Table 8.2 again, with its values read as errors of 1/Z"
    where: {target: mixture, sampler: mamis, measure: reciprocal_mae}
    rows: [move_scale, epochs]
    columns: [scale]
  - title: "Table 8.3 again, with its values for Z read as errors of 1/Z"
    where: {target: mixture, sampler: pmc, measure: reciprocal_mae}
    rows: [size]
    columns: [scale]
  - title: "Not in the book: mixture, MAMIS. Median absolute errors"
    where: {target: mixture, sampler: mamis, measure: [mean_median, z_median]}
    rows: [move_scale, epochs, measure]
    columns: [scale]
  - title: "Not in the book: mixture, PMC. Median absolute errors"
    where: {target: mixture, sampler: pmc, measure: [mean_median, z_median]}
    rows: [size, measure]
    columns: [scale]
  - title: "Not in the book: banana, MAMIS. Median absolute errors"
    where: {target: banana, sampler: mamis, measure: mean_median}
    rows: [move_scale, epochs]
    columns: [scale]
  - title: "Not in the book: banana, PMC. Median absolute errors"
    where: {target: banana, sampler: pmc, measure: mean_median}
    rows: [size]
    columns: [scale]

published:
  # Table 8.1
  - {where: {target: mixture, epochs: 1, scale: 0.5}, measure: mean_mae, value: "5.3566", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 1}, measure: mean_mae, value: "6.8373", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 2}, measure: mean_mae, value: "8.3148", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 5}, measure: mean_mae, value: "0.3926", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 10}, measure: mean_mae, value: "0.0886", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 70}, measure: mean_mae, value: "0.3376", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 0.5}, measure: mean_mae, value: "4.1945", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 1}, measure: mean_mae, value: "2.4787", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 2}, measure: mean_mae, value: "0.9055", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 5}, measure: mean_mae, value: "0.2356", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 10}, measure: mean_mae, value: "0.1051", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 70}, measure: mean_mae, value: "0.3349", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 0.5}, measure: mean_mae, value: "4.2037", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 1}, measure: mean_mae, value: "2.5032", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 2}, measure: mean_mae, value: "0.8844", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 5}, measure: mean_mae, value: "0.2372", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 10}, measure: mean_mae, value: "0.1043", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 70}, measure: mean_mae, value: "0.3380", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 0.5}, measure: mean_mae, value: "4.2532", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 1}, measure: mean_mae, value: "2.4526", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 2}, measure: mean_mae, value: "0.8429", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 5}, measure: mean_mae, value: "0.2315", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 10}, measure: mean_mae, value: "0.1052", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 70}, measure: mean_mae, value: "0.3376", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 0.5}, measure: mean_mae, value: "0.5775", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 1}, measure: mean_mae, value: "0.1767", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 2}, measure: mean_mae, value: "0.1666", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 5}, measure: mean_mae, value: "0.1052", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 10}, measure: mean_mae, value: "0.0924", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 70}, measure: mean_mae, value: "0.3502", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 0.5}, measure: mean_mae, value: "0.5839", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 1}, measure: mean_mae, value: "0.2370", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 2}, measure: mean_mae, value: "0.1245", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 5}, measure: mean_mae, value: "0.0751", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 10}, measure: mean_mae, value: "0.0917", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 70}, measure: mean_mae, value: "0.3367", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 0.5}, measure: mean_mae, value: "0.5755", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 1}, measure: mean_mae, value: "0.2224", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 2}, measure: mean_mae, value: "0.1062", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 5}, measure: mean_mae, value: "0.0698", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 10}, measure: mean_mae, value: "0.0932", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 70}, measure: mean_mae, value: "0.3371", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 0.5}, measure: mean_mae, value: "3.1817", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 1}, measure: mean_mae, value: "1.6067", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 2}, measure: mean_mae, value: "0.6966", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 5}, measure: mean_mae, value: "0.1441", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 10}, measure: mean_mae, value: "0.0926", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 70}, measure: mean_mae, value: "0.3384", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 0.5}, measure: mean_mae, value: "3.0451", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 1}, measure: mean_mae, value: "1.5679", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 2}, measure: mean_mae, value: "0.6577", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 5}, measure: mean_mae, value: "0.1372", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 10}, measure: mean_mae, value: "0.0917", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 70}, measure: mean_mae, value: "0.3354", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 0.5}, measure: mean_mae, value: "3.1425", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 1}, measure: mean_mae, value: "1.5550", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 2}, measure: mean_mae, value: "0.6266", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 5}, measure: mean_mae, value: "0.1303", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 10}, measure: mean_mae, value: "0.0892", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 70}, measure: mean_mae, value: "0.3381", replications: 3000}
  # Table 8.2
  - {where: {target: mixture, epochs: 1, scale: 0.5}, measure: z_mae, value: "266637.6", replications: 3000,
     not_comparable: &rare "The proposals almost never reach the modes, so rare runs
       rule the mean error, and its standard error means little. See the medians."}
  - {where: {target: mixture, epochs: 1, scale: 1}, measure: z_mae, value: "345.3", replications: 3000,
     not_comparable: *rare}
  - {where: {target: mixture, epochs: 1, scale: 2}, measure: z_mae, value: "3.2584", replications: 3000,
     not_comparable: *rare}
  - {where: {target: mixture, epochs: 1, scale: 5}, measure: z_mae, value: "0.0322", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 10}, measure: z_mae, value: "0.0084", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 70}, measure: z_mae, value: "0.0322", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 0.5}, measure: z_mae, value: "0.8426", replications: 3000,
     note: &reciprocal "The printed value is the error of 1/Z, which parts from that of Z
       when modes are missed. See the table of 1/Z below."}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 1}, measure: z_mae, value: "0.3166", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 2}, measure: z_mae, value: "0.0967", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 5}, measure: z_mae, value: "0.0193", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 10}, measure: z_mae, value: "0.0090", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 70}, measure: z_mae, value: "0.0321", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 0.5}, measure: z_mae, value: "0.8027", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 1}, measure: z_mae, value: "0.2827", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 2}, measure: z_mae, value: "0.0801", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 5}, measure: z_mae, value: "0.0191", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 10}, measure: z_mae, value: "0.0091", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 70}, measure: z_mae, value: "0.0313", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 0.5}, measure: z_mae, value: "0.7825", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 1}, measure: z_mae, value: "0.2756", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 2}, measure: z_mae, value: "0.0740", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 5}, measure: z_mae, value: "0.0187", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 10}, measure: z_mae, value: "0.0087", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 70}, measure: z_mae, value: "0.0324", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 0.5}, measure: z_mae, value: "0.1252", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 1}, measure: z_mae, value: "0.0609", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 2}, measure: z_mae, value: "0.0453", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 5}, measure: z_mae, value: "0.0089", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 10}, measure: z_mae, value: "0.0086", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 70}, measure: z_mae, value: "0.0324", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 0.5}, measure: z_mae, value: "0.1005", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 1}, measure: z_mae, value: "0.0360", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 2}, measure: z_mae, value: "0.0163", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 5}, measure: z_mae, value: "0.0067", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 10}, measure: z_mae, value: "0.0083", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 70}, measure: z_mae, value: "0.0321", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 0.5}, measure: z_mae, value: "0.0965", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 1}, measure: z_mae, value: "0.0309", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 2}, measure: z_mae, value: "0.0114", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 5}, measure: z_mae, value: "0.0063", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 10}, measure: z_mae, value: "0.0082", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 70}, measure: z_mae, value: "0.0321", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 0.5}, measure: z_mae, value: "1.9450", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 1}, measure: z_mae, value: "0.4147", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 2}, measure: z_mae, value: "0.1116", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 5}, measure: z_mae, value: "0.0130", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 10}, measure: z_mae, value: "0.0082", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 70}, measure: z_mae, value: "0.0321", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 0.5}, measure: z_mae, value: "1.8540", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 1}, measure: z_mae, value: "0.3881", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 2}, measure: z_mae, value: "0.0958", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 5}, measure: z_mae, value: "0.0120", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 10}, measure: z_mae, value: "0.0083", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 70}, measure: z_mae, value: "0.0320", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 0.5}, measure: z_mae, value: "1.7933", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 1}, measure: z_mae, value: "0.3802", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 2}, measure: z_mae, value: "0.0899", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 5}, measure: z_mae, value: "0.0120", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 10}, measure: z_mae, value: "0.0083", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 70}, measure: z_mae, value: "0.0316", replications: 3000}
  # Table 8.3, the mean
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 2}, measure: mean_mae, value: "6.2113", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 5}, measure: mean_mae, value: "1.3365", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 10}, measure: mean_mae, value: "0.1891", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 20}, measure: mean_mae, value: "0.6359", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 70}, measure: mean_mae, value: "1.5374", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 2}, measure: mean_mae, value: "5.4231", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 5}, measure: mean_mae, value: "1.9937", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 10}, measure: mean_mae, value: "0.0921", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 20}, measure: mean_mae, value: "0.1437", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 70}, measure: mean_mae, value: "0.9275", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 2}, measure: mean_mae, value: "4.9097", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 5}, measure: mean_mae, value: "1.9079", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 10}, measure: mean_mae, value: "0.0600", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 20}, measure: mean_mae, value: "0.0433", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 70}, measure: mean_mae, value: "0.3211", replications: 3000}
  # Table 8.3, the normalising constant
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 2}, measure: z_mae, value: "3.7526", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 5}, measure: z_mae, value: "0.6034", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 10}, measure: z_mae, value: "0.0308", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 20}, measure: z_mae, value: "0.0129", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 70}, measure: z_mae, value: "0.0320", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 2}, measure: z_mae, value: "3.5593", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 5}, measure: z_mae, value: "0.4624", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 10}, measure: z_mae, value: "0.0137", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 20}, measure: z_mae, value: "0.0057", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 70}, measure: z_mae, value: "0.0145", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 2}, measure: z_mae, value: "3.3276", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 5}, measure: z_mae, value: "0.3943", replications: 3000,
     note: *reciprocal}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 10}, measure: z_mae, value: "0.0069", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 20}, measure: z_mae, value: "0.0028", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 70}, measure: z_mae, value: "0.0071", replications: 3000}
  # Table 8.4, MAMIS. tests/inference/mamis_oracle.py gives the corrected values, by quadrature.
  - {where: {target: banana, epochs: 1, scale: 0.1}, measure: mean_mae, value: "4.3873", replications: 3000}
  - {where: {target: banana, epochs: 1, scale: 0.5}, measure: mean_mae, value: "3.3111", replications: 3000}
  - {where: {target: banana, epochs: 1, scale: 1}, measure: mean_mae, value: "1.6394", replications: 3000}
  - {where: {target: banana, epochs: 1, scale: 5}, measure: mean_mae, value: "0.0111", replications: 3000,
     erratum: {reason: &copied "This column repeats the one for scale 10.", value: "0.0103"}}
  - {where: {target: banana, epochs: 1, scale: 10}, measure: mean_mae, value: "0.0111", replications: 3000}
  - {where: {target: banana, move_scale: 5, scale: 0.1}, measure: mean_mae, value: "0.1498", replications: 3000}
  - {where: {target: banana, move_scale: 5, scale: 0.5}, measure: mean_mae, value: "0.0207", replications: 3000}
  - {where: {target: banana, move_scale: 5, scale: 1}, measure: mean_mae, value: "0.0080", replications: 3000}
  - {where: {target: banana, move_scale: 5, scale: 5}, measure: mean_mae, value: "0.0101", replications: 3000,
     erratum: {reason: *copied, value: "0.0060"}}
  - {where: {target: banana, move_scale: 5, scale: 10}, measure: mean_mae, value: "0.0101", replications: 3000}
  - {where: {target: banana, move_scale: 70, scale: 0.1}, measure: mean_mae, value: "2.0725", replications: 3000,
     note: &smaller "Our error is smaller, and the cause is not known. A separate NumPy version
       of the printed algorithm agrees with ours."}
  - {where: {target: banana, move_scale: 70, scale: 0.5}, measure: mean_mae, value: "1.1833", replications: 3000,
     note: *smaller}
  - {where: {target: banana, move_scale: 70, scale: 1}, measure: mean_mae, value: "0.4709", replications: 3000,
     note: *smaller}
  - {where: {target: banana, move_scale: 70, scale: 5}, measure: mean_mae, value: "0.0112", replications: 3000,
     erratum: {reason: *copied, value: "0.0100"}}
  - {where: {target: banana, move_scale: 70, scale: 10}, measure: mean_mae, value: "0.0112", replications: 3000}
  # Table 8.4, PMC
  - {where: {target: banana, sampler: pmc, size: 100, scale: 0.5}, measure: mean_mae, value: "0.5924", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 100, scale: 1}, measure: mean_mae, value: "0.4195", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 100, scale: 2}, measure: mean_mae, value: "0.1804", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 100, scale: 5}, measure: mean_mae, value: "0.0416", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 100, scale: 10}, measure: mean_mae, value: "0.2923", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 100, scale: 20}, measure: mean_mae, value: "1.6628", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 100, scale: 70}, measure: mean_mae, value: "14.1891", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 500, scale: 0.5}, measure: mean_mae, value: "0.5782", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 500, scale: 1}, measure: mean_mae, value: "0.3862", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 500, scale: 2}, measure: mean_mae, value: "0.1386", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 500, scale: 5}, measure: mean_mae, value: "0.0070", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 500, scale: 10}, measure: mean_mae, value: "0.0346", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 500, scale: 20}, measure: mean_mae, value: "0.2008", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 500, scale: 70}, measure: mean_mae, value: "3.9331", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 2000, scale: 0.5}, measure: mean_mae, value: "0.5630", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 2000, scale: 1}, measure: mean_mae, value: "0.3594", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 2000, scale: 2}, measure: mean_mae, value: "0.1061", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 2000, scale: 5}, measure: mean_mae, value: "0.0021", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 2000, scale: 10}, measure: mean_mae, value: "0.0079", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 2000, scale: 20}, measure: mean_mae, value: "0.0343", replications: 3000}
  - {where: {target: banana, sampler: pmc, size: 2000, scale: 70}, measure: mean_mae, value: "0.9240", replications: 3000}
  # The values for Z in Tables 8.2 and 8.3 again, against the error of 1/Z
  - {where: {target: mixture, epochs: 1, scale: 0.5}, measure: reciprocal_mae, value: "266637.6", replications: 3000,
     not_comparable: *rare}
  - {where: {target: mixture, epochs: 1, scale: 1}, measure: reciprocal_mae, value: "345.3", replications: 3000,
     not_comparable: *rare}
  - {where: {target: mixture, epochs: 1, scale: 2}, measure: reciprocal_mae, value: "3.2584", replications: 3000,
     not_comparable: *rare}
  - {where: {target: mixture, epochs: 1, scale: 5}, measure: reciprocal_mae, value: "0.0322", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 10}, measure: reciprocal_mae, value: "0.0084", replications: 3000}
  - {where: {target: mixture, epochs: 1, scale: 70}, measure: reciprocal_mae, value: "0.0322", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 0.5}, measure: reciprocal_mae, value: "0.8426", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 1}, measure: reciprocal_mae, value: "0.3166", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 2}, measure: reciprocal_mae, value: "0.0967", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 5}, measure: reciprocal_mae, value: "0.0193", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 10}, measure: reciprocal_mae, value: "0.0090", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 20, scale: 70}, measure: reciprocal_mae, value: "0.0321", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 0.5}, measure: reciprocal_mae, value: "0.8027", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 1}, measure: reciprocal_mae, value: "0.2827", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 2}, measure: reciprocal_mae, value: "0.0801", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 5}, measure: reciprocal_mae, value: "0.0191", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 10}, measure: reciprocal_mae, value: "0.0091", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 100, scale: 70}, measure: reciprocal_mae, value: "0.0313", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 0.5}, measure: reciprocal_mae, value: "0.7825", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 1}, measure: reciprocal_mae, value: "0.2756", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 2}, measure: reciprocal_mae, value: "0.0740", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 5}, measure: reciprocal_mae, value: "0.0187", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 10}, measure: reciprocal_mae, value: "0.0087", replications: 3000}
  - {where: {target: mixture, move_scale: 5, epochs: 1000, scale: 70}, measure: reciprocal_mae, value: "0.0324", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 0.5}, measure: reciprocal_mae, value: "0.1252", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 1}, measure: reciprocal_mae, value: "0.0609", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 2}, measure: reciprocal_mae, value: "0.0453", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 5}, measure: reciprocal_mae, value: "0.0089", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 10}, measure: reciprocal_mae, value: "0.0086", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 20, scale: 70}, measure: reciprocal_mae, value: "0.0324", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 0.5}, measure: reciprocal_mae, value: "0.1005", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 1}, measure: reciprocal_mae, value: "0.0360", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 2}, measure: reciprocal_mae, value: "0.0163", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 5}, measure: reciprocal_mae, value: "0.0067", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 10}, measure: reciprocal_mae, value: "0.0083", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 100, scale: 70}, measure: reciprocal_mae, value: "0.0321", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 0.5}, measure: reciprocal_mae, value: "0.0965", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 1}, measure: reciprocal_mae, value: "0.0309", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 2}, measure: reciprocal_mae, value: "0.0114", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 5}, measure: reciprocal_mae, value: "0.0063", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 10}, measure: reciprocal_mae, value: "0.0082", replications: 3000}
  - {where: {target: mixture, move_scale: 10, epochs: 1000, scale: 70}, measure: reciprocal_mae, value: "0.0321", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 0.5}, measure: reciprocal_mae, value: "1.9450", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 1}, measure: reciprocal_mae, value: "0.4147", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 2}, measure: reciprocal_mae, value: "0.1116", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 5}, measure: reciprocal_mae, value: "0.0130", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 10}, measure: reciprocal_mae, value: "0.0082", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 20, scale: 70}, measure: reciprocal_mae, value: "0.0321", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 0.5}, measure: reciprocal_mae, value: "1.8540", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 1}, measure: reciprocal_mae, value: "0.3881", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 2}, measure: reciprocal_mae, value: "0.0958", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 5}, measure: reciprocal_mae, value: "0.0120", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 10}, measure: reciprocal_mae, value: "0.0083", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 100, scale: 70}, measure: reciprocal_mae, value: "0.0320", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 0.5}, measure: reciprocal_mae, value: "1.7933", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 1}, measure: reciprocal_mae, value: "0.3802", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 2}, measure: reciprocal_mae, value: "0.0899", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 5}, measure: reciprocal_mae, value: "0.0120", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 10}, measure: reciprocal_mae, value: "0.0083", replications: 3000}
  - {where: {target: mixture, move_scale: 70, epochs: 1000, scale: 70}, measure: reciprocal_mae, value: "0.0316", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 2}, measure: reciprocal_mae, value: "3.7526", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 5}, measure: reciprocal_mae, value: "0.6034", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 10}, measure: reciprocal_mae, value: "0.0308", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 20}, measure: reciprocal_mae, value: "0.0129", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 100, scale: 70}, measure: reciprocal_mae, value: "0.0320", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 2}, measure: reciprocal_mae, value: "3.5593", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 5}, measure: reciprocal_mae, value: "0.4624", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 10}, measure: reciprocal_mae, value: "0.0137", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 20}, measure: reciprocal_mae, value: "0.0057", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 500, scale: 70}, measure: reciprocal_mae, value: "0.0145", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 2}, measure: reciprocal_mae, value: "3.3276", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 5}, measure: reciprocal_mae, value: "0.3943", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 10}, measure: reciprocal_mae, value: "0.0069", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 20}, measure: reciprocal_mae, value: "0.0028", replications: 3000}
  - {where: {target: mixture, sampler: pmc, size: 2000, scale: 70}, measure: reciprocal_mae, value: "0.0071", replications: 3000}
