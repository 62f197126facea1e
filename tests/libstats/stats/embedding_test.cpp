// What a program that links the library relies on.

#include <dlfcn.h>
#include <omp.h>

#include <array>
#include <future>
#include <vector>

#include <gmock/gmock.h>

#include "numerus/stats/correlation.hpp"
#include "numerus/stats/weber.hpp"

namespace numerus::stats {
namespace {

// A little of each kind of work: BLAS, sorting, special functions and the library's own threads.
std::vector<double> analyses(unsigned threads) {
  RandomStream random(1, "embedding");
  arma::mat series(120, 100);
  series.imbue([&] { return random.normal(); });
  const QuestSimulationResult runs = simulate_quest({.runs = 8, .threads = threads});
  const arma::vec ratios = 1 + arma::exp10(arma::vectorise(runs.intensity));
  const WeberFit fit = fit_weber(ratios, arma::ones(ratios.n_elem), arma::vectorise(runs.correct),
                                 WeberOptions{.threads = threads});
  return {correlation_matrix(series)(3, 77), spearman(series.col(0), series.col(1)),
          critical_r(0.01, 30), runs.rmse, fit.w};
}

std::array<int, 5> thread_settings() {
  // Another BLAS than OpenBLAS has no such function.
  const auto blas = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_num_threads"));
  omp_sched_t schedule = omp_sched_auto;
  int chunk = 0;
  omp_get_schedule(&schedule, &chunk);
  return {omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels(),
          static_cast<int>(schedule), blas != nullptr ? blas() : 0};
}

TEST(Embedding, LeavesOpenMpAndBlasSettingsAlone) {
  const std::array before = thread_settings();
  for (const unsigned threads : {0, 1, 5}) {
    (void)analyses(threads);
    EXPECT_EQ(thread_settings(), before) << threads << " threads";
  }
}

TEST(Embedding, CallsFromSeveralThreadsAtOnceAgree) {
  const std::vector<double> alone = analyses(1);
  std::array<std::future<std::vector<double>>, 4> callers;
  for (auto& caller : callers) caller = std::async(std::launch::async, analyses, 2);
  for (auto& caller : callers) {
    EXPECT_THAT(caller.get(), testing::Pointwise(testing::DoubleNear(1e-14), alone));
  }
}

}  // namespace
}  // namespace numerus::stats
