#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "numerus/analysis/edges.hpp"
#include "numerus/core/version.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

constexpr double level = 0.05;

template <class Item>
arma::vec family_wise_ps(const std::vector<Item>& items) {
  return collect<double>(items, &Item::p_family_wise);
}

Section tests_table(const EdgeFindings& found) {
  const stats::EdgeTestResult& result = found.result;
  Section table("tests");
  const auto add = [&](const char* key, const std::string& name, const arma::vec& all) {
    const arma::vec p = all(arma::find_finite(all));
    const arma::uword below = arma::accu(p < level);
    table.next_row()
        .value("test", key)
        .text("", "Test", name)
        .cell("tested", "Tested", p.n_elem, grouped(p.n_elem))
        .cell("found", "p < 0.05", below, grouped(below))
        .p("smallest_p", "Smallest p", p.is_empty() ? stats::undefined : p.min());
  };
  if (found.permutations() == 0) return table;
  add("edges_family_wise", "Edges, family-wise", result.p_family_wise);
  add("edges_fdr", "Edges, false discovery rate", result.p_fdr);
  add("components", "Components, family-wise", family_wise_ps(result.components));
  if (found.networks != nullptr)
    add("networks", fmt::format("Pairs of {}s, family-wise", found.networks->name),
        family_wise_ps(result.pairs));
  return table;
}

/// "were stronger in class b", or "rose with age".
std::string direction(const Target& target, bool positive) {
  if (target.classes.empty()) return (positive ? "rose with " : "fell with ") + target_name(target);
  return "were stronger in class " + target.classes[positive ? 1 : 0];
}

std::string edge_headline(const EdgeFindings& found) {
  const stats::EdgeTestResult& result = found.result;
  if (found.permutations() == 0) return "The edges were described, and not tested.";
  const std::string relation = (found.target.classes.empty() ? "went with " : "differed by ") +
                               target_name(found.target) +
                               (found.inputs.confounds.empty() ? "" : ", given the confounds,");
  const auto edges = [](arma::uword count) {
    return count == 0 ? "no edge" : counted(count, "edge");
  };
  std::string text =
      fmt::format("{} {} at a family-wise p < 0.05, and {} at a false discovery rate of 5%.",
                  edges(arma::accu(result.p_family_wise < level)), relation,
                  edges(arma::accu(result.p_fdr < level)));
  if (text[0] == 'n') text[0] = 'N';
  return text;
}

std::vector<std::string> edge_findings(const EdgeFindings& found) {
  const stats::EdgeTestResult& result = found.result;
  std::vector<std::string> sentences;
  for (const stats::EdgeComponent& component : result.components) {
    if (!(component.p_family_wise < level) || sentences.size() == 4) break;
    sentences.push_back(fmt::format(
        "In a component of {} among {}, edges {} (family-wise {}).",
        counted(component.edges.n_elem, "edge"), counted(component.nodes, "node"),
        direction(found.target, component.positive), p_clause(component.p_family_wise)));
  }
  std::vector<stats::NetworkPair> pairs = result.pairs;
  std::ranges::stable_sort(pairs, std::greater(), [](auto& pair) { return std::abs(pair.z); });
  for (const bool positive : {true, false}) {
    std::vector<std::string> names;
    for (const stats::NetworkPair& pair : pairs) {
      if (!(pair.p_family_wise < level) || (pair.z > 0) != positive) continue;
      names.push_back(found.networks->pair_name(pair.first, pair.second));
    }
    if (names.empty()) continue;
    sentences.push_back(fmt::format("Edges {} in these pairs of {}s: {}.",
                                    direction(found.target, positive), found.networks->name,
                                    tables::list_some(names)));
  }
  if (!found.target.classes.empty())
    sentences.push_back(fmt::format("{} An edge with a positive t is stronger in class {}.",
                                    class_sizes(found.inputs, found.target),
                                    found.target.classes[1]));
  if (!found.inputs.confounds.empty())
    sentences.push_back(fmt::format("Confounds: {}.", confound_list(found.inputs)));
  if (const arma::uword flat = arma::find_nonfinite(result.t).eval().n_elem; flat > 0)
    sentences.push_back(
        counted(flat, "edge does not vary, and was", "edges do not vary, and were") +
        " not tested.");
  return sentences;
}

