# The part of make_reference.R for ranks, reliability and mixed models. sleepstudy.csv (Belenky et al.
# 2003), cbpp.csv (Lesnoff et al. 2004) and penicillin.csv (Davies and Goldsmith 1972) are from lme4.

suppressMessages(library(lmerTest))
options(contrasts = c("contr.treatment", "contr.poly"))
emm_options(lmer.df = "satterthwaite")
exactly <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))

# Ranks and counts --------------------------------------------------------------------------------

rank_case <- function(command, test) {
  case(paste("rank-test", command), statistic = test$statistic, p = test$p.value)
}
distinct <- keep(data.frame(a = sample(40, 14) + runif(14), b = sample(40, 14) + runif(14)), "ranks.csv")
rank_case("ranks.csv --x a --y b", wilcox.test(distinct$a, distinct$b))
rank_case("ranks.csv --x a --y b --paired --alternative less",
          wilcox.test(distinct$a, distinct$b, paired = TRUE, alternative = "less"))
rank_case("people.csv --column z --mu 0.25", wilcox.test(round(people$z - 0.25, 9), exact = FALSE))
rank_case("long.csv --column y --by sex", wilcox.test(y ~ sex, long))
rank_case("people.csv --column z --by group", kruskal.test(z ~ group, people))
rank_case(paste("wide.csv --paired --columns", paste(measures[1:5], collapse = ",")), friedman.test(y[, 1:5]))
for (method in c("pearson", "kendall")) {
  test <- cor.test(distinct$a, distinct$b, method = method, alternative = "greater")
  case(paste("correlate ranks.csv --x a --y b --alternative greater --method", method),
       r = test$estimate, p = test$p.value)
}
test <- cor.test(people$z, as.integer(people$dose), method = "kendall")
case("correlate people.csv --x z --y dose --method kendall", r = test$estimate, p = test$p.value)
for (side in 2:3) {
  counts <- matrix(rpois(side^2, 9) + seq_len(side^2), side, byrow = TRUE)
  test <- mcnemar.test(counts)
  case(paste("chi-square --paired --rows", side, "--counts", paste(t(counts), collapse = ",")),
       statistic = test$statistic, p = test$p.value)
}
counts <- rpois(2, c(9, 14)) + 1
test <- binom.test(counts, p = 1 / 4)
case(paste("chi-square --expected 1,3 --counts", paste(counts, collapse = ",")),
     p_exact = test$p.value, low = test$conf.int[1], high = test$conf.int[2])

# Assumptions, planned contrasts and reliability --------------------------------------------------

test <- oneway.test(y ~ group, people)
case("anova people.csv --formula y~group --welch", terms.f = list(test$statistic[[1]]),
     terms.error_df = list(test$parameter[[2]]), terms.p = list(test$p.value))
fit <- lm(y ~ group * sex, people)
for (command in c("anova", "regress")) {
  case(paste(command, "people.csv --formula y~group*sex"), tolerance = 1e-6,
       shapiro_w = shapiro.test(resid(fit))$statistic, shapiro_p = shapiro.test(resid(fit))$p.value,
       levene_p = leveneTest(fit)$`Pr(>F)`[1])
}
found <- summary(contrast(suppressMessages(emmeans(fit, "group")), "poly"))
case("anova people.csv --formula y~group*sex --contrasts group=trend", contrasts.t = found$t.ratio,
     contrasts.p = found$p.value)
weights <- list(c(2, -1, -1), c(1, 0, -1))
found <- summary(contrast(suppressMessages(emmeans(fit, "group")), weights), infer = TRUE, adjust = "holm")
case("anova people.csv --formula y~group*sex --adjust holm --contrasts group=2\t-1\t-1,group=1\t0\t-1",
     contrasts.p = found$p.value, contrasts.low = found$lower.CL)
fit <- lm(y ~ relevel(group, "c") + x, people)
case("regress people.csv --formula y~group+x --order group=c --compare y~x", aic = AIC(fit), bic = BIC(fit),
     coefficients.estimate = coef(fit), comparison.p = anova(lm(y ~ x, people), fit)$`Pr(>F)`)
items <- wide[measures[4:8]]
invisible(capture.output(alpha <- suppressWarnings(suppressMessages(psych::alpha(items)))))
icc <- psych::ICC(items, lmer = FALSE)$results
halves <- cor(rowSums(items[c(1, 3, 5)]), rowSums(items[c(2, 4)]))
case(paste("reliability wide.csv --columns", paste(names(items), collapse = ",")),
     alpha = alpha$total$raw_alpha, alpha_low = alpha$feldt$lower.ci[[1]],
     standardized_alpha = alpha$total$std.alpha, items.alpha_without = alpha$alpha.drop$raw_alpha,
     items.r_with_rest = alpha$item.stats$r.drop, icc.icc = icc$ICC, icc.p = icc$p,
     icc.low = icc$`lower bound`, icc.high = icc$`upper bound`, split_half = 2 * halves / (1 + halves))
case("aggregate people.csv --by group,sex --columns gappy --statistic median",
     groups.gappy = t(tapply(people$gappy, people[c("group", "sex")], median, na.rm = TRUE)))

# Mixed and generalized models --------------------------------------------------------------------

