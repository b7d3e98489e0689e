# Evidence of the Pima probit by MCMCpack and bridgesampling.
# Prints the seconds, the log evidence and the peak megabytes of each repeat.
suppressMessages({
  library(MCMCpack)
  library(bridgesampling)
})
arguments <- commandArgs(trailingOnly = TRUE)
pima <- MASS::Pima.te
y <- as.numeric(pima$type == "Yes")
X <- as.matrix(pima[, c("glu", "bp", "ped")])
precision <- crossprod(X) / nrow(X)
signed <- X * (2 * y - 1)
constant <- 0.5 * as.numeric(determinant(precision)$modulus) - 1.5 * log(2 * pi)
log_joint <- function(beta, data) {
  sum(pnorm(signed %*% beta, log.p = TRUE)) + constant - 0.5 * sum(beta * (precision %*% beta))
}

for (seed in seq_len(as.integer(arguments[2]))) {
  set.seed(seed)
  seconds <- system.time({
    draws <- MCMCprobit(y ~ X - 1, b0 = 0, B0 = precision, burnin = 500, mcmc = 20000, seed = seed)
    bound <- setNames(rep(Inf, 3), colnames(draws))
    result <- bridge_sampler(
      as.matrix(draws), log_posterior = log_joint, data = NULL,
      lb = -bound, ub = bound, method = arguments[1], silent = TRUE
    )
  })[["elapsed"]]
  cat(sprintf("%.4f %.10f %.0f\n", seconds, result$logml, sum(gc()[, 6])))
}
