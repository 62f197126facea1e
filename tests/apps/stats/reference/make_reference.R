# Draws data sets, analyzes them with R and its packages, and writes what `numerus stats` must
# print for them. reference_test.cpp runs the cases. The files beside this one come from:
#
#   Rscript tests/apps/stats/reference/make_reference.R 2027 tests/apps/stats/reference

suppressMessages({
  library(car)
  library(emmeans)
})
arguments <- commandArgs(trailingOnly = TRUE)
set.seed(as.integer(arguments[1]))
models <- normalizePath(file.path(dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "models.R"))
setwd(arguments[2])

cases <- character()
# A name in `...` is a key of --json. With dots, it is the key of every element of an array.
case <- function(command, ..., tolerance = 1e-8) {
  entry <- list(command = strsplit(command, " ")[[1]], tolerance = tolerance,
                expected = lapply(list(...), function(values) unname(c(values))))
  cases <<- c(cases, jsonlite::toJSON(entry, auto_unbox = TRUE, digits = I(11), na = "null"))
}
keep <- function(data, name) {
  write.csv(data, name, row.names = FALSE, quote = FALSE)
  read.csv(name, stringsAsFactors = TRUE)
}
draw <- function(n, sd = 1) round(rnorm(n, sd = sd), 3)
# Every combination of the levels, each an uneven number of times.
uneven <- function(least, most, ...) {
  cells <- expand.grid(...)
  cells[sample(rep(seq_len(nrow(cells)), sample(least:most, nrow(cells), TRUE))), , drop = FALSE]
}

people <- uneven(3, 7, group = c("a", "b", "c"), sex = c("f", "m"), dose = c(0, 5, 20))
n <- nrow(people)
people$age <- 30 + draw(n, 6)
people$x <- draw(n) + people$dose / 20
people$z <- round(people$x / 2 + rnorm(n), 1)
people$y <- round(10 + as.integer(people$group) / 2 + people$x + people$age / 20 + draw(n), 3)
people$gappy <- replace(people$z + draw(n), sample(n, 7), NA)
people <- keep(people, "people.csv")

# Simple tests ------------------------------------------------------------------------------------

by_group <- function(f) tapply(people$gappy, people$group, function(v) f(v[!is.na(v)]))
moment <- function(v, k) mean((v - mean(v))^k)
case("describe people.csv --columns gappy --by group",
     columns.n = by_group(length), columns.mean = by_group(mean), columns.sd = by_group(sd),
     columns.median = by_group(median), columns.q1 = by_group(function(v) quantile(v, 0.25)),
     columns.high = by_group(function(v) t.test(v)$conf.int[2]),
     columns.skewness = by_group(function(v) moment(v, 3) / moment(v, 2)^1.5),
     columns.excess_kurtosis = by_group(function(v) moment(v, 4) / moment(v, 2)^2 - 3))

t_case <- function(command, test, ...) {
  case(paste("t-test people.csv", command), t = test$statistic, df = test$parameter,
       p = test$p.value, low = test$conf.int[1], se = test$stderr, ...)
}
t_case("--column y --by sex", t.test(y ~ sex, people))
t_case("--column gappy --by sex --equal-variances", t.test(gappy ~ sex, people, var.equal = TRUE),
       rows_left_out = 7)
t_case("--x x --y gappy", t.test(people$x, people$gappy))
t_case("--x x --y gappy --paired --mu 0.1", t.test(people$x, people$gappy, paired = TRUE, mu = 0.1))
t_case("--column y --mu 12.5 --alternative greater --confidence 0.9",
       t.test(people$y, mu = 12.5, alternative = "greater", conf.level = 0.9))
test <- t.test(people$x)
limit <- function(p) {
  suppressWarnings(uniroot(function(ncp) pt(test$statistic, n - 1, ncp) - p,
                           test$statistic + c(-4, 4), tol = 1e-12)$root) / sqrt(n)
}
d <- mean(people$x) / sd(people$x)
case("t-test people.csv --column x", d = d, d_low = limit(0.975), d_high = limit(0.025),
     hedges_g = d * gamma((n - 1) / 2) / gamma((n - 2) / 2) / sqrt((n - 1) / 2), tolerance = 1e-6)

