# Rscript demi_lasso.R DATA N P OUT REPEATS
# DATA holds doubles, column by column: P predictors, the response and each row's fold. Prints the
# seconds and megabytes of each cross-validated lasso, and writes the coefficients to OUT.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
table <- matrix(readBin(arguments[1], "double", n * (p + 2)), n)
x <- table[, 1:p]
for (turn in 0:as.integer(arguments[5])) {
  start <- Sys.time()
  fit <- cv.glmnet(x, table[, p + 1], foldid = table[, p + 2] + 1)
  cat(as.numeric(Sys.time() - start, units = "secs"), sum(gc()[, 6]), "\n")
}
write(as.numeric(coef(fit, s = "lambda.min"))[-1], arguments[4], ncolumns = 1)
