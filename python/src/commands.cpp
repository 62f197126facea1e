#include "commands.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "fmri/commands.hpp"
#include "networks/stimuli/command.hpp"
#include "neuromarker/commands.hpp"
#include "number-units/run.hpp"
#include "numerus/cohort/masker.hpp"
#include "numerus/commands.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::python {
namespace {

using app::Command;

struct Group {
  std::string_view name;
  void (*add)(Command&);
};

void add_battery(Command& root) {
  app::add_number_units_stimuli(root);
  units::add_analyze(root, /*takes_functions=*/true);
}

constexpr std::array groups = {Group{"cpm", app::add_cpm},
                               Group{"edges", app::add_edges},
                               Group{"simulate", app::add_simulate},
                               Group{"quest", app::add_quest},
                               Group{"weber", app::add_weber},
                               Group{"psychometric", app::add_psychometric},
                               Group{"stats", app::add_stats},
                               Group{"fmri", app::add_fmri_commands},
                               Group{"neuromarker", app::add_neuromarker_commands},
                               Group{"enumeration", app::add_enumeration_stimuli},
                               Group{"number-line", app::add_number_line_stimuli},
                               Group{"number-units", add_battery}};

void add_group(Command& root, const Group& group) {
  const auto part = std::ranges::find(app::parts, group.name, &app::Part::name);
  group.add(part == app::parts.end() ? root : root.subcommand(part->name, part->summary));
}

Json specs_json(const Command& command) {
  constexpr std::array types = {"flag", "integer", "real", "text", "path"};
  Json options = Json::array();
  for (const OptionSpec& spec : command.specs()) {
    // Another spelling of a flag would be the same keyword.
    if (spec.name.find('_') != std::string::npos && !spec.is_positional()) continue;
    const ResolvedOption by_default = {spec.key, "value", spec.defaults, spec.is_list};

    options.push_back(
        {{"key", spec.key},
         {"keyword", tables::lower_case(spec.key)},
         {"type", spec.takes_file() ? "path" : types.at(static_cast<int>(spec.type))},
         {"is_list", spec.is_list},
         {"splits_at_commas", spec.splits_at_commas},
         {"is_positional", spec.is_positional()},
         {"required", spec.required && !(spec.key == "out" && command.out_holds_results)},
         {"choices", spec.choices},
         {"default", options_json({by_default})["value"]},
         {"default_text", spec.default_text},
         {"value_name", spec.value_name},
         {"heading", spec.heading},
         {"help", spelled(spec.help)}});
  }
  return options;
}

Json command_json(Command& command) {
  Json children = Json::object();
  for (Command& child : command.subcommands()) children[child.name()] = command_json(child);
  return {{"summary", command.summary()},
          {"runs", command.action() != nullptr},

          {"options", specs_json(command)},
          {"commands", children}};
}

}  // namespace

Command& find_command(Command& root, const std::vector<std::string>& words) {
  root.only = words.back();
  for (const Group& group : groups) {
    if (group.name == words.at(0)) add_group(root, group);
  }
  Command* command = &root;
  for (const std::string& word : words) {
    const auto child = std::ranges::find(command->subcommands(), word, &Command::name);
    if (child == command->subcommands().end()) throw UsageError("there is no command " + word);
    command = &*child;
  }
  return *command;
}

Json declarations() {
  Command root("numerus", "");
  for (const Group& group : groups) add_group(root, group);
  Command& masker = root.subcommand("masker", "");
  declare(masker, masker.make<cohort::MaskerOptions>());
  return command_json(root);
}

std::string as_keyword(const std::string& key, const std::string& value) {
  if (value.empty()) return key;
  const bool stands_for_a_value =
      value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == value.npos;
  const bool is_bare = stands_for_a_value || value[0] == '\'' || tables::parse_number(value);
  return key + (is_bare ? "=" + value : "='" + value + "'");
}

}  // namespace numerus::python
