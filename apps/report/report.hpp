#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "numerus/store/output_folder.hpp"
#include "numerus/store/provenance.hpp"
#include "numerus/store/result.hpp"
#include "numerus/store/words.hpp"

namespace numerus::app {

/// One HTML page that needs no other file and no network. Content appears in the order it is
/// added. Every argument but a figure's SVG is plain text, and is escaped here.
class Report {
 public:
  explicit Report(std::string title, std::string subtitle = "");

  /// A link to the page that leads here, before the list of sections.
  Report& back(std::string_view path, std::string_view text);
  Report& section(std::string_view title);
  Report& paragraph(std::string_view text);
  /// A paragraph that the reader must not miss.
  Report& warning(std::string_view text);
  Report& bullets(const std::vector<std::string>& items);
  Report& key_figures(const std::vector<KeyFigure>& figures);
  /// Numbered, and saved as figures/<name>.svg. The reader can enlarge and download it. Figures
  /// added in a row stand side by side.
  Report& figure(const std::string& name, std::string svg, std::string_view caption);
  /// Sorts by any column; a long one scrolls and can be searched. `links`, one per row or none,
  /// are relative paths that the first cell leads to.
  Report& table(const TextTable& table, std::string_view caption = "",
                const std::vector<std::string>& links = {});
  /// A section "Methods" that states what was run, with a paragraph for each line.
  Report& methods(std::string_view text);
  /// Puts the command line in the footer, beside the version.
  Report& command(const Invocation& invocation);

  [[nodiscard]] std::string html() const;
  /// Writes the page, and its figures in a folder `figures` beside it.
  void write(const OutputFolder& out, const std::filesystem::path& name = "report.html") const;

 private:
  std::string title_;
  std::string subtitle_;
  std::string command_line_;
  std::string back_;
  std::string body_;
  std::vector<std::string> sections_;
  std::vector<std::pair<std::string, std::string>> figures_;  ///< Name and SVG.
};

}  // namespace numerus::app
