#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <armadillo>

namespace numerus::tables {

/// The shortest text that reads back as the same double; "n/a" for NaN.
[[nodiscard]] std::string number_text(double value);

/// Builds a TSV file, cell by cell. A row ends when it has a cell for each column.
///
///     TsvWriter tsv({"subject", "w"});
///     tsv.row("sub-01", 0.25);
///     tsv.save("subjects.tsv");
///
/// Text that a spreadsheet would run, such as =1+1, gets a leading apostrophe, which read_table()
/// takes off again. Empty text and NaN are written as n/a.
class TsvWriter {
 public:
  explicit TsvWriter(const std::vector<std::string>& names);

  TsvWriter& add(std::string_view text);
  TsvWriter& add(double number);
  template <typename Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  TsvWriter& add(Integer number) {
    return add_raw(std::to_string(number));
  }
  template <typename... Cells>
  TsvWriter& row(const Cells&... cells) {
    (add(cells), ...);
    return *this;
  }

  /// Throws std::logic_error if the last row is unfinished.
  [[nodiscard]] const std::string& text() const;
  /// Writes text() as an AtomicFile.
  void save(const std::filesystem::path& file) const;

 private:
  TsvWriter& add_raw(std::string_view cell);

  std::string text_;
  std::size_t columns_;
  std::size_t cells_ = 0;
};

/// A header row of `names` above the rows of `values`.
[[nodiscard]] std::string tsv_text(const std::vector<std::string>& names, const arma::mat& values);

}  // namespace numerus::tables
