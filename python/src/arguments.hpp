// What Python passes: the texts of options, and data that it lends.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <nanobind/nanobind.h>

#include "numerus/store/options.hpp"
#include "numerus/tables/loan.hpp"

namespace numerus::python {

namespace nb = nanobind;

/// The options of one call. Their data is on loan while it exists, which needs the GIL to begin and
/// to end.
class Arguments {
 public:
  /// `given` has a list for each key. An item is bytes, or a numerus._data.Lent.
  explicit Arguments(const nb::dict& given);

  /// Throws UsageError for what the options do not take.
  void store_in(OptionSet& set) const;
  [[nodiscard]] bool lends() const { return !loans_.empty(); }

 private:
  std::vector<std::pair<std::string, std::vector<std::string>>> texts_;
  std::list<tables::Loan> loans_;
};

}  // namespace numerus::python
