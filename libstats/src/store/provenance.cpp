#include "numerus/store/provenance.hpp"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "numerus/core/threads.hpp"
#include "numerus/core/version.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/loan.hpp"

namespace numerus {
namespace {

namespace fs = std::filesystem;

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
    }
    if (entries[k].contains("bytes") || tables::find_loan(files[k]))
      entries[k]["xxh3"] = tables::hash_file(files[k]);
    tables::ReadWatch::check_unchanged(files[k]);
  });
  return entries;
}

}  // namespace

bool Invocation::given(const std::string& key) const {
  return std::ranges::any_of(
      options, [&](const ResolvedOption& option) { return option.given && option.key == key; });
}

std::string Invocation::command_line() const {
  if (!call.empty()) return call;
  auto words = collect<std::string>(arguments, shell_quoted);
  return joined(words, " ");
}

std::string shell_quoted(const std::string& word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

void Invocation::record(const std::string& key, std::vector<OptionValue> values) {
  const auto option = std::ranges::find(options, key, &ResolvedOption::key);
  if (option != options.end()) option->values = std::move(values);
}

Json options_json(const std::vector<ResolvedOption>& resolved) {
  const OptionValue empty_text = std::string();  // The default of an option that is not set.
  Json options = Json::object();
  for (const ResolvedOption& option : resolved) {
    Json values = Json::array();
    for (const OptionValue& value : option.values) {
      std::visit([&](const auto& held) { values.push_back(held); }, value);
    }
    Json& entry = options[option.name];
    if (option.is_list) {
      entry = values;
    } else if (!values.empty() && (option.given || option.values[0] != empty_text)) {
      entry = values[0];
    }
  }
  return options;
}

Json provenance(const Invocation& invocation, const std::vector<fs::path>& inputs,
                unsigned threads) {
  const Json options = options_json(invocation.options);
  return {{"version", version()},
          {"command", invocation.command_line()},
          {"options", options},
          {"seed", options.contains("seed") ? options["seed"] : Json()},
          {"inputs", inputs_json(inputs, threads)}};
}

std::string json_text(const Json& json) {
  // Names and cells are the user's bytes, which need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace numerus
