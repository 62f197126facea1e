# For mixed.sh.

suppressMessages(library(lmerTest))
arguments <- commandArgs(trailingOnly = TRUE)
file <- file.path(arguments[1], "data.csv")
set.seed(1)

crossed <- expand.grid(subject = factor(1:100), item = factor(1:80))
crossed$x <- rnorm(8000)
crossed$cue <- sample(c("a", "b"), 8000, TRUE)
signal <- with(crossed, x * rnorm(100, 0.5, 0.3)[subject] + (cue == "b") / 4 + rnorm(100)[subject] +
                 rnorm(80, sd = 0.5)[item])
crossed$y <- signal + rnorm(8000)
crossed$hit <- rbinom(8000, 1, plogis(signal))
ratings <- transform(InstEval, hit = as.integer(y > 3))
jobs <- list(
  crossed = list(crossed, "y ~ x + cue + (1 | subject) + (1 | item)"),
  slopes = list(crossed, "y ~ x + cue + (x | subject) + (1 | item)"),
  `crossed-logistic` = list(crossed, "hit ~ x + cue + (1 | subject) + (1 | item)"),
  `slopes-logistic` = list(crossed, "hit ~ x + cue + (x | subject) + (1 | item)"),
  insteval = list(ratings, "y ~ service + (1 | s) + (1 | d) + (1 | dept)"),
  `insteval-logistic` = list(ratings, "hit ~ service + (1 | s) + (1 | d) + (1 | dept)"))

cat("| Job | Numerus, s | R, s | Ratio | Estimates differ by, SE | Log likelihoods differ by |\n")
cat("|---|--:|--:|--:|--:|--:|\n")
for (name in if (length(arguments) > 1) arguments[-1] else names(jobs)) {
  write.csv(jobs[[name]][[1]], file, row.names = FALSE)
  formula <- jobs[[name]][[2]]
  is_logistic <- startsWith(formula, "hit")
  ours <- system.time(text <- system2("build/bin/numerus", stdout = TRUE, c(
    "stats regress", file, "--json --formula", shQuote(formula), if (is_logistic) "--family binomial")))[[3]]
  theirs <- system.time({
    data <- data.table::fread(file)
    fit <- if (is_logistic) glmer(as.formula(formula), data, binomial) else lmer(as.formula(formula), data)
    table <- coef(summary(fit))
  })[[3]]
  found <- jsonlite::fromJSON(text)
  gaps <- c(max(abs(c(found$coefficients$estimate, found$coefficients$se) - c(table[, 1:2])) / table[, 2]),
            found$log_likelihood - logLik(fit))
  cat(sprintf("| %s | %.3f | %.2f | %.1f | %.4f | %.4f |\n", name, ours, theirs, theirs / ours, gaps[1], gaps[2]))
  stopifnot(abs(gaps) < 0.05)
}
