#pragma once

#include <string>
#include <vector>

#include "numerus/preprocess/run.hpp"
#include "workflows/preprocess/target.hpp"

// What reports and tables say of preprocessing.
namespace numerus::app {

[[nodiscard]] FitScores fit_scores(const preprocess::AnatomyFit& fit);
[[nodiscard]] FitScores fit_scores(const preprocess::RunFit& fit);

[[nodiscard]] std::vector<KeyFigure> fit_key_figures(const preprocess::AnatomyFit& fit);
[[nodiscard]] std::vector<KeyFigure> fit_key_figures(const preprocess::RunFit& fit);

/// Outlines over slices, for each registration.
[[nodiscard]] std::vector<RunFigure> outline_figures(const preprocess::AnatomyFit& fit,
                                                     const Target& target, unsigned threads);
[[nodiscard]] std::vector<RunFigure> outline_figures(const preprocess::RunFit& fit,
                                                     const preprocess::Anatomy& anatomy,
                                                     const Target& target, unsigned threads);

/// Sentences for a methods paragraph, each followed by a space.
[[nodiscard]] std::string preprocessing_methods(const preprocess::RunFit& fit,
                                                const Target& target);

}  // namespace numerus::app