trials <- expand.grid(subject = sprintf("s%02d", 1:24), item = sprintf("i%02d", 1:20))
trials <- trials[runif(nrow(trials)) < runif(24, 0.4, 1)[trials$subject], ]
n <- nrow(trials)
of <- function(group, sd) rnorm(nlevels(factor(group)), sd = sd)[factor(group)]
trials$school <- letters[(as.integer(trials$subject) - 1) %/% 3 + 1]
trials$cue <- sample(c("high", "low", "none"), n, TRUE, 3:1)
trials$x <- draw(n)
trials$hours <- sample(4, n, TRUE)
signal <- with(trials, (cue == "low") / 2 + x * (0.4 + of(subject, 0.5)) + of(subject, 0.7) +
                 of(item, 0.6) + of(school, 0.8))
trials$y <- round(signal + rnorm(n), 3)
trials$hit <- rbinom(n, 1, plogis(signal))
trials$count <- rpois(n, trials$hours * exp(signal / 2))
trials <- keep(trials, "trials.csv")
data <- list(trials.csv = trials, sleepstudy.csv = keep(sleepstudy, "sleepstudy.csv"),
             cbpp.csv = keep(cbpp, "cbpp.csv"), penicillin.csv = keep(Penicillin, "penicillin.csv"))

model_case <- function(command, fit, ..., tolerance) {
  table <- coef(summary(fit))
  case(command, coefficients.estimate = as.list(table[, 1]), coefficients.se = as.list(table[, 2]), ...,
       tolerance = tolerance)
}
linear_case <- function(file, formula, reml = TRUE) {
  fit <- suppressMessages(lmer(as.formula(formula), data[[file]], REML = reml, control = exactly))
  command <- paste("regress", file, "--formula", formula, if (!reml) "--likelihood ml")
  model_case(command, fit, aic = AIC(fit), bic = BIC(fit), residual_sd = sigma(fit),
             singular = isSingular(fit), tolerance = 1e-4)
  if (!isSingular(fit))
    case(command, coefficients.df = as.list(coef(summary(fit))[, "df"]), tolerance = 1e-3)
  invisible(fit)
}
linear_case("sleepstudy.csv", "Reaction~Days+(Days||Subject)", reml = FALSE)
fit <- linear_case("sleepstudy.csv", "Reaction~Days+(Days|Subject)")
case("regress sleepstudy.csv --formula Reaction~Days+(Days|Subject)", tolerance = 1e-4,
     random.sd = as.data.frame(VarCorr(fit))$sdcor[1:2],
     correlations.r = list(as.data.frame(VarCorr(fit))$sdcor[3]))
linear_case("penicillin.csv", "diameter~1+(1|plate)+(1|sample)")
linear_case("trials.csv", "y~x+(1|school/subject)")
formula <- "y~cue*x+(x|subject)+(1|item)"
fit <- linear_case("trials.csv", formula)
command <- paste("regress trials.csv --formula", formula)
for (type in 1:3) {
  # In type II, lmerTest does not take a factor as part of its interaction with a covariate.
  factorial <- if (type == 2) "y~cue*factor(hours)+x+(x|subject)+(1|item)" else formula
  table <- anova(suppressMessages(lmer(as.formula(factorial), trials, control = exactly)), type = type)
  case(paste("regress trials.csv --formula", factorial, "--type", type), terms.f = table$`F value`, terms.error_df = table$DenDF,
       tolerance = 1e-3)
}
found <- summary(pairs(suppressMessages(emmeans(fit, "cue"))))
case(paste(command, "--contrasts cue"), contrasts.estimate = found$estimate, contrasts.df = found$df,
     contrasts.p = found$p.value, tolerance = 1e-3)
smaller <- "y~x+(x|subject)+(1|item)"
fits <- lapply(c(smaller, formula), function(text) lmer(as.formula(text), trials, FALSE, exactly))
table <- anova(fits[[1]], fits[[2]])
case(paste(command, "--compare", smaller), comparison.chi_square = table$Chisq,
     comparison.aic = table$AIC, tolerance = 1e-4)

families <- list(`--family binomial` = binomial(), `--family binomial --link probit` = binomial("probit"),
                 `--family poisson --dispersion none` = poisson())
closely <- glm.control(1e-13, 100)
for (words in names(families)) {
  formula <- if (grepl("poisson", words)) "count~cue+x+offset(log(hours))" else "hit~cue+x"
  fit <- glm(as.formula(formula), families[[words]], trials, control = closely)
  model_case(paste("regress trials.csv --formula", formula, words), fit, aic = AIC(fit),
             terms.chi_square = Anova(fit, test.statistic = "Wald")$Chisq, tolerance = 1e-6)
  formula <- paste0(formula, "+(x||subject)+(1|item)")
  fit <- suppressMessages(glmer(as.formula(formula), trials, families[[words]],
                                control = glmerControl("bobyqa", tolPwrss = 1e-12)))
  model_case(paste("regress trials.csv --formula", formula, words), fit, aic = AIC(fit), tolerance = 3e-3)
}
model_case("regress trials.csv --formula count~cue+x --family poisson",
           glm(count ~ cue + x, quasipoisson, trials, control = closely), tolerance = 1e-6)
formula <- "cbind(incidence,size-incidence)~factor(period)+(1|herd)"
fit <- glmer(as.formula(formula), data$cbpp.csv, binomial, control = glmerControl("bobyqa", tolPwrss = 1e-12))
model_case(paste("regress cbpp.csv --family binomial --dispersion none --formula", formula), fit,
           aic = AIC(fit), coefficients.odds_ratio = exp(fixef(fit)), tolerance = 1e-3)
