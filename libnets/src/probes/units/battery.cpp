#include <algorithm>

#include "numerus/core/threads.hpp"
#include "numerus/probes/battery.hpp"

namespace numerus::probes {

std::vector<LayerRetest> retest(const Protocol& protocol, const Subject& subject,
                                const std::vector<LayerUnits>& found, const UnitOptions& options) {
  const UnitDesign& fresh = protocol.fresh;
  const std::vector<Retest> again = retest_units(subject.source, fresh, found, options);
  const arma::mat cues =
      subject.cues(arma::uvec(fresh.images.memptr(), again.front().sample.any.n_cols));
  std::vector<LayerRetest> layers(again.size());
  // A readout takes about 100 MB.
  const unsigned threads = std::min(thread_count(options.threads), 4U);
  parallel_for(layers.size(), threads, [&](std::size_t k, unsigned) {
    const UnitSample& sample = again[k].sample;
    layers[k] = {again[k].still_selective,
                 again[k].same_preference,
                 again[k].curves,
                 strongest_tuning(sample.selective, fresh, cues),
                 observe_with_units(sample.selective, fresh, cues, options.seed),
                 observe_with_units(sample.any, fresh, cues, options.seed)};
  });
  return layers;
}

Measures run_battery(const Protocol& protocol, const Subject& subject, const UnitOptions& options) {
  const auto stage = [&](std::size_t first, std::size_t steps) {
    return UnitOptions{protocol.alpha, options.seed, options.threads,
                       part_of(options.progress, first, steps, 10)};
  };
  Measures measures = {find_number_units(subject.source, protocol.design, stage(0, 6))};
  measures.retests = retest(protocol, subject, measures.units, stage(6, 3));
  if (protocol.ellipses.empty()) return measures;
  measures.ellipses =
      responses_by_preference(subject.source, protocol.ellipses, measures.units, stage(9, 1));
  return measures;
}

arma::vec preference_counts(const UnitGroup& group) {
  arma::vec counts(group.curves.n_rows);
  for (const arma::uword level : group.preferred) ++counts(level);
  return counts;
}

}  // namespace numerus::probes
