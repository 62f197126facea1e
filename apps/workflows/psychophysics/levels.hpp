#pragma once

#include <string>
#include <vector>

#include "workflows/psychophysics/quest.hpp"

namespace numerus::app {

/// The levels of a setup. They are handed back as the user wrote them, with no rounding error.
class Levels {
 public:
  /// Throws UsageError for a level that is no number or ratio, or that the scale lacks.
  explicit Levels(const QuestSetup& setup);

  /// The setup's options, with the levels in log10 units.
  [[nodiscard]] const stats::QuestOptions& options() const { return options_; }
  /// An intensity in log10 units, on the setup's scale.
  [[nodiscard]] double on_scale(double intensity) const;
  /// Such as "12:11"; empty if the intensity is no level.
  [[nodiscard]] std::string name(double intensity) const;

 private:
  void add(const std::string& text);
  [[nodiscard]] std::size_t position(double intensity) const;

  stats::QuestOptions options_;
  stats::IntensityScale scale_;
  std::vector<double> values_;
  std::vector<std::string> names_;
};

}  // namespace numerus::app
