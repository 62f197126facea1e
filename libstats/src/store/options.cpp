#include "numerus/store/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerus/store/words.hpp"
#include "numerus/tables/text.hpp"

namespace numerus {
namespace {

constexpr unsigned max_threads = 1024;

/// A positional option is known by its key.
std::string marked_key(const OptionSpec& spec) {
  return spec.is_positional() ? spec.key : "[[" + spec.key + "]]";
}

[[noreturn]] void refuse(const OptionSpec& spec, const std::string& text, std::string_view wanted) {
  throw UsageError(fmt::format("{} must be {}, not '{}'.", marked_key(spec), wanted, text));
}

void check_range(const OptionSpec& spec, const std::string& text, double value) {
  if ((spec.low_is_open ? value > spec.low : value >= spec.low) &&
      (spec.high_is_open ? value < spec.high : value <= spec.high)) {
    return;
  }
  std::vector<std::string> limits;
  if (std::isfinite(spec.low)) {
    limits.push_back(fmt::format("{} {}", spec.low_is_open ? "above" : "at least", spec.low));
  }
  if (std::isfinite(spec.high)) {
    limits.push_back(fmt::format("{} {}", spec.high_is_open ? "below" : "at most", spec.high));
  }
  refuse(spec, text, joined(limits, " and "));
}

template <class T>
std::optional<T> read_all(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

template <class T>
T parse_whole(const OptionSpec& spec, const std::string& text, T least, T largest) {
  const std::optional<double> real = read_all<double>(text);
  if (!real || *real != std::floor(*real)) refuse(spec, text, "a whole number");
  check_range(spec, text, *real);
  const std::optional<T> value = read_all<T>(text);
  if (!value || *value < least || *value > largest) {
    refuse(spec, text, fmt::format("written in digits, from {} to {}", least, largest));
  }
  return *value;
}

}  // namespace

namespace detail {

double parse_real(const OptionSpec& spec, const std::string& text) {
  const std::optional<double> value = read_all<double>(text);
  if (!value || !std::isfinite(*value)) refuse(spec, text, "a number");
  check_range(spec, text, *value);
  return *value;
}

std::int64_t parse_signed(const OptionSpec& spec, const std::string& text, std::int64_t largest) {
  return parse_whole<std::int64_t>(spec, text, -largest, largest);
}

std::uint64_t parse_unsigned(const OptionSpec& spec, const std::string& text,
                             std::uint64_t largest) {
  return parse_whole<std::uint64_t>(spec, text, 0, largest);
}

std::string parse_text(const OptionSpec& spec, const std::string& text) {
  if (spec.choices.empty()) return text;
  for (const std::string& word : spec.choices) {
    if (tables::equal_ignoring_case(word, text)) return word;
  }
  refuse(spec, text, fmt::format("one of {}", fmt::join(spec.choices, ", ")));
}

std::filesystem::path parse_path(const OptionSpec& spec, const std::string& text) {
  // An unset shell variable must not come to mean the current folder.
  if (text.empty()) refuse(spec, text, "a path");
  return text;
}

}  // namespace detail

Option& Option::one_of(std::vector<std::string> words) {
  spec_->choices = std::move(words);
  return value_name(joined(spec_->choices, "|"));
}

Option OptionSet::flag(const std::string& key, bool& value, const std::string& help) {
  return add({.key = key,
              .help = help,
              .type = OptionType::flag,
              .store = [&value](const auto&, const auto& texts) { value = texts.at(0) != "false"; },
              .values = [&value] { return std::vector<OptionValue>{value}; }})
      .default_text("");
}

Option OptionSet::add(OptionSpec spec) {
  spec.name = spec.key;
  if (!spec.is_positional()) std::ranges::replace(spec.name, '_', '-');
  spec.heading = heading_;
  spec.defaults = spec.values();
  for (const OptionValue& value : spec.defaults)
    spec.default_text +=
        fmt::format("{}{}", spec.default_text.empty() ? "" : ",", option_text(value));
  return Option(specs_.emplace_back(std::move(spec)));
}

void OptionSet::set(const std::string& key, const std::vector<std::string>& texts) {
  const auto spec = std::ranges::find(specs_, key, &OptionSpec::key);
  if (spec == specs_.end()) throw UsageError(fmt::format("there is no option [[{}]].", key));
  if (!spec->is_list && !spec->is_flag() && texts.size() != 1)
    throw UsageError(fmt::format("{} is given more than once.", marked_key(*spec)));
  spec->store(*spec, texts);
  spec->given = true;
  if (spec->given_mark != nullptr) *spec->given_mark = true;
}

void OptionSet::take_changes() {
  for (OptionSpec& spec : specs_) {
    const std::vector<OptionValue> values = spec.values();
    if (values == spec.defaults) continue;
    auto texts = collect<std::string>(values, option_text);
    if (!texts.empty()) spec.store(spec, texts);
    spec.given = true;
  }
}

bool OptionSet::given(const std::string& key) const {
  return std::ranges::any_of(specs_, [&](auto& spec) { return spec.given && spec.key == key; });
}

void OptionSet::check_relations(bool needs) const {
  for (const OptionSpec& spec : specs_) {
    if (!spec.given) continue;
    for (const std::string& other : spec.excludes) {
      if (!given(other)) continue;
      throw UsageError(fmt::format("{} and {} cannot be used together.", marked_key(spec),
                                   marked_key({.key = other})));
    }
    for (const std::string& other : spec.needs) {
      if (needs && !given(other))
        throw UsageError(fmt::format("{} needs [[{}]].", marked_key(spec), other));
    }
  }
}

std::vector<ResolvedOption> OptionSet::resolved() const {
  return collect<ResolvedOption>(specs_, [&](const OptionSpec& spec) {
    return ResolvedOption{spec.key, spec.name, spec.values(), spec.is_list, spec.given};
  });
}

std::string option_text(const OptionValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

Option add_confidence(OptionSet& set, double& confidence) {
  return set.option("confidence", confidence, "The level of intervals").above(0).below(1);
}

Option add_seed(OptionSet& set, std::uint64_t& seed) {
  return set.option("seed", seed, "Seed of the random numbers");
}

Option add_threads(OptionSet& set, unsigned& threads) {
  return set.option("threads", threads, "Threads; results are the same for any count")
      .range(0, max_threads)
      .default_text("all usable cores");
}

}  // namespace numerus
