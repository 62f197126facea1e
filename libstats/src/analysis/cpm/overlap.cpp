#include <algorithm>
#include <map>
#include <set>

#include "analysis/cpm/transfer.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/loan.hpp"

namespace numerus::analysis {
namespace {

std::string subject_hash(const arma::rowvec& edges) {
  const arma::rowvec sorted = arma::sort(edges);
  return tables::hash_bytes(
      {reinterpret_cast<const char*>(sorted.memptr()), sizeof(double) * sorted.n_elem});
}

/// Calls `use(subject, values)`, and copies only a few subjects at a time.
template <class Use>
void for_each_subject(const stats::EdgeView& edges, const arma::uvec& columns, Use use) {
  constexpr arma::uword batch = 256;
  for (arma::uword first = 0; first < edges.n_rows; first += batch) {
    const arma::uvec rows = first + stats::first_indices(std::min(batch, edges.n_rows - first));
    const stats::EdgeMatrix some = edges.subset(rows, columns);
    for (arma::uword k = 0; k < rows.n_elem; ++k) use(first + k, some.row(k));
  }
}

std::vector<bool> with_same_edges(const CpmModel& model, const Dataset& inputs) {
  std::vector<bool> same(inputs.subjects.size());
  const std::set<std::string> hashes(model.training_hashes.begin(), model.training_hashes.end());
  // Where many in training share their values, a match shows nothing.
  if (10 * hashes.size() < 9 * model.training_hashes.size()) return same;
  for_each_subject(model_edges(model, inputs), stats::first_indices(hashed_edges(model)),
                   [&](arma::uword k, const arma::rowvec& own) {
                     // Training keeps the z of single-precision r in single precision.
                     const auto rounded =
                         arma::conv_to<arma::rowvec>::from(arma::conv_to<arma::frowvec>::from(own));
                     same[k] = hashes.contains(subject_hash(own)) ||
                               hashes.contains(subject_hash(rounded));
                   });
  return same;
}

std::vector<bool> with_same_scores(const CpmModel& model, const Dataset& inputs,
                                   const Target& target) {
  std::vector<bool> same(inputs.subjects.size());
  if (model.other_people) return same;
  std::ptrdiff_t shared = 0;
  for (std::size_t k = 0; k < same.size(); ++k) {
    const auto found = model.training_scores.find(inputs.subjects[k]);
    if (found == model.training_scores.end()) continue;
    ++shared;
    same[k] = found->second.contains(target.scores[k]);
  }
  // Two studies often both have a sub-01. A few of those are of one age by chance, and half of
  // them of one class.
  const std::ptrdiff_t agreeing = std::ranges::count(same, true);
  const bool telling = target.classes.empty() ? agreeing >= 3 && agreeing >= 0.8 * shared
                                              : agreeing >= 10 && agreeing >= 0.95 * shared;
  if (!telling) same.assign(same.size(), false);
  return same;
}

}  // namespace

std::vector<std::string> subject_hashes(const stats::EdgeView& edges, const arma::uvec& columns) {
  std::vector<std::string> hashes(edges.n_rows);
  for_each_subject(edges, columns,
                   [&](arma::uword k, const arma::rowvec& own) { hashes[k] = subject_hash(own); });
  std::ranges::sort(hashes);
  return hashes;
}

std::vector<std::string> id_hashes(const Dataset& inputs) {
  std::vector<std::string> hashes = inputs.has_ids ? inputs.subjects : std::vector<std::string>();
  for (std::string& id : hashes)
    id = tables::hash_bytes(tables::loose_id(tables::split_visit(id).person));
  return hashes;
}

std::size_t count_namesakes(const CpmModel& model, const Dataset& inputs) {
  if (model.other_people) return 0;
  const std::set<std::string> known(model.training_ids.begin(), model.training_ids.end());
  return std::ranges::count_if(id_hashes(inputs), [&](auto& id) { return known.contains(id); });
}

std::vector<std::string> row_hashes(const Dataset& inputs, const Target& target,
                                    std::size_t format_version) {
  std::map<std::string, std::string> tables;
  std::vector<std::string> hashes;
  for (const auto& [source, place] : inputs.table_places) {
    const auto [table, is_new] = tables.try_emplace(source);
    if (is_new) {
      const std::filesystem::path file = tables::source_file(source);
      const bool is_lent = tables::find_loan(source) != nullptr;
      if (!is_lent && !is_regular_file(file)) return {};
      // Format 1 knew a table by its bytes, which depend on the scores. A loan has nothing else.
      table->second =
          (format_version == 1 || is_lent ? tables::hash_file(file) : canonical(file).string()) +
          source.substr(file.native().size());
    }
    hashes.push_back(
        tables::hash_bytes(tables::hash_bytes(table->second + "\n" + place) + target.name));
  }
  return hashes;
}

std::size_t count_seen(const CpmModel& model, const Dataset& inputs, const Target& target) {
  const std::vector<bool> by_edges = with_same_edges(model, inputs);
  const std::vector<bool> by_scores = with_same_scores(model, inputs, target);
  const std::vector<std::string> rows = row_hashes(inputs, target, model.format_version);
  const std::set<std::string> training_rows(model.training_rows.begin(), model.training_rows.end());
  std::size_t seen = 0;
  for (std::size_t k = 0; k < by_edges.size(); ++k) {
    const bool by_row = !model.other_people && !rows.empty() && training_rows.contains(rows[k]);
    seen += by_edges[k] || by_row || by_scores[k] ? 1 : 0;
  }
  return seen;
}

}  // namespace numerus::analysis
