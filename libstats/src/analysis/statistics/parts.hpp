// What several tests share, and the parts of tests that have files of their own.
#pragma once

#include <cstddef>
#include <string>

#include "numerus/analysis/statistics.hpp"
#include "numerus/stats/contrasts.hpp"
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

void add_alternative(OptionSet& set, stats::Alternative& alternative, const std::string& help);
void add_type(OptionSet& set, stats::SumOfSquares& type);
void add_contrasts(OptionSet& set, ModelTestOptions& options);
/// [[column]], [[by]] and the other ways to name one or two samples.
void add_samples(OptionSet& set, SampleOptions& options);

/// Throws UsageError unless a table can be saved under this name, which may be empty.
void check_table_name(const TableInput& input, const std::filesystem::path& file,
                      const std::string& key);

/// "z = 2.10, p = 0.036" where `df` is infinite, and otherwise "t(17) = ...".
[[nodiscard]] std::string wald_text(double t, double df, double p);
/// The cells t, df and p, or z and p.
void add_wald_cells(Section& record, double t, double df, double p);
/// For a logit or log link, the cells of the odds ratio or rate ratio.
void add_ratio_cells(Section& record, const stats::MixedOptions& link, double estimate,
                     stats::Interval interval, double confidence);

/// Adds the means and comparisons that the options name, among the model's `factors`. Returns the
/// factors of the last.
std::vector<std::string> report_contrasts(const ModelTestOptions& options,
                                          const stats::FittedMeans& fit,
                                          const std::vector<stats::Variable>& factors,
                                          const stats::MixedOptions& link, Result& result);

/// With a note on each that is in doubt.
void report_assumptions(const stats::Assumptions& checks, const std::string& if_variances_differ,
                        Result& result);

/// An inverse efficiency score for each group of trials.
[[nodiscard]] Descriptives describe_trials(const DescribeOptions& options,
                                           const tables::Table& table);

}  // namespace numerus::analysis
