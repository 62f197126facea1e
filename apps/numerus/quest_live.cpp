#include <istream>
#include <ostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "numerus/analysis/psychophysics.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {
namespace {

using analysis::Levels;

[[noreturn]] void refuse(std::string cause) { throw InputError({.cause = std::move(cause)}); }

Json state(const stats::QuestEstimate& estimate, const Levels& levels) {
  const bool usable = estimate.flag == stats::FitFlag::none;
  const auto unless_flagged = [&](double value) {
    return usable ? Json(levels.on_scale(value)) : Json();
  };
  Json json;
  json["trial"] = estimate.trials + 1;
  json["intensity"] = levels.on_scale(estimate.next);
  if (const std::string name = levels.name(estimate.next); !name.empty()) json["level"] = name;
  json["threshold"] = unless_flagged(estimate.mean);
  json["low"] = unless_flagged(estimate.low);
  json["high"] = unless_flagged(estimate.high);
  json["mean"] = estimate.mean;
  json["sd"] = estimate.sd;
  json["mode"] = estimate.mode;
  json["median"] = estimate.median;
  json["next"] = estimate.next;
  json["flag"] = usable ? Json() : Json(flag_name(estimate.flag));
  return json;
}

void add_trial(stats::Quest& quest, const std::string& line, stats::IntensityScale scale) {
  const Json trial = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!trial.is_object()) refuse(R"(expected a JSON object such as {"correct": true})");
  // Other keys pass, but a misspelled intensity would put the trial at the wrong level.
  for (const auto& item : trial.items()) {
    if (item.key() != "intensity" && tables::nearest_name(item.key(), {"intensity"})) {
      refuse(fmt::format(R"(unknown key "{}"; did you mean "intensity"?)", item.key()));
    }
  }
  // Psychtoolbox calls it the response.
  const auto answer = trial.find(trial.contains("correct") ? "correct" : "response");
  if (answer == trial.end() || !(answer->is_boolean() || *answer == 0 || *answer == 1)) {
    refuse(R"("correct" must be true, false, 1 or 0)");
  }
  const auto shown = trial.find("intensity");
  if (shown != trial.end() && !shown->is_number()) refuse(R"("intensity" must be a number)");
  quest.update(shown == trial.end() ? quest.next() : to_log10(shown->get<double>(), scale),
               answer->is_boolean() ? answer->get<bool>() : *answer == 1);
}

}  // namespace

std::size_t serve_quest(const analysis::QuestSetup& setup, std::istream& in, std::ostream& out) {
  const Levels levels(setup);
  stats::Quest quest(levels.options());
  const auto send = [&](const Json& json) { out << json.dump() << '\n' << std::flush; };
  send(state(quest.estimate(), levels));

  std::size_t refused = 0;
  std::string line;
  for (std::size_t number = 1; out && std::getline(in, line); ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      add_trial(quest, line, setup.scale);
      send(state(quest.estimate(), levels));
    } catch (const InputError& error) {
      ++refused;
      send({{"error", fmt::format("line {}: {}", number, spelled(error.problem().cause))}});
    }
  }
  return refused;
}

}  // namespace numerus::app
