# Evidence of independent log-Gamma coordinates by bridgesampling, from the draws in a folder.
# Prints the seconds, the log evidence and the peak megabytes of each repeat.
suppressMessages(library(bridgesampling))
arguments <- commandArgs(trailingOnly = TRUE)
dimension <- as.integer(arguments[3])
shape <- as.numeric(arguments[4])
constant <- dimension * lgamma(shape)
log_density <- function(x, data) sum(shape * x - exp(x)) - constant
bound <- setNames(rep(Inf, dimension), paste0("x", seq_len(dimension)))

set.seed(1)
for (file in list.files(arguments[2], full.names = TRUE)) {
  values <- readBin(file, "double", file.size(file) / 8)
  draws <- matrix(values, ncol = dimension, byrow = TRUE, dimnames = list(NULL, names(bound)))
  # The draws are independent, so estimating their effective number would only cost time.
  seconds <- system.time(
    result <- bridge_sampler(
      draws, log_posterior = log_density, data = NULL,
      lb = -bound, ub = bound, method = arguments[1], use_neff = FALSE, silent = TRUE
    )
  )[["elapsed"]]
  cat(sprintf("%.4f %.10f %.0f\n", seconds, result$logml, sum(gc()[, 6])))
}
