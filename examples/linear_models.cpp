#include <cstdio>

#include <numerus/stats/contrasts.hpp>

int main() {
  namespace stats = numerus::stats;
  // A row for each subject, and a column for each session.
  const arma::mat scores = {{10, 12, 15}, {9, 12, 13},  {11, 11, 16}, {8, 11, 12},
                            {10, 10, 11}, {12, 11, 13}, {9, 11, 10}};
  const arma::vec group = {0, 0, 0, 0, 1, 1, 1};
  const stats::Variable session{"session", {"1", "2", "3"}};
  const stats::Model between = stats::main_effects({{"group", {"trained", "control"}}});

  const stats::AnovaResult result = stats::repeated_anova(scores, {session}, group, between);
  for (const stats::AnovaTerm& term : result.terms) {
    std::printf("%-14s F(%g, %g) = %.2f, p = %.4f\n", term.name.c_str(), term.df, term.error_df,
                term.f, term.p);
  }
  for (const stats::Contrast& pair : stats::compare_means(result, {"group"}, {.by = {"session"}})) {
    std::printf("session %s: %+.2f, p = %.3f\n", pair.by[0].c_str(), pair.estimate, pair.p);
  }
}
