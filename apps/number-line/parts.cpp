#include "number-line/parts.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/store/fields.hpp"

namespace numerus::number_line {
namespace {

std::vector<std::string> table_row(const Model& model, const std::string& label,
                                   const std::vector<Tested>& tested) {
  const auto mean = [&](double (*figure)(const Tested&)) {
    return networks::over_seeds(networks::by_seed(tested, figure)).mean;
  };
  const bool has_shape = tested.front().centers.n_cols > 1;
  return {set_title(model.set),
          label,
          fixed(100 * mean(error_of), 1),
          fixed(mean(r_of), 3),
          fmt::format("{:.3g} of {}", mean(ordered_of), tested.front().along.n_rows - 1),
          fixed(has_shape ? 100 * mean(explained_of) : stats::undefined, 3),
          fixed(mean(weber_of), 3)};
}

bool learn_alike(const Model& one, const Model& other) {
  return std::tie(one.set, one.fewest, one.most) == std::tie(other.set, other.fewest, other.most);
}

}  // namespace

double error_of(const Tested& tested) { return tested.action_error; }
double r_of(const Tested& tested) { return probes::number_correlation(tested.along); }
double ordered_of(const Tested& tested) {
  return static_cast<double>(probes::ordered_steps(tested.along));
}
double explained_of(const Tested& tested) { return tested.explained; }
double weber_of(const Tested& tested) { return tested.weber; }

networks::BySeed each_seed(const std::vector<Json>& results, const char* key) {
  return networks::by_seed(results,
                           [&](const Json& json) { return decoded<double>(json.at(key)); });
}

void tabulate(Lab& lab, const std::vector<Model>& models,
              const std::function<std::string(const Model&)>& label, Results& results) {
  TextTable table{{"Images", "Observer", "Errors (%)", "r", "Rising", "Line (%)", "Weber"}};
  const auto add = [&](const Model& model, const char* observer, const std::string& text,
                       const std::vector<Tested>& tested) {
    table.rows.push_back(table_row(model, text, tested));
    if (std::ranges::count(results.observed, tested.data(), &Observed::tested) > 0) return;
    for (std::size_t k = 0; k < tested.size(); ++k) {
      results.observed.push_back({observer, model, lab.seeds()[k], &tested[k]});
    }
  };
  for (std::size_t k = 0; k < models.size(); ++k) {
    const Model& model = models[k];
    add(model, "trained", label(model), lab.tested(model));
    if (k + 1 < models.size() && learn_alike(model, models[k + 1])) continue;
    const Model plain{
        .set = model.set, .fewest = model.fewest, .most = model.most, .is_main = model.is_main};
    add(plain, "untrained", "Untrained control", lab.untrained_control(plain));
    add(plain, "intensity", "Intensity control", lab.intensity_control(plain));
  }
  results.report.table(
      table,
      "Errors in naming actions, r with number, rising steps between the means of neighbors, "
      "the variance on the first component, and the Weber fraction.");
}

}  // namespace numerus::number_line
