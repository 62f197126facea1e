// What several tests share, and the parts of tests that have files of their own.
#pragma once

#include <cstddef>
#include <string>

#include "numerus/analysis/statistics.hpp"
#include "numerus/stats/inference.hpp"

namespace numerus::analysis {

void add_permutations(OptionSet& set, stats::PermutationOptions& permutations);

void add_adjust(OptionSet& set, stats::Adjustment& adjustment,
                std::initializer_list<stats::Adjustment> choices, const std::string& help);

/// "Holm's correction", and so on.
[[nodiscard]] std::string adjustment_text(stats::Adjustment adjustment);

/// As the option spells it.
[[nodiscard]] std::string adjustment_word(stats::Adjustment adjustment);

/// A sentence lists at most this many terms or contrasts.
inline constexpr std::size_t most_clauses = 15;

/// Adds the means and comparisons of the contrasts that the options name.
void report_contrasts(const AnovaOptions& options, unsigned threads, Anova& analysis);

/// An inverse efficiency score for each group of trials.
[[nodiscard]] Descriptives describe_trials(const DescribeOptions& options,
                                           const tables::Table& table);

}  // namespace numerus::analysis
