// What the group step learns from the connectomes themselves.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cohort/runner/levels.hpp"
#include "numerus/cohort/group.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/correlation.hpp"
#include "numerus/stats/running_correlation.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::cohort {

namespace {

struct Loaded {
  GroupNodes nodes;  ///< With this connectome's own coverage.
  arma::mat connectome;
};

/// As node_matrix_tsv() wrote it.
arma::mat read_node_matrix(const std::filesystem::path& file, std::size_t nodes) {
  const std::string text = tables::read_file(file);
  std::vector<double> values;
  values.reserve(nodes * nodes);
  for (std::size_t end = text.find('\n'); end != text.npos && end + 1 < text.size();) {
    const std::size_t start = end + 1;
    end = text.find_first_of("\t\n", start);
    const std::string_view cell = std::string_view(text).substr(start, end - start);
    const std::optional<double> value =
        cell == "n/a" ? arma::datum::nan : tables::parse_number(cell);
    if (!value) throw InputError({.file = file, .cause = "it holds a cell that is not a number"});
    values.push_back(*value);
  }
  if (values.size() != nodes * nodes)
    throw InputError({.file = file, .cause = "it does not have a row and column for each node"});
  return arma::mat(values.data(), nodes, nodes).t();
}

Loaded load(const CohortFolder& folder, const SetResult& set) {
  Loaded loaded;
  GroupNodes& nodes = loaded.nodes;
  const tables::Table table = tables::read_table(folder.path() / set.summary.nodes_file,
                                                 {.threads = 1, .header_rows = {1}});
  const std::size_t count = table.row_count();
  const std::size_t label = table.column("label");
  const std::size_t name = table.column("name");
  const std::optional<std::size_t> network = table.find("network");
  for (std::size_t row = 0; row < count; ++row) {
    nodes.labels.emplace_back(table.text(row, label));
    nodes.names.emplace_back(table.text(row, name));
    if (network)
      nodes.networks.emplace_back(table.is_missing(row, *network) ? "" : table.text(row, *network));
  }
  for (const char* axis : {"x", "y", "z"}) {
    nodes.centroids.insert_cols(nodes.centroids.n_cols, table.numbers(table.column(axis)));
  }
  nodes.mean_coverage = table.numbers(table.column("coverage"));

  loaded.connectome = read_node_matrix(folder.path() / set.summary.connectome_file, count);
  nodes.undefined.set_size(count);
  for (std::size_t node = 0; node < count; ++node) {
    const arma::uvec defined = arma::find_finite(loaded.connectome.col(node));
    nodes.undefined(node) = defined.n_elem <= 1 ? 1 : 0;
  }
  return loaded;
}

class TaskSums {
 public:
  explicit TaskSums(arma::uword nodes)
      : edges_(arma::trimatu_ind(arma::size(nodes, nodes), 1)),
        with_motion_(edges_.n_elem),
        sum_(nodes, nodes, arma::fill::zeros),
        count_(sum_) {}

  void add(const SetResult& set, const arma::mat& connectome) {
    if (!subjects_.insert(set.name.value("sub")).second) return;
    with_motion_.add(connectome(edges_), mean_over_runs(runs_of(set), &RunSummary::mean_fd));
    for (arma::uword i = 0; i < connectome.n_elem; ++i) {
      if (!std::isfinite(connectome[i])) continue;
      sum_[i] += connectome[i];
      ++count_[i];
    }
  }

  [[nodiscard]] TaskEdges result(const std::string& task, const arma::mat& centroids) const {
    TaskEdges edges{.task = task, .subjects = subjects_.size(), .mean_connectome = sum_ / count_};
    const arma::vec r = with_motion_.r();
    const arma::uvec defined = arma::find_finite(r);
    if (defined.empty()) return edges;
    edges.motion_r = r(defined);
    edges.median_absolute_r = arma::median(arma::abs(edges.motion_r));
    edges.significant_share = significant_share(edges.motion_r, with_motion_.counts()(defined));

    const arma::umat ends = arma::ind2sub(arma::size(sum_), edges_(defined));
    const arma::mat spans = centroids.rows(ends.row(0)) - centroids.rows(ends.row(1));
    edges.length_mm = arma::sqrt(arma::sum(arma::square(spans), 1));
    const arma::uvec placed = arma::find_finite(edges.length_mm);
    if (placed.n_elem > 2) {
      edges.distance_rho = stats::spearman(edges.motion_r(placed), edges.length_mm(placed));
    }
    return edges;
  }

 private:
  [[nodiscard]] double significant_share(const arma::vec& r, const arma::uvec& counts) const {
    std::vector<double> critical(subjects_.size() + 1);
    for (std::size_t n = 3; n < critical.size(); ++n)
      critical[n] = stats::critical_r(0.05, n - 2.0);
    double significant = 0;
    for (arma::uword j = 0; j < r.n_elem; ++j) significant += std::abs(r[j]) > critical[counts[j]];
    return significant / r.n_elem;
  }

  arma::uvec edges_;
  stats::RunningCorrelation with_motion_;
  arma::mat sum_, count_;
  std::set<std::string> subjects_;
};

}  // namespace

void measure_edges(Group& group, const CohortFolder& folder, unsigned threads) {
  std::vector<const SetResult*> sets = group.sets();
  std::erase_if(sets, [](const SetResult* set) { return !set->kept(); });
  if (sets.empty()) return;
  GroupNodes& nodes = group.nodes;
  nodes = load(folder, *sets[0]).nodes;
  nodes.mean_coverage.zeros();
  nodes.undefined.zeros();

  // Read in parallel and added in order, so that the sums are the same for any thread count.
  std::map<std::string, TaskSums> sums;
  std::vector<Loaded> batch(4 * std::min(thread_count(threads), 8U));
  for (std::size_t first = 0; first < sets.size(); first += batch.size()) {
    stop_if_interrupted();
    const std::size_t count = std::min(batch.size(), sets.size() - first);
    parallel_for(count, threads,
                 [&](std::size_t i, unsigned) { batch[i] = load(folder, *sets[first + i]); });
    for (std::size_t i = 0; i < count; ++i) {
      const SetResult& set = *sets[first + i];
      if (batch[i].nodes.labels != nodes.labels || batch[i].nodes.names != nodes.names) {
        throw InputError({.file = folder.path(),
                          .cause = fmt::format("{} and {} have different nodes",
                                               sets[0]->name.stem(), set.name.stem()),
                          .remedy = "Use one atlas in each output folder."});
      }
      nodes.mean_coverage += batch[i].nodes.mean_coverage;
      nodes.undefined += batch[i].nodes.undefined;
      TaskSums& task = sums.try_emplace(set.name.value("task"), nodes.labels.size()).first->second;
      task.add(set, batch[i].connectome);
    }
  }
  nodes.mean_coverage /= static_cast<double>(sets.size());
  for (const auto& [task, sum] : sums) group.tasks.push_back(sum.result(task, nodes.centroids));
}

}  // namespace numerus::cohort
