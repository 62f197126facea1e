// Lets QUEST test a simulated observer on dot ratios, then fits the same trials for w.
#include <cstdio>

#include <numerus/stats/weber.hpp>

int main() {
  using namespace numerus::stats;
  numerus::RandomStream random(1, "observer");
  Quest quest(weber_quest_options());
  arma::vec ratio(200);
  arma::vec correct(200);
  for (arma::uword trial = 0; trial < ratio.n_elem; ++trial) {
    const double intensity = quest.next();
    ratio[trial] = from_log10(intensity, IntensityScale::ratio);
    correct[trial] = random.uniform() < weber_p_correct(ratio[trial], 1, 0.18);
    quest.update(intensity, correct[trial] == 1);
  }
  const WeberFit fit = fit_weber(ratio, arma::ones(200), correct);
  std::printf("threshold %.3f\n", from_log10(quest.estimate().mean, IntensityScale::linear));
  std::printf("w %.3f, 95%% interval %.3f to %.3f\n", fit.w, fit.low, fit.high);
}
