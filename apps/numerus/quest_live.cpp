#include <istream>
#include <ostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "numerus/analysis/psychophysics.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {
namespace {

[[noreturn]] void refuse(std::string cause) { throw InputError({.cause = std::move(cause)}); }

void add_trial(analysis::LiveQuest& quest, const std::string& line) {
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
  quest.add(answer->is_boolean() ? answer->get<bool>() : *answer == 1,
            shown == trial.end() ? std::nullopt : std::optional(shown->get<double>()));
}

}  // namespace

std::size_t serve_quest(const analysis::QuestSetup& setup, std::istream& in, std::ostream& out) {
  analysis::LiveQuest quest(setup);
  const auto send = [&](const Json& json) { out << json.dump() << '\n' << std::flush; };
  send(quest.state());

  std::size_t refused = 0;
  std::string line;
  for (std::size_t number = 1; out && std::getline(in, line); ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      add_trial(quest, line);
      send(quest.state());
    } catch (const InputError& error) {
      ++refused;
      send({{"error", fmt::format("line {}: {}", number, spelled(error.problem().cause))}});
    }
  }
  return refused;
}

}  // namespace numerus::app