std::vector<std::string> edge_cautions(const EdgeFindings& found) {
  std::vector<std::string> sentences = {
      motion_caution(found.inputs, found.target, "these results")};
  if (arma::any(family_wise_ps(found.result.components) < level))
    sentences.emplace_back(
        "A component's p is for all of it. It does not show that any one of its edges has an "
        "effect.");
  if (found.permutations() > 0 && found.result.skewed)
    sentences.emplace_back(
        "The edges are skewed, and the target is unbalanced, which can make a robust t too large. "
        "So each finding had to hold by the ordinary t too, which errs on the safe side.");
  if (found.permutations() > 0 && found.permutations() < 20)
    sentences.push_back(fmt::format("With only {}, a family-wise p cannot fall below 0.05.",
                                    counted(found.permutations(), "sign flip")));
  std::erase(sentences, "");
  return sentences;
}

std::string flip_methods(const EdgeFindings& found) {
  const Dataset& inputs = found.inputs;
  const bool adjusted = !inputs.confounds.empty();
  const bool grouped_subjects = !inputs.groups.levels.empty();
  std::string text =
      fmt::format("With Numerus {}, we regressed each of {} among {} on {} in {}. {}", version(),
                  counted(inputs.edge_nodes.n_rows, "edge"),
                  counted(inputs.node_labels.size() - inputs.dropped_nodes.size(), "node"),
                  target_name(found.target), cohort_size(inputs), dataset_methods(inputs));
  if (adjusted) {
    text += fmt::format(
        "We adjusted for {}. To allow for curved effects, a confound of over two values also "
        "entered with the first three powers of its rank and, where the cohort was large enough, a "
        "linear spline: {} in all. ",
        confound_list(inputs), counted(found.result.terms.n_cols, "term"));
  }
  text += grouped_subjects
              ? fmt::format(
                    "Each t had a cluster-robust standard error (CR2; Bell and McCaffrey, 2002) "
                    "over {} ({}). ",
                    counted(inputs.groups.levels.size(), "group"), inputs.groups.column)
              : "Each t had a standard error that is robust to unequal variances (HC2; MacKinnon "
                "and White, 1985). ";
  text += fmt::format("The effect size was the {}correlation{}. ", adjusted ? "partial " : "",
                      found.target.classes.empty()
                          ? ""
                          : ", and the difference between classes over the residual SD (d)");
  if (found.permutations() == 0) return text + "Nothing was tested for significance.";
  text += fmt::format(
      "We tested against a wild bootstrap: {} of random signs (seed {}), one for each {}, on each "
      "edge's leverage-corrected residuals from {}. "
      "An edge's family-wise p compared its |t| with the largest of each set. Its own p came from "
      "the null values of all edges, pooled, and was adjusted for the false discovery rate "
      "(Benjamini and Hochberg, 1995). "
      "For the network-based statistic (Zalesky et al., 2010), edges of one sign with |t| > {} "
      "that shared nodes formed a component, whose count of edges was compared with the largest of "
      "either sign in each set.",
      counted(found.permutations(), "set"), found.options.seed,
      grouped_subjects ? "group" : "subject", adjusted ? "the confounds" : "its mean",
      found.options.component_threshold);
  if (found.networks != nullptr) {
    text += fmt::format(
        " For each pair of {}s, the mean t was divided by its null SD, and compared with the "
        "largest such value of either sign in each set.",
        found.networks->name);
  }
  if (!found.result.skewed) return text;
  return text +
         " Since the edges were skewed and the target unbalanced, each observed statistic was the "
         "nearer to zero of those from the robust t and from a t with a pooled variance.";
}

}  // namespace

EdgeWording edge_wording(const EdgeFindings& found) {
  return {fmt::format("{}; {}", cohort_overview(found.inputs),
                      counted(found.permutations(), "sign flip")),
          tests_table(found),
          edge_headline(found),
          edge_findings(found),
          edge_cautions(found),
          flip_methods(found)};
}

}  // namespace numerus::analysis
