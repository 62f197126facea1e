#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <list>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "numerus/core/spelling.hpp"

namespace numerus {

/// Options that are out of range, or make no sense together.
class UsageError : public std::runtime_error {
 public:
  explicit UsageError(const std::string& text) : std::runtime_error(spelled(text)), marked_(text) {}

  /// With the options' keys; see Spelling.
  [[nodiscard]] const char* marked() const { return marked_.what(); }

 private:
  std::runtime_error marked_;  ///< Unlike a string, it is copied without throwing.
};

/// One value of an option, as provenance records it.
using OptionValue = std::variant<bool, std::int64_t, std::uint64_t, double, std::string>;

[[nodiscard]] std::string option_text(const OptionValue& value);

struct ResolvedOption {
  std::string key;
  std::string name;
  std::vector<OptionValue> values;  ///< Empty for an unset optional or an empty list.
  bool is_list = false;
  bool given = false;  ///< False where the default holds.
};

enum class OptionType { flag, integer, real, text, path };

/// What an option declares. It is set through Option.
struct OptionSpec {
  std::string key;  ///< Such as "force_tr". One in capitals is known by its position.
  /// In provenance and on a command line: the key, with - for _.
  std::string name;
  std::string help;
  std::string heading;
  std::string value_name;
  std::string default_text;
  std::vector<std::string> choices;
  std::vector<std::string> excludes;
  std::vector<std::string> needs;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool low_is_open = false;
  bool high_is_open = false;
  OptionType type = OptionType::text;
  bool is_list = false;
  bool one_per_use = false;
  bool splits_at_commas = false;
  bool required = false;
  bool may_be_name = false;
  bool given = false;
  bool* given_mark = nullptr;
  std::vector<OptionValue> defaults;
  std::function<void(const OptionSpec&, const std::vector<std::string>&)> store;
  std::function<std::vector<OptionValue>()> values;

  [[nodiscard]] bool is_positional() const { return key[0] >= 'A' && key[0] <= 'Z'; }
  [[nodiscard]] bool is_flag() const { return type == OptionType::flag; }
  /// Whether it can name a file.
  [[nodiscard]] bool takes_file() const {
    return type == OptionType::path || is_path() || may_be_name;
  }
  [[nodiscard]] bool is_path() const { return value_name == "FILE" || value_name == "PATH"; }
};

/// Refines an option: `command.option("tr", tr, "...", "SECONDS").above(0)`.
class Option {
 public:
  explicit Option(OptionSpec& spec) : spec_(&spec) {}

  Option& required() { return set(spec_->required, true).default_text(""); }
  /// Both ends are allowed.
  Option& range(double low, double high) { return set(spec_->high, high).at_least(low); }
  Option& at_least(double low) { return set(spec_->low, low); }
  Option& above(double low) { return set(spec_->low_is_open, true).at_least(low); }
  Option& below(double high) { return set(spec_->high_is_open, true).set(spec_->high, high); }
  /// Limits a text option to these words, in any letter case.
  Option& one_of(std::vector<std::string> words);
  /// Stands for the value in the help, such as "COLUMN".
  Option& value_name(std::string name) { return set(spec_->value_name, std::move(name)); }
  /// Shown in place of the default value, such as "all cores". Empty shows none.
  Option& default_text(std::string text) { return set(spec_->default_text, std::move(text)); }
  /// A list that is written A,B,C.
  Option& commas() { return set(spec_->splits_at_commas, true).repeated(); }
  /// A list that takes one value each time it is named, and so never swallows a positional.
  Option& repeated() { return set(spec_->one_per_use, true); }
  Option& excludes(const auto&... keys) { return set(spec_->excludes, {keys...}); }
  Option& needs(std::string key) { return set(spec_->needs, {std::move(key)}); }
  /// A path that may also be a known name, such as that of an atlas.
  Option& or_name() { return set(spec_->may_be_name, true); }
  /// Sets `given` where the option is, for one whose default means something else when it is named.
  Option& marks(bool& given) { return set(spec_->given_mark, &given); }
  /// In place of the usual OptionSpec::name.
  Option& named(std::string name) { return set(spec_->name, std::move(name)); }

 private:
  template <class T>
  Option& set(T& field, T value) {
    field = std::move(value);
    return *this;
  }

