# Rscript mixture_em.R DATA OUT REPEATS
# Fits G = 1 to 7 with unequal variances to each sample in DATA, which holds doubles: a length, then
# that many values, and so on. Prints seconds and megabytes, and writes the log-likelihoods to OUT.
suppressMessages(library(mclust))
arguments <- commandArgs(TRUE)
file <- file(arguments[1], "rb")
samples <- list()
while (length(n <- readBin(file, "double"))) {
  samples[[length(samples) + 1]] <- readBin(file, "double", n)
}
log_likelihood <- function(y) {
  bic <- mclustBIC(y, G = 1:7, modelNames = "V", verbose = FALSE)[, 1]
  (bic + (3 * (1:7) - 1) * log(length(y))) / 2
}
cores <- min(length(samples), length(parallel::mcaffinity()))
for (turn in 0:as.integer(arguments[3])) {
  set.seed(turn)
  seconds <- system.time(found <- parallel::mclapply(samples, log_likelihood, mc.cores = cores))
  cat(seconds[["elapsed"]], sum(gc()[, 6]), "\n")
}
write.table(do.call(rbind, found), arguments[2], row.names = FALSE, col.names = FALSE, na = "nan")
