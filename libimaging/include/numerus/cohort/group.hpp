#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/cohort/folder.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::cohort {

struct GroupSubject {
  std::string label;
  /// By the visit that each row's ID names, which is usually none.
  std::map<std::string, std::size_t> table_rows;
  std::vector<SetResult> sets;
  /// Why the subject, or any of its sets, has no connectome; empty if nothing is amiss.
  std::string reason;
  bool has_page = false;

  [[nodiscard]] bool kept() const;
  [[nodiscard]] std::vector<const RunSummary*> runs() const;
};

/// A measure's mean over the runs that were used, or over all runs if none was. NaN if unknown.
[[nodiscard]] double mean_over_runs(const std::vector<const RunSummary*>& runs,
                                    double RunSummary::* measure);
/// The lowest of a fit score over some runs. NaN if none has it.
[[nodiscard]] double least_score(const std::vector<const RunSummary*>& runs, const char* name);
[[nodiscard]] std::vector<const RunSummary*> runs_of(const SetResult& set);

/// The score in which a subject falls furthest below the cohort.
struct FitRank {
  const GroupSubject* subject;
  const FitScoreColumn* score;
  double z;  ///< From the median, in SDs as estimated from the median absolute deviation.
};

struct GroupNodes {
  std::vector<std::string> labels, names;
  std::vector<std::string> networks;  ///< Empty unless the atlas's table gives them.
  arma::mat centroids;                ///< Nodes x 3; NaN on a surface.
  arma::vec mean_coverage;            ///< Over the connectomes.
  arma::uvec undefined;               ///< The connectomes in which the node has no edge.
};

/// The edges of one task, from each subject's first connectome so that the cases are independent.
struct TaskEdges {
  std::string task;
  std::size_t subjects = 0;
  arma::mat mean_connectome;
  /// For each edge that has one: r across subjects of its z with mean FD, and its length in mm.
  arma::vec motion_r, length_mm;
  double median_absolute_r = arma::datum::nan;
  double significant_share = arma::datum::nan;  ///< With p below 0.05, uncorrected.
  double distance_rho = arma::datum::nan;       ///< Spearman's, of `motion_r` with the length.
};

struct Group {
  std::optional<tables::Table> table;  ///< The input's participants.tsv.
  std::vector<GroupSubject> subjects;
  GroupNodes nodes;
  std::vector<TaskEdges> tasks;
  std::vector<std::string> notes;

  [[nodiscard]] std::size_t kept_subjects() const;
  /// `fit_columns` if any run came raw, and else none.
  [[nodiscard]] std::span<const FitScoreColumn> scores() const;
  /// The subjects with raw scans, from the least usual fit on.
  [[nodiscard]] std::vector<FitRank> ranked_fits() const;
  [[nodiscard]] std::vector<const SetResult*> sets() const;
};

}  // namespace numerus::cohort
