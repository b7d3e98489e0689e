# Usage: Rscript model_averaging.R FILE SAMPLER STEPS REPEATS
# The file has the response first. Prints seconds, megabytes and the inclusion probabilities.
suppressMessages(library(BMS))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
steps <- as.numeric(arguments[3])

for (i in seq_len(as.integer(arguments[4]))) {
  invisible(gc(reset = TRUE))
  # bms seeds itself from the clock. Keeping no list of the best models is its fastest setting.
  seconds <- system.time(
    fit <- bms(data, mcmc = arguments[2], burn = steps / 20, iter = if (steps) steps else NA,
               g = nrow(data), mprior = "uniform", nmodel = 0, user.int = FALSE, g.stats = FALSE)
  )[["elapsed"]]
  cat(seconds, sum(gc()[, 6]), format(coef(fit, order.by.pip = FALSE)[, 1], digits = 12), "\n")
}
