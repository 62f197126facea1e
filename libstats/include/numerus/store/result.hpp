#pragma once

#include <nlohmann/json.hpp>

#include "numerus/stats/inference.hpp"
#include "numerus/store/json.hpp"
#include "numerus/store/output_folder.hpp"
#include "numerus/store/words.hpp"

namespace numerus {

/// A table of typed cells. Each column has a key, under which JSON and TSV hold it, and a heading,
/// under which people see it. An empty key or heading leaves it out of those forms.
///
///     section.next_row().text("term", "Term", name).real("estimate", "Estimate", b).p("p", "p",
///     p);
class Section {
 public:
  struct Column {
    std::string key;
    std::string heading;
    std::vector<Json> values;  ///< By row. One that a row lacks is discarded, or past the end.
    std::vector<std::string> texts;  ///< The same as people read them, for the rows that are shown.
  };

  /// A result's JSON has the table under `json_key`, if there is one.
  explicit Section(std::string json_key = "", std::string caption = "", std::size_t shown = 200)
      : key(std::move(json_key)), title(std::move(caption)), most_shown(shown) {}

  /// A table that is only saved, and that row() fills.
  [[nodiscard]] static Section saved_as(std::filesystem::path name,
                                        const std::vector<std::string>& keys);

  /// Adds cells in the order of the columns. A row ends when it has a cell for each.
  template <class... Cells>
  Section& row(const Cells&... cells) {
    (add(Json(cells)), ...);
    return *this;
  }

  /// Starts a row, to which the calls below add cells.
  Section& next_row();
  Section& cell(std::string_view column, std::string_view heading, Json value, std::string text);
  /// For programs alone. It may be a list or an object.
  Section& value(std::string_view column, Json value) {
    return cell(column, "", std::move(value), "");
  }
  /// value() for each key of a JSON object.
  Section& values(const Json& object);
  Section& text(std::string_view column, std::string_view heading, const std::string& value);
  Section& texts(std::string_view column, std::string_view heading,
                 const std::vector<std::string>& values);
  Section& real(std::string_view column, std::string_view heading, double value);
  /// With three decimals, for what has no unit, such as r or t.
  Section& ratio(std::string_view column, std::string_view heading, double value);
  /// A count, or degrees of freedom, which need not be whole.
  Section& count(std::string_view column, std::string_view heading, double value);
  Section& p(std::string_view column, std::string_view heading, double value);
  /// The keys `prefix`low and `prefix`high, under one heading such as "95% CI".
  Section& interval(const std::string& prefix, double confidence, stats::Interval value,
                    int decimals = -1);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::size_t row_count() const { return rows_; }

  /// An array with an object for each row.
  [[nodiscard]] Json json() const;
  [[nodiscard]] std::string tsv() const;
  /// The rows that are shown, without any column that has no value in them.
  [[nodiscard]] TextTable table() const;

  std::string key;
  std::string title;
  std::size_t most_shown;
  std::filesystem::path file;    ///< Its name as a TSV file, if it is saved.
  std::size_t rows_omitted = 0;  ///< Rows that were not added, since they would not be shown.

 private:
  void add(Json value);
  [[nodiscard]] bool shows(std::string_view heading) const {
    return !heading.empty() && rows_ <= most_shown;
  }

  std::vector<Column> columns_;
  std::size_t rows_ = 0;
  std::size_t next_ = 0;  ///< The column that the next cell is likely to be of.
};

/// A headline number, such as {"Combined r", "0.339", "p = 0.0004"}.
struct KeyFigure {
  std::string label;
  std::string value;
  std::string detail;
};

/// What an analysis found, from which its text, JSON and files all come.
struct Result {
  std::string title;
  std::vector<Section> sections;
  Section summary = Section().next_row();  ///< The top level of the JSON, and the last table.
  std::vector<std::string> prose;          ///< Lines that put the values into words.
  std::vector<std::string> notes;          ///< Sentences on what was assumed or left out.
  std::string sentence;                    ///< Ready for a paper. May be empty.
  /// The name and bytes of each file that is not a table.
  std::vector<std::pair<std::filesystem::path, std::string>> files;

  /// What summary.json holds, but for its provenance.
  [[nodiscard]] Json json() const;
  /// For a terminal.
  [[nodiscard]] std::string text() const;
  /// Writes `files`, and each section that has a file's name.
  void write(const OutputFolder& out) const;
};

/// "3", or "2.71" for corrected degrees of freedom.
[[nodiscard]] std::string df_text(double df);

/// "95% CI [0.12, 0.48]", with `decimals`, or else four significant digits.
[[nodiscard]] std::string interval_text(double confidence, stats::Interval interval,
                                        int decimals = -1);

}  // namespace numerus
