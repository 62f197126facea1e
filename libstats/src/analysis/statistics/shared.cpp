#include <algorithm>

#include <fmt/format.h>

#include "analysis/statistics/parts.hpp"

namespace numerus::analysis {
namespace {

struct AdjustmentWords {
  stats::Adjustment adjustment;
  const char* word;
  const char* text;
};

const AdjustmentWords& words_of(stats::Adjustment adjustment) {
  using enum stats::Adjustment;
  static constexpr std::array<AdjustmentWords, 5> all = {
      {{holm, "holm", "Holm's correction"},
       {bonferroni, "bonferroni", "Bonferroni's correction"},
       {fdr, "fdr", "the Benjamini-Hochberg correction"},
       {tukey, "tukey", "Tukey's correction"},
       {none, "none", "no correction"}}};
  return *std::ranges::find(all, adjustment, &AdjustmentWords::adjustment);
}

}  // namespace

void add_permutations(OptionSet& set, stats::PermutationOptions& permutations) {
  set.option("permutations", permutations.count, "Also give p from this many permutations")
      .range(0, 1e9);
  add_seed(set, permutations.seed);
}

void add_adjust(OptionSet& set, stats::Adjustment& adjustment,
                std::initializer_list<stats::Adjustment> choices, const std::string& help) {
  std::vector<std::pair<std::string, stats::Adjustment>> meanings;
  for (const stats::Adjustment choice : choices)
    meanings.emplace_back(adjustment_word(choice), choice);
  set.choice("adjust", adjustment, meanings, help);
}

std::string cell_text(const std::vector<std::string>& factors,
                      const std::vector<std::string>& levels) {
  std::string text;
  for (std::size_t k = 0; k < std::min(factors.size(), levels.size()); ++k) {
    text += fmt::format("{}{} {}", k == 0 ? "" : ", ", factors[k], levels[k]);
  }
  return text;
}

std::string adjustment_text(stats::Adjustment adjustment) { return words_of(adjustment).text; }

std::string adjustment_word(stats::Adjustment adjustment) { return words_of(adjustment).word; }

}  // namespace numerus::analysis