chi_case <- function(command, test, ...) {
  case(paste("chi-square", command), statistic = test$statistic, df = test$parameter,
       p = test$p.value, cells.residual = t(test$stdres), ...)
}
chi_case("people.csv --x group --y dose", chisq.test(people$group, people$dose))
chi_case("people.csv --x group --expected 1,1,2", chisq.test(table(people$group), p = c(1, 1, 2) / 4))
counts <- matrix(rpois(4, c(8, 20, 19, 9)) + 5, 2, byrow = TRUE)
command <- paste("--rows 2 --counts", paste(t(counts), collapse = ","))
chi_case(command, chisq.test(counts), p_exact = fisher.test(counts)$p.value)
chi_case(paste(command, "--no-yates"), chisq.test(counts, correct = FALSE))

test <- cor.test(people$x, people$gappy)
case("correlate people.csv --x x --y gappy", r = test$estimate, p = test$p.value, n = n - 7,
     low = test$conf.int[1], high = test$conf.int[2], rows_left_out = 7)
pairs <- combn(c("x", "z", "gappy", "age"), 2)
for (method in c("pearson", "spearman")) {
  tests <- apply(pairs, 2, function(pair) {
    cor.test(people[[pair[1]]], people[[pair[2]]], method = method, exact = FALSE)
  })
  adjust <- if (method == "pearson") "holm" else "fdr"
  case(paste("correlate people.csv --columns x,z,gappy,age --method", method, "--adjust", adjust),
       pairs.r = sapply(tests, `[[`, "estimate"),
       pairs.p_adjusted = p.adjust(sapply(tests, `[[`, "p.value"), adjust))
  prepare <- if (method == "pearson") identity else rank
  partial <- sapply(c("z", "gappy"), function(name) {
    rows <- people[!is.na(people[[name]]), ]
    fit <- lm(prepare(rows[[name]]) ~ prepare(y) + prepare(age) + group + factor(dose), rows)
    row <- coef(summary(fit))[2, ]
    c(row[3] / sqrt(row[3]^2 + fit$df.residual), row[4], fit$df.residual)
  })
  case(paste("correlate people.csv --x y --y z,gappy --confounds age,group,factor(dose) --method",
             method), pairs.r = partial[1, ], pairs.p = partial[2, ], pairs.df = partial[3, ])
}

for (formula in c("y~x+age+group*sex", "log(y)~group*x+I(x^2)+x:age+dose", "y~0+group+gappy",
                  "y~(x+z+sex)^2-x:z", "y~group/x", "y~0+x+sex:z+group")) {
  fit <- lm(as.formula(formula), people)
  overall <- summary(fit)
  case(paste("regress people.csv --formula", formula), coefficients.estimate = coef(fit),
       coefficients.se = coef(overall)[, 2], coefficients.p = coef(overall)[, 4],
       coefficients.low = confint(fit)[, 1], r2 = overall$r.squared,
       adjusted_r2 = overall$adj.r.squared, f = overall$fstatistic[1], residual_sd = overall$sigma)
}
case("regress people.csv --formula y~x+z+age", coefficients.vif = c(NA, vif(lm(y ~ x + z + age, people))),
     coefficients.beta = c(NA, coef(lm(scale(y) ~ scale(x) + scale(z) + scale(age), people))[-1]))

# Unbalanced designs ------------------------------------------------------------------------------

options(contrasts = c("contr.sum", "contr.poly"))
people$dose <- factor(people$dose)
for (formula in c("y~group*sex*dose", "y~age+group*sex+dose", "y~group*x+sex*age+x:age",
                  "gappy~(group+sex+dose)^2", "y~group/sex")) {
  fit <- lm(as.formula(formula), people)
  tables <- list(anova(fit), Anova(fit, type = 2), Anova(fit, type = 3)[-1, ])
  for (type in 1:3) {
    terms <- head(tables[[type]], -1)
    case(paste("anova people.csv --formula", formula, "--type", type), terms.term = rownames(terms),
         terms.ss = terms$`Sum Sq`, terms.df = terms$Df, terms.f = terms$`F value`,
         terms.p = terms$`Pr(>F)`, residual_ss = deviance(fit), residual_df = fit$df.residual,
         terms.partial_eta2 = terms$`Sum Sq` / (terms$`Sum Sq` + deviance(fit)))
  }
}

