// A data set that is in memory already.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/connectomes/edges.hpp"
#include "numerus/analysis/dataset.hpp"
#include "numerus/stats/cpm.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::analysis {
namespace {

/// With fewer, edges that are counts can be the same in different people.
constexpr arma::uword fewest_telling_edges = 45;

Grouping grouping_of(const char* name, const arma::uvec& labels) {
  if (labels.is_empty()) return {};
  const arma::uvec levels = arma::unique(labels);
  Grouping grouping = {name, labels};
  for (const arma::uword level : levels) grouping.levels.push_back(std::to_string(level));
  for (arma::uword& code : grouping.codes)
    code = std::ranges::lower_bound(levels, code) - levels.begin();
  return grouping;
}

}  // namespace

std::size_t Dataset::people() const {
  std::set<std::string> distinct;
  for (const std::string& id : subjects) distinct.insert(tables::split_visit(id).person);
  return distinct.size();
}

void refuse_copies(const Dataset& inputs) {
  const stats::EdgeView& edges = inputs.edges;
  if (edges.n_cols < fewest_telling_edges) return;
  // Only subjects whose weighted sums agree need to be compared.
  arma::vec sums(edges.n_rows);
  const arma::uword step = 1 + edges.n_cols / 2000;
  for (arma::uword edge = 0; edge < edges.n_cols; edge += step)
    sums += std::sqrt(edge + 2.0) * edges.col(edge);
  const arma::uvec order = arma::stable_sort_index(sums);
  for (arma::uword k = 1; k < order.n_elem; ++k) {
    const arma::uword a = order[k - 1];
    const arma::uword b = order[k];
    const bool together =
        !inputs.groups.codes.is_empty() && inputs.groups.codes[a] == inputs.groups.codes[b];
    if (sums[a] != sums[b] || together || arma::any(edges.row(a) != edges.row(b))) continue;
    throw InputError(
        {.cause = fmt::format(
             "'{}' and '{}' have the same connectome, so each would be predicted from its own copy",
             inputs.subjects[a], inputs.subjects[b]),
         .remedy = "Leave one out with [[where]]. Or keep them together with [[group]]."});
  }
}

Dataset make_dataset(stats::EdgeMatrix edges, const arma::vec& scores,
                     const Covariates& covariates) {
  const arma::uword subjects = edges.n_rows;
  for (const arma::uword rows : {scores.n_elem, covariates.confounds.n_rows,
                                 covariates.sites.n_elem, covariates.groups.n_elem}) {
    if (rows == subjects || rows == 0) continue;
    throw InputError({.cause = fmt::format("the edges are of {}, but a score or covariate is of {}",
                                           counted(subjects, "subject"), rows)});
  }
  const std::size_t nodes = node_count(edges.n_cols).value_or(0);
  if (edges.is_empty() || nodes == 0)
    throw InputError({.cause = fmt::format("no connectome has {}: n nodes have n(n-1)/2",
                                           counted(edges.n_cols, "edge"))});
  for (arma::uword edge = 0; edge < edges.n_cols; ++edge) {
    if (stats::count_beyond(edges, edge, std::numeric_limits<double>::max()) == 0) continue;
    const arma::uvec bad = arma::find_nonfinite(edges.col(edge));
    throw InputError(
        {.cause = fmt::format("edge {} of subject {} is not finite", edge + 1, bad[0] + 1),
         .remedy = "Leave that subject out."});
  }
  Dataset data = {.edges = std::move(edges),
                  .edge_nodes = edge_nodes(nodes),
                  .node_labels = numbered_labels(nodes),
                  .is_stack = true,
                  .has_ids = false,
                  .subjects = numbered_labels(subjects),
                  .confound_values = covariates.confounds,
                  .sites = grouping_of("site", covariates.sites),
                  .groups = grouping_of("group", covariates.groups)};
  if (!scores.is_empty()) data.targets = {{"score", scores}};
  if (stats::is_two_class(scores))
    data.targets[0].classes = {tables::number_text(scores.min()),
                               tables::number_text(scores.max())};
  for (const std::string& number : numbered_labels(covariates.confounds.n_cols))
    data.confounds.push_back({"confound " + number});
  if (!data.sites.levels.empty()) data.confounds.push_back({"site", data.sites.levels.size()});
  for (arma::uword site = 1; site < data.sites.levels.size(); ++site)
    data.confound_values = arma::join_rows(
        data.confound_values, arma::conv_to<arma::vec>::from(data.sites.codes == site));
  refuse_copies(data);
  return data;
}

}  // namespace numerus::analysis
