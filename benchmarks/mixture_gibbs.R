# Gibbs sampling of normal mixtures by bayesm or JAGS, under a conjugate prior.
# Reads one data set from each row of a file, writes the kept draws, and prints the seconds and the
# peak megabytes.
arguments <- commandArgs(trailingOnly = TRUE)
data <- as.matrix(read.table(arguments[2]))
settings <- as.numeric(arguments[-(1:3)])
G <- settings[1]; warmup <- settings[2]; draws <- settings[3]; chains <- settings[4]
kappa <- settings[5]; dof <- settings[6]; scatter <- settings[7]

by_bayesm <- function(y) {
  prior <- list(
    ncomp = G, Mubar = matrix(0), A = matrix(kappa), nu = dof, V = matrix(scatter), a = rep(1, G)
  )
  settings <- list(R = warmup + draws, keep = 1, nprint = 0)
  capture.output(fit <- bayesm::rnmixGibbs(list(y = matrix(y)), prior, settings)$nmix)
  function() {
    parts <- matrix(unlist(fit$compdraw), ncol = 2 * G, byrow = TRUE)
    cbind(fit$probdraw, parts[, 2 * (1:G) - 1], 1 / parts[, 2 * (1:G)])[-(1:warmup), ]
  }
}

by_jags <- function(y) {
  text <- "model {
    for (i in 1:length(y)) { z[i] ~ dcat(a); y[i] ~ dnorm(b[z[i]], tau[z[i]]) }
    for (g in 1:length(ones)) {
      b[g] ~ dnorm(0, kappa * tau[g]); tau[g] ~ dgamma(dof / 2, scatter / 2); c[g] <- 1 / sqrt(tau[g])
    }
    a ~ ddirch(ones)
  }"
  given <- list(y = y, ones = rep(1, G), kappa = kappa, dof = dof, scatter = scatter)
  start <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = sample.int(1e6, 1))
  model <- rjags::jags.model(textConnection(text), given, start, n.adapt = 0, quiet = TRUE)
  update(model, warmup, progress.bar = "none")
  fit <- rjags::coda.samples(model, c("a", "b", "c"), draws, progress.bar = "none")
  function() as.matrix(fit)
}

set.seed(1)
run <- list(bayesm = by_bayesm, JAGS = by_jags)[[arguments[1]]]
invisible(loadNamespace(list(bayesm = "bayesm", JAGS = "rjags")[[arguments[1]]]))
output <- file(arguments[3], "wb")
seconds <- 0
for (row in rep(seq_len(nrow(data)), each = chains)) {
  seconds <- seconds + system.time(read <- run(as.numeric(data[row, ])), gcFirst = FALSE)[["elapsed"]]
  writeBin(as.numeric(t(read())), output)
}
close(output)
cat(seconds, sum(gc()[, 6]), "\n")