# emmeans changes the first factor fastest, so the factors are reversed for it. Its Tukey interval
# rests on qtukey(), which is good to about four digits.
contrast_case <- function(command, fit, factors, by = NULL, adjust = "tukey") {
  means <- suppressMessages(emmeans(fit, rev(factors), by = by))
  found <- summary(pairs(means), infer = TRUE, adjust = adjust)
  command <- paste0(command, " --adjust ", adjust, " --contrasts ", paste(factors, collapse = ":"),
                    if (!is.null(by)) "|", by)
  case(command, contrasts.estimate = found$estimate, contrasts.se = found$SE, contrasts.df = found$df)
  case(command, contrasts.p = found$p.value, contrasts.high = found$upper.CL,
       tolerance = if (adjust == "tukey") 1e-4 else 1e-8)
  if (is.null(by) && length(factors) == 1) {
    case(command, means.mean = summary(means)$emmean, means.low = summary(means)$lower.CL)
  }
}
fit <- lm(y ~ group * sex + dose + group * age, people)
command <- "anova people.csv --formula y~group*sex+dose+group*age"
contrast_case(command, fit, "group")
contrast_case(command, fit, "dose", adjust = "holm")
contrast_case(command, fit, c("group", "sex"))
contrast_case(command, fit, "group", by = "sex", adjust = "holm")

# Repeated and mixed designs ----------------------------------------------------------------------

wide <- uneven(3, 6, group = c("a", "b", "c"), sex = c("f", "m"))
subjects <- nrow(wide)
wide <- cbind(id = sprintf("s%02d", seq_len(subjects)), wide, age = 30 + draw(subjects, 6))
cells <- expand.grid(load = factor(c("hi", "lo", "mid")), time = factor(1:4))[2:1]
measures <- paste0("t", cells$time, cells$load)
# A random walk over the measures breaks sphericity.
walk <- t(apply(matrix(rnorm(subjects * 12), subjects), 1, cumsum))
wide[measures] <- round(walk + outer(as.integer(wide$group), 1:12) / 12 + wide$age / 10, 3)
wide <- keep(wide, "wide.csv")
long <- data.frame(wide[rep(seq_len(subjects), 12), 1:4], cells[rep(1:12, each = subjects), ],
                   y = unlist(wide[measures]))
invisible(keep(long[sample(nrow(long)), ], "long.csv"))

repeated_case <- function(command, fit, idata, idesign, type, ...) {
  found <- suppressWarnings(summary(Anova(fit, idata = idata, idesign = idesign, type = type),
                                    multivariate = FALSE))
  terms <- found$univariate.tests[-1, , drop = FALSE]
  of <- function(table, column) table[match(rownames(terms), rownames(table)), column]
  corrected <- found$pval.adjustments
  errors <- sum(unique(found$univariate.tests[, 3]))
  case(paste(command, "--type", type), terms.term = rownames(terms), terms.ss = terms[, 1],
       terms.df = terms[, 2], terms.error_ss = terms[, 3], terms.error_df = terms[, 4],
       terms.p = terms[, 6], terms.generalized_eta2 = terms[, 1] / (terms[, 1] + errors),
       terms.epsilon_gg = of(corrected, 1), terms.p_gg = of(corrected, 2),
       terms.epsilon_hf = pmin(of(corrected, 3), 1), terms.p_hf = of(corrected, 4),
       terms.mauchly_w = of(found$sphericity.tests, 1),
       terms.mauchly_p = of(found$sphericity.tests, 2), ...)
}
y <- as.matrix(wide[measures])
from_long <- "anova long.csv --id id --within time,load --formula"
from_wide <- paste("anova wide.csv --within time=1/2/3/4,load=hi/lo/mid --measures",
                   paste(measures, collapse = ","), "--formula")
repeated_case(paste(from_long, "y~1"), lm(y ~ 1), cells, ~ time * load, 3)
for (type in 2:3) {
  repeated_case(paste(from_long, "y~group*sex*time*load"), lm(y ~ group * sex, wide), cells,
                ~ time * load, type)
  repeated_case(paste(from_wide, "y~group+age"), lm(y ~ group + age, wide), cells, ~ time * load,
                type)
}
over_load <- y %*% (diag(4) %x% rep(1 / 3, 3))
repeated_case("anova long.csv --id id --within time --formula y~group",
              lm(over_load ~ group, wide), data.frame(time = factor(1:4)), ~time, 2,
              averaged_cells = 4 * subjects)

grid <- ref_grid(lm(y ~ group * sex + age, wide), mult.levs = lapply(cells[2:1], levels))
command <- paste(from_long, "y~group*sex+age")
contrast_case(command, grid, "time")
contrast_case(command, grid, "group", adjust = "holm")
contrast_case(command, grid, "load", by = "group", adjust = "holm")
contrast_case(command, grid, "group", by = "time")
contrast_case(command, grid, c("sex", "load"))

source(models)

writeLines(c("[", paste0(cases, c(rep(",", length(cases) - 1), "")), "]"), "cases.json")
