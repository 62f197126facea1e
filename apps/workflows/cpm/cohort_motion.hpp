#pragma once

#include <map>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/tables/cohort.hpp"

namespace numerus::workflows {

/// The head motion that `numerus fmri run` recorded in a cohort's folder.
class CohortMotion {
 public:
  static constexpr const char* column = "mean_fd";

  /// Holds nothing if the name is empty, or the table has no motion.
  explicit CohortMotion(const std::string& participants_table);

  [[nodiscard]] bool empty() const { return figures_.empty(); }
  /// Of the sessions and task that each member's files are of, or else of all the subject's runs.
  /// NaN where there is neither.
  [[nodiscard]] arma::vec of(const std::vector<tables::Member>& members) const;

 private:
  void read(const std::string& file);
  [[nodiscard]] double of_file(const std::string& file) const;

  /// By subject, session and task, of which the last two are empty for a whole subject.
  std::map<std::vector<std::string>, double> figures_;
};

}  // namespace numerus::workflows
