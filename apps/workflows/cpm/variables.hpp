#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "workflows/cpm/cohort_motion.hpp"
#include "workflows/cpm/inputs.hpp"

namespace numerus::workflows {

/// The columns of the table that CPM uses: targets, confounds, sites, groups, folds and motion.
class CpmVariables {
 public:
  /// Throws InputError if a column is not there, or has two roles that exclude each other.
  CpmVariables(tables::Table table, const CpmInputOptions& options,
               const std::string& participants_table);

  [[nodiscard]] const tables::Table& table() const { return table_; }

  /// Moves those who lack a value to `dropped`.
  void drop_incomplete(std::vector<tables::Member>& members,
                       std::vector<DroppedSubject>& dropped) const;
  /// Sets the variables of `inputs`. Throws InputError if CPM cannot run on them.
  void fill(const std::vector<tables::Member>& members, CpmInputs& inputs) const;

 private:
  struct Confound {
    std::optional<std::size_t> column;  ///< None for the cohort's own motion.
    bool as_category = false;
  };

  [[nodiscard]] tables::Table rows_of(const std::vector<tables::Member>& members) const;
  void fill_confounds(const std::vector<tables::Member>& members, CpmInputs& inputs) const;

  tables::Table table_;
  CohortMotion cohort_motion_;
  std::vector<std::size_t> targets_;
  std::vector<Confound> confounds_;
  std::optional<std::size_t> site_;
  std::optional<std::size_t> group_;
  std::optional<std::size_t> fold_;
  std::optional<std::size_t> motion_;
};

}  // namespace numerus::workflows
