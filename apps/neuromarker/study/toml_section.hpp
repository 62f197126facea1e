#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "numerus/core/error.hpp"
#include "numerus/core/spelling.hpp"
#include "numerus/stats/inference.hpp"
#include "numerus/store/options.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::neuromarker::study {

/// A table of a TOML file. Each reader leaves its value alone where the key is absent.
class TomlSection {
 public:
  TomlSection(const toml::table& table, std::filesystem::path file)
      : table_(&table), file_(std::move(file)) {}

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy = {}) const {
    refuse_at(*table_, cause, remedy);
  }

  void text(const std::string& key, std::string& value) {
    if (const toml::node* node = find(key)) value = text_of(*node, key);
  }

  /// One text, or a list of them.
  void texts(const std::string& key, std::vector<std::string>& values) {
    const toml::node* node = find(key);
    if (node == nullptr) return;
    values.clear();
    if (!node->is_array()) return values.push_back(text_of(*node, key));
    for (const toml::node& item : *node->as_array()) values.push_back(text_of(item, key));
  }

  template <class Path>
  void path(const std::string& key, Path& value) {
    if (const toml::node* node = find(key)) value = beside_file(text_of(*node, key));
  }

  template <class Path>
  void paths(const std::string& key, std::vector<Path>& values) {
    std::vector<std::string> names;
    texts(key, names);
    if (!names.empty()) values.clear();
    for (const std::string& name : names) values.push_back(beside_file(name));
  }

  /// A file if there is one of that name, and otherwise the text as it is.
  void name_or_path(const std::string& key, std::string& value) {
    if (const toml::node* node = find(key)) value = file_if_any(text_of(*node, key));
  }

  using KeyTest = std::function<bool(const std::string&)>;

  [[nodiscard]] static KeyTest all_but(std::set<std::string> keys) {
    return [keys = std::move(keys)](const std::string& key) { return !keys.contains(key); };
  }

  /// Reads the options of a command, each under its key.
  void options(OptionSet& set, const KeyTest& takes = all_but({})) {
    for (const OptionSpec& spec : set.specs()) {
      const toml::node* node = takes(spec.key) ? find(spec.key) : nullptr;
      if (node == nullptr) continue;
      if (node->is_array() && !spec.is_list)
        refuse_at(*node, spec.key + " must be one value, not a list");
      std::vector<std::string> values;
      if (spec.is_flag()) {
        bool value = false;
        flag(spec.key, value);
        values = {value ? "true" : "false"};
      } else {
        texts(spec.key, values);
      }
      for (std::string& value : values)
        value = spec.may_be_name ? file_if_any(value) : spec.is_path() ? beside_file(value) : value;
      try {
        set.set(spec.key, values);
      } catch (const UsageError& error) {
        const std::string cause = spelled(error.marked(), [](auto& key, auto&) { return key; });
        refuse_at(*node, cause.substr(0, cause.size() - 1));
      }
    }
  }

  void flag(const std::string& key, bool& value) {
    const toml::node* node = find(key);
    if (node == nullptr) return;
    if (!node->is_boolean()) refuse_at(*node, key + " must be true or false, without quotes");
    value = node->as_boolean()->get();
  }

  template <class Number>
  void number(const std::string& key, Number& value, double low, double high) {
    const toml::node* node = find(key);
    if (node == nullptr) return;
    const double read = node->value_or(stats::undefined);
    if (!(read >= low && read <= high)) {
      refuse_at(*node, fmt::format("{} must be a number from {} to {}", key, low, high));
    }
    value = read;
  }

  template <class Count>
  void count(const std::string& key, Count& value, std::int64_t low, std::int64_t high) {
    const toml::node* node = find(key);
    if (node == nullptr) return;
    const std::optional<std::int64_t> read = node->value_exact<std::int64_t>();
    if (!read || *read < low || *read > high) {
      refuse_at(*node, fmt::format("{} must be a whole number from {} to {}", key, low, high));
    }
    value = static_cast<std::uint64_t>(*read);
  }

  template <class Meaning>
  void choice(const std::string& key, Meaning& value,
              const std::vector<std::pair<std::string, std::type_identity_t<Meaning>>>& meanings) {
    const toml::node* node = find(key);
    if (node == nullptr) return;
    std::vector<std::string> words;
    for (const auto& [word, meaning] : meanings) {
      words.push_back(word);
      if (!tables::equal_ignoring_case(word, text_of(*node, key))) continue;
      value = meaning;
      return;
    }
    refuse_at(*node, fmt::format("{} must be one of {}", key, tables::list_some(words, 20)));
  }

  /// Calls `read(section)` if the table is there, and refuses any key that it did not ask for.
  template <class Read>
  void section(const std::string& key, Read read) {
    if (const toml::node* node = find(key)) visit(*node, key, read);
  }

  /// The same for each [[key]].
  template <class Read>
  void sections(const std::string& key, Read read) {
    const toml::node* node = find(key);
    if (node == nullptr) return;
    if (!node->is_array()) {
      refuse_at(*node, key + " must be a list of tables",
                fmt::format("Start each with the line [[ {} ]].", key));
    }
    for (const toml::node& item : *node->as_array()) visit(item, key, read);
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> names;
    for (const auto& [key, node] : *table_) names.emplace_back(key.str());
    return names;
  }

  void refuse_unknown_keys() const {
    for (const auto& [key, node] : *table_) {
      if (std::ranges::count(known_, key.str()) > 0) continue;
      const std::optional<std::string> nearest = tables::nearest_name(key.str(), known_);
      refuse_at(node, fmt::format("unknown key '{}'", key.str()),
                nearest ? fmt::format("Did you mean '{}'?", *nearest)
                        : fmt::format("The keys here are {}.", tables::list_some(known_, 40)));
    }
  }

 private:
  [[noreturn]] void refuse_at(const toml::node& node, const std::string& cause,
                              const std::string& remedy = {}) const {
    throw InputError({file_, fmt::format("line {}", node.source().begin.line), cause, remedy});
  }

  const toml::node* find(const std::string& key) {
    if (std::ranges::count(known_, key) == 0) known_.push_back(key);
    return table_->get(key);
  }

  /// IDs, sessions and codes such as -9999 are often typed without quotes.
  [[nodiscard]] std::string text_of(const toml::node& node, const std::string& key) const {
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
    if (!node.is_string()) refuse_at(node, key + " must be text in quotes");
    return node.as_string()->get();
  }

  [[nodiscard]] std::string beside_file(const std::string& name) const {
    return name.empty() ? name : (file_.parent_path() / name).string();
  }

  [[nodiscard]] std::string file_if_any(const std::string& name) const {
    std::error_code absent;
    const bool is_file =
        name.find('/') != std::string::npos || std::filesystem::exists(beside_file(name), absent);
    return is_file ? beside_file(name) : name;
  }

  template <class Read>
  void visit(const toml::node& node, const std::string& key, Read& read) const {
    if (!node.is_table()) refuse_at(node, key + " must be a table of keys");
    TomlSection inner(*node.as_table(), file_);
    read(inner);
    inner.refuse_unknown_keys();
  }

  const toml::table* table_;
  std::filesystem::path file_;
  std::vector<std::string> known_;
};

}  // namespace numerus::neuromarker::study
