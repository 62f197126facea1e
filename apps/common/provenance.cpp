#include "common/provenance.hpp"

#include <set>

#include <nlohmann/json.hpp>

#include "numerus/core/threads.hpp"
#include "numerus/core/version.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::app {
namespace {

namespace fs = std::filesystem;

Json options_json(const Invocation& invocation) {
  const OptionValue empty_text = std::string();  // The default of an option that is not set.
  Json options = Json::object();
  for (const ResolvedOption& option : invocation.options) {
    Json values = Json::array();
    for (const OptionValue& value : option.values) {
      std::visit([&](const auto& held) { values.push_back(held); }, value);
    }
    Json& entry = options[option.name.substr(option.name.find_first_not_of('-'))];
    if (option.is_list) {
      entry = values;
    } else if (!values.empty() && (option.given || option.values[0] != empty_text)) {
      entry = values[0];
    }
  }
  return options;
}

Json inputs_json(const std::vector<fs::path>& inputs, unsigned threads) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const fs::path& input : inputs) {
    if (seen.insert(input).second) files.push_back(input);
  }
  std::vector<Json> entries(files.size());
  parallel_for(files.size(), threads, [&](size_t k, unsigned) {
    entries[k]["file"] = files[k].string();
    if (files[k] != "-" && fs::is_regular_file(files[k])) {
      entries[k]["bytes"] = fs::file_size(files[k]);
      entries[k]["xxh3"] = tables::hash_file(files[k]);
    }
    tables::ReadWatch::check_unchanged(files[k]);
  });
  return entries;
}

}  // namespace

Json provenance(const Invocation& invocation, const std::vector<fs::path>& inputs,
                unsigned threads) {
  const Json options = options_json(invocation);
  return {{"version", version()},
          {"command", invocation.command_line()},
          {"options", options},
          {"seed", options.contains("seed") ? options["seed"] : Json()},
          {"inputs", inputs_json(inputs, threads)}};
}

}  // namespace numerus::app
