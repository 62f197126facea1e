# For stats.sh. `make FOLDER` writes the tables; `time FOLDER [JOB...]` prints R's times in ms.

suppressMessages(library(data.table))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[2])
setDTthreads(percent = 100)

if (arguments[1] == "make") {
  set.seed(1)
  sizes <- c(small = 200, million = 1e6, large = 4e6)
  for (name in names(sizes)) {
    n <- sizes[[name]]
    per_subject <- function(values) rep(sample(values, n / 4, TRUE), each = 4)
    x <- rnorm(n)
    fwrite(data.table(id = rep(seq_len(n / 4), each = 4), time = rep(1:4, n / 4),
                      group = per_subject(c("control", "mild", "moderate", "severe")),
                      sex = per_subject(c("F", "M")), age = per_subject(180:800 / 10),
                      x = round(x, 6), y = round(x / 3 + rnorm(n), 6), z = round(rexp(n), 6) + 1e-6),
           paste0(name, ".csv"))
  }
  quit()
}

invisible(loadNamespace("car"))
invisible(loadNamespace("emmeans"))
read <- function(...) fread("million.csv", select = c(...), stringsAsFactors = TRUE)
shape <- function(v) {
  d <- v - mean(v)
  squares <- d * d
  c(mean(squares * d) / mean(squares)^1.5, mean(squares * squares) / mean(squares)^2 - 3)
}
jobs <- list(
  describe = function() {
    read("group", "x", "y", "z")[, lapply(.SD, function(v) c(mean(v), sd(v), quantile(v), shape(v))),
                                 by = group]
  },
  `jarque-bera` = function() {
    y <- read("y")$y
    pchisq(length(y) / 6 * sum(shape(y)^2 / c(1, 4)), 2, lower.tail = FALSE)
  },
  pearson = function() with(read("x", "y"), cor.test(x, y)),
  spearman = function() with(read("x", "y"), cor.test(frank(x), frank(y))),
  partial = function() solve(cor(read("x", "y", "z", "age"))),
  matrix = function() cor(read("x", "y", "z", "age")),
  steiger = function() cor(read("y", "x", "z")),
  `t-test` = function() with(read("y", "sex"), t.test(y[sex == "F"], y[sex == "M"])),
  `chi-square` = function() with(read("group", "sex"), chisq.test(table(group, sex))),
  regress = function() summary(lm(y ~ x + z + age + group, read("y", "x", "z", "age", "group"))),
  anova = function() car::Anova(lm(y ~ group * sex * factor(time), read("y", "group", "sex", "time"))),
  ancova = function() {
    table <- read("y", "group", "sex", "x")
    fit <- lm(y ~ group * sex + x, table)
    list(car::Anova(fit), summary(pairs(suppressMessages(emmeans::emmeans(fit, "group")))))
  },
  derived = function() {
    w <- read("x", "z", "age", "sex")[age >= 30 & sex == "F", log(z) + x / age]
    c(mean(w), sd(w), quantile(w), shape(w))
  },
  aggregate = function() read("group", "sex", "time", "x", "y")[, lapply(.SD, mean), by = .(group, sex, time)],
  `mann-whitney` = function() read("y", "sex")[, sum(frank(y)[sex == "F"])],
  kruskal = function() read("y", "group")[, rank := frank(y)][, mean(rank), by = group],
  welch = function() {
    table <- read("y", "group")
    list(table[, .(.N, mean(y), var(y)), by = group],
         table[, spread := abs(y - median(y)), by = group][, .(mean(spread), var(spread)), by = group])
  },
  reliability = function() cov(read("x", "y", "z", "age")),
  logistic = function() summary(glm(sex ~ x + z + age, binomial, read("sex", "x", "z", "age"))),
  poisson = function() summary(glm(time ~ x + z + age, poisson, read("time", "x", "z", "age"))),
  mixed = function() {
    wide <- dcast(read("id", "group", "time", "y"), id + group ~ time, value.var = "y")
    fit <- lm(as.matrix(wide[, 3:6]) ~ group, wide)
    summary(car::Anova(fit, idata = data.frame(time = factor(1:4)), idesign = ~time),
            multivariate = FALSE)
  })
# R's Kendall's tau would take hours.
for (name in if (length(arguments) > 2) intersect(arguments[-(1:2)], names(jobs)) else names(jobs)) {
  times <- replicate(3, system.time(suppressWarnings(jobs[[name]]()))[["elapsed"]])
  cat(name, round(1000 * min(times)), "\n")
}