  OptionSpec* spec_;
};

namespace detail {

template <class T>
struct ItemOf {
  using Type = T;
};
template <class T>
struct ItemOf<std::optional<T>> {
  using Type = T;
};
template <class T>
struct ItemOf<std::vector<T>> {
  using Type = T;
};

// Each throws UsageError for text that is not of the type or not in the option's range.
double parse_real(const OptionSpec& spec, const std::string& text);
std::int64_t parse_signed(const OptionSpec& spec, const std::string& text, std::int64_t largest);
std::uint64_t parse_unsigned(const OptionSpec& spec, const std::string& text,
                             std::uint64_t largest);
std::string parse_text(const OptionSpec& spec, const std::string& text);
std::filesystem::path parse_path(const OptionSpec& spec, const std::string& text);

template <class T>
T parse(const OptionSpec& spec, const std::string& text) {
  if constexpr (std::floating_point<T>) {
    return static_cast<T>(parse_real(spec, text));
  } else if constexpr (std::signed_integral<T>) {
    return static_cast<T>(parse_signed(spec, text, std::numeric_limits<T>::max()));
  } else if constexpr (std::unsigned_integral<T>) {
    return static_cast<T>(parse_unsigned(spec, text, std::numeric_limits<T>::max()));
  } else if constexpr (std::same_as<T, std::filesystem::path>) {
    return parse_path(spec, text);
  } else {
    return parse_text(spec, text);
  }
}

template <class T>
OptionValue recorded(const T& value) {
  if constexpr (std::floating_point<T>) {
    return static_cast<double>(value);
  } else if constexpr (std::signed_integral<T>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::unsigned_integral<T>) {
    return static_cast<std::uint64_t>(value);
  } else {
    return std::string(value);
  }
}

template <class T>
OptionType type_of() {
  if constexpr (std::floating_point<T>) return OptionType::real;
  if constexpr (std::integral<T>) return OptionType::integer;
  return std::same_as<T, std::filesystem::path> ? OptionType::path : OptionType::text;
}

template <class T>
const char* value_name() {
  if constexpr (std::floating_point<T>) return "NUMBER";
  if constexpr (std::integral<T>) return "N";
  return std::same_as<T, std::filesystem::path> ? "PATH" : "TEXT";
}

}  // namespace detail

/// Options that are bound to variables. A struct of options has one function `declare`, from which
/// the command line, study files, provenance and cache keys all follow:
///
///     void declare(OptionSet& set, CountOptions& options) {
///       set.option("skip", options.skip, "Rows to pass over").range(0, 100);
///     }
///
/// The value that a variable has when it is declared is the default.
class OptionSet {
 public:
  /// The options that are declared from here on stand under this title.
  void heading(std::string title) { heading_ = std::move(title); }

  Option flag(const std::string& key, bool& value, const std::string& help);

  /// T is a number, std::string or std::filesystem::path, or a std::optional or std::vector of one.
  /// `value_name` stands for the value in the help.
  template <class T>
  Option option(const std::string& key, T& value, const std::string& help,
                const char* value_name = detail::value_name<typename detail::ItemOf<T>::Type>()) {
    using Item = typename detail::ItemOf<T>::Type;
    constexpr bool is_list = std::same_as<T, std::vector<Item>>;
    const auto store = [&value](const OptionSpec& spec, const std::vector<std::string>& texts) {
      if constexpr (is_list) {
        value.clear();
        for (const std::string& text : texts) value.push_back(detail::parse<Item>(spec, text));
      } else {
        value = detail::parse<Item>(spec, texts.at(0));
      }
    };
    const auto values = [&value] {
      std::vector<OptionValue> found;
      if constexpr (is_list) {
        found.reserve(value.size());
        for (const Item& item : value) found.push_back(detail::recorded(item));
      } else if constexpr (std::same_as<T, Item>) {
        found.push_back(detail::recorded(value));
      } else if (value) {
        found.push_back(detail::recorded(*value));
      }
      return found;
    };
    return add({.key = key,
                .help = help,
                .value_name = value_name,
                .type = detail::type_of<Item>(),
                .is_list = is_list,
                .store = store,
                .values = values});
  }

  /// The name of a table's column, or several with commas between them.
  template <class T>
  Option column(const std::string& key, T& value, const std::string& help) {
    Option added = option(key, value, help, "COLUMN");
    return std::same_as<T, std::string> ? added : added.commas();
  }

  template <class T>
  Option file(const std::string& key, T& value, const std::string& help) {
    return option(key, value, help, "FILE");
  }

  /// One of several words, each standing for a value, usually of an enum or an optional enum.
  template <class T>
  Option choice(const std::string& key, T& value,
                const std::vector<std::pair<std::string, std::type_identity_t<T>>>& meanings,
                const std::string& help) {
    std::vector<std::string> words;
    words.reserve(meanings.size());
    for (const auto& meaning : meanings) words.push_back(meaning.first);
    const auto store = [&value, meanings](const auto& spec, const auto& texts) {
      const std::string chosen = detail::parse_text(spec, texts[0]);
      for (const auto& [word, meaning] : meanings) {
        if (word == chosen) value = meaning;
      }
    };
    const auto values = [&value, meanings]() -> std::vector<OptionValue> {
      for (const auto& [word, meaning] : meanings) {
        if (meaning == value) return {word};
      }
      return {};
    };
    return add({.key = key, .help = help, .store = store, .values = values})
        .one_of(std::move(words));
  }

  [[nodiscard]] const std::list<OptionSpec>& specs() const { return specs_; }

  /// Stores what a user wrote. Throws UsageError for text that the option does not take.
  void set(const std::string& key, const std::vector<std::string>& texts);
  /// Counts each variable that has left its default as given, and checks it as set() would.
  void take_changes();
  [[nodiscard]] bool given(const std::string& key) const;
  /// Throws UsageError if a given option excludes another, or with `needs`, lacks one.
  void check_relations(bool needs = true) const;
  [[nodiscard]] std::vector<ResolvedOption> resolved() const;

 private:
  Option add(OptionSpec spec);

  std::string heading_ = "Options";
  std::list<OptionSpec> specs_;
};

/// Holds options that were set in code to their declaration. Throws UsageError if they break it.
template <class Options>
std::vector<ResolvedOption> resolve_options(const Options& options) {
  Options bound;
  OptionSet set;
  declare(set, bound);
  bound = options;
  set.take_changes();
  // An option that another needs may have been left at its default on purpose.
  set.check_relations(/*needs=*/false);
  return set.resolved();
}

// The options that mean the same everywhere.
Option add_confidence(OptionSet& set, double& confidence);
Option add_seed(OptionSet& set, std::uint64_t& seed);
Option add_threads(OptionSet& set, unsigned& threads);

}  // namespace numerus
