#include "workflows/psychophysics/levels.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "numerus/stats/weber.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {

using stats::IntensityScale;

Levels::Levels(const QuestSetup& setup) : options_(setup.options), scale_(setup.scale) {
  options_.levels.clear();
  for (const std::string& text : setup.levels) {
    if (text != "neuromarker") {
      add(text);
      continue;
    }
    for (const auto [larger, smaller] : stats::neuromarker_ratios)
      add(fmt::format("{}:{}", larger, smaller));
  }
}

void Levels::add(const std::string& text) {
  const auto number_in = [&](const std::string& part) {
    const double value = tables::parse_number(part).value_or(arma::datum::nan);
    if (std::isfinite(value)) return value;
    throw UsageError(
        fmt::format("--levels: '{}' is not a number, a ratio such as 12:11, or neuromarker", text));
  };
  const std::size_t colon = text.find(':');
  const IntensityScale written = colon == std::string::npos ? scale_ : IntensityScale::ratio;
  double value = number_in(text.substr(0, colon));
  if (colon != std::string::npos)
    value = stats::number_ratio(value, number_in(text.substr(colon + 1)));
  try {
    options_.levels.push_back(stats::to_log10(value, written));
  } catch (const InputError& error) {
    throw UsageError(fmt::format("--levels: {}, and '{}' is not", error.problem().cause, text));
  }
  values_.push_back(written == scale_ ? value : stats::from_log10(options_.levels.back(), scale_));
  names_.push_back(text);
}

std::size_t Levels::position(double intensity) const {
  return std::ranges::find(options_.levels, intensity) - options_.levels.begin();
}

double Levels::on_scale(double intensity) const {
  const std::size_t level = position(intensity);
  return level < values_.size() ? values_[level] : stats::from_log10(intensity, scale_);
}

std::string Levels::name(double intensity) const {
  const std::size_t level = position(intensity);
  return level < names_.size() ? names_[level] : "";
}

}  // namespace numerus::app
