// Tests CPM in one half of a simulated cohort, and its model in the other half.
#include <cstdio>

#include <numerus/analysis/cpm.hpp>
#include <numerus/stats/simulate.hpp>

int main() try {
  using namespace numerus::analysis;
  const numerus::stats::SimulatedCohort cohort({.subjects = 200, .nodes = 40});
  const arma::mat edges = cohort.edges();
  const Dataset training = make_dataset(edges.head_rows(100), cohort.scores().head(100));
  const Dataset held_out = make_dataset(edges.tail_rows(100), cohort.scores().tail(100));

  const auto tested = evaluate_cpm(training, {}, {.folds = "10"}, {.permutations = 999});
  const numerus::stats::CpmModelResult& combined = tested[0].model("combined");
  std::printf("cross-validated: r = %.2f, p = %.3f\n", combined.r, combined.p);

  const CpmModel model = fit_cpm(training);
  const arma::mat predicted = model.predict(held_out);  // A column for each of model.names.
  std::printf("first new subject: %.1f\n", predicted(0, 2));
  std::printf("new cohort: r = %.2f\n", test_model(model, held_out)[0].model("combined").r);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
