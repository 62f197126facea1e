#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/parts.hpp"
#include "numerus/tables/text.hpp"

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

void add_alternative(OptionSet& set, stats::Alternative& alternative, const std::string& help) {
  using enum stats::Alternative;
  set.choice("alternative", alternative,
             {{"two-sided", two_sided}, {"less", less}, {"greater", greater}}, help);
}

void add_type(OptionSet& set, stats::SumOfSquares& type) {
  using stats::SumOfSquares;
  set.choice("type", type,
             {{"1", SumOfSquares::type1},
              {"2", SumOfSquares::type2},
              {"3", SumOfSquares::type3},
              {"I", SumOfSquares::type1},
              {"II", SumOfSquares::type2},
              {"III", SumOfSquares::type3}},
             "The type of the sums of squares, or of the tests of terms");
}

void add_contrasts(OptionSet& set, ModelTestOptions& options) {
  using stats::Adjustment;
  set.option("contrasts", options.contrasts,
             "Compare all pairs of means: of A, of A:B, or of 'A|B', which is A within each B. "
             "A=trend, or weights as in 'A=2 -1 -1', plans other contrasts",
             "FACTORS")
      .commas();
  add_adjust(set, options.adjustment,
             {Adjustment::tukey, Adjustment::holm, Adjustment::fdr, Adjustment::bonferroni,
              Adjustment::none},
             "The correction of the contrasts");
}

void check_table_name(const TableInput& input, const std::filesystem::path& file,
                      const std::string& key) {
  const std::string ending = tables::lower_case(file.extension().string());
  input.source().protect_from(file);
  if (!ending.empty() && ending != ".tsv" && ending != ".txt")
    throw UsageError(fmt::format(
        "[[{}]] writes tab-separated text, so the name must end in .tsv or .txt.", key));
}

std::string wald_text(double t, double df, double p) {
  return fmt::format("{} = {}, {}", std::isinf(df) ? "z" : "t(" + df_text(df) + ")", fixed(t, 2),
                     p_clause(p));
}

void add_wald_cells(Section& record, double t, double df, double p) {
  std::isinf(df) ? record.ratio("z", "z", t) : record.ratio("t", "t", t).count("df", "df", df);
  record.p("p", "p", p);
}

void add_ratio_cells(Section& record, const stats::MixedOptions& link, double estimate,
                     stats::Interval interval, double confidence) {
  if (link.family == stats::Family::normal || link.probit) return;
  const bool of_odds = link.family == stats::Family::binomial;
  const std::string key = of_odds ? "odds_ratio" : "rate_ratio";
  record.real(key, of_odds ? "Odds ratio" : "Rate ratio", std::exp(estimate))
      .interval(key + "_", confidence, {std::exp(interval.low), std::exp(interval.high)});
}

void report_assumptions(const stats::Assumptions& checks, const std::string& if_variances_differ,
                        Result& result) {
  const auto& [normality, variances] = checks;
  result.summary.value("shapiro_w", normality.w)
      .value("shapiro_p", normality.p)
      .value("levene_f", variances.f)
      .value("levene_p", variances.p);
  if (!std::isnan(normality.p)) {
    result.prose.push_back(fmt::format(
        "Normal residuals (Shapiro-Wilk): W = {}, {}.{}", fixed(normality.w, 3),
        p_clause(normality.p),
        normality.p < 0.05 ? " They depart from normal, which matters most in a small sample."
                           : ""));
  }
  if (std::isnan(variances.p)) return;
  result.prose.push_back(fmt::format("Equal variances (Levene): F({}, {}) = {}, {}.{}",
                                     df_text(variances.df), df_text(variances.error_df),
                                     fixed(variances.f, 2), p_clause(variances.p),
                                     variances.p < 0.05 ? spelled(if_variances_differ) : ""));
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
