#include "report/report.hpp"

#include <cctype>
#include <charconv>
#include <ranges>

#include <fmt/format.h>

#include "numerus/core/version.hpp"
#include "report/viewer.hpp"

namespace numerus::app {
namespace {

/// Longer tables scroll, and get a search box.
constexpr size_t most_rows_shown = 25;

constexpr std::string_view style = R"(
:root { color-scheme: only light; --rule: #d5d9de; --quiet: #59616b; --accent: #0072b2 }
body { font: 15px/1.55 Helvetica, Arial, sans-serif; color: #1c2026; background: #fff;
  max-width: 964px; margin: 0 auto; padding: 36px 24px; overflow-wrap: break-word }
h1 { font-size: 27px; line-height: 1.2; margin: 0 0 6px }
h2 { font-size: 19px; margin: 36px 0 12px; padding-bottom: 4px; border-bottom: 1px solid var(--rule) }
header p { color: var(--quiet); margin: 0 0 6px }
nav a { font-size: 13px; margin-right: 16px }
a { color: var(--accent); text-decoration: none }
a:hover { text-decoration: underline }
.warning { border-left: 4px solid #e69f00; background: #fdf6e5; padding: 9px 14px }
.keys { display: flex; flex-wrap: wrap; gap: 12px; margin: 20px 0 }
.keys div { flex: 1 1 130px; border: 1px solid var(--rule); border-radius: 6px; padding: 10px 14px }
.keys span { display: block; font-size: 13px; color: var(--quiet) }
.keys b { display: block; font-size: 24px; line-height: 1.35 }
.figures { display: flex; flex-wrap: wrap; gap: 20px 16px; margin: 18px 0 }
figure { margin: 0; max-width: 100% }
figure > svg { display: block; max-width: 100%; height: auto }
figcaption, .caption { font-size: 13px; line-height: 1.45; color: var(--quiet); margin: 6px 8px 6px 0 }
figcaption b { color: #1c2026 }
.table { margin: 18px 0 }
.rows { overflow: auto; width: fit-content; max-width: 100% }
.long { max-height: 560px; border-bottom: 1px solid var(--rule) }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums;
  border-bottom: 1px solid #1c2026 }
th, td { padding: 4px 12px; text-align: left; vertical-align: top }
th { position: sticky; top: 0; background: #fff; cursor: pointer; vertical-align: bottom;
  padding-top: 7px; padding-bottom: 7px; box-shadow: inset 0 1px #1c2026, inset 0 -1px #1c2026 }
th[aria-sort=ascending]::after { content: " ▲"; font-size: 9px }
th[aria-sort=descending]::after { content: " ▼"; font-size: 9px }
tbody tr:hover { background: #f2f6fa }
.n { text-align: right }
td.n, td a { white-space: nowrap }
@media (max-width: 640px) {
  table { width: max-content }
  th, td { padding-inline: 8px }
  th, td:not(.n, :has(a)) { max-width: 42vw; overflow-wrap: break-word }
}
input { font: inherit; font-size: 13px; padding: 4px 8px; margin-bottom: 8px;
  border: 1px solid var(--rule); border-radius: 4px }
footer { margin-top: 40px; padding-top: 10px; border-top: 1px solid var(--rule); font-size: 13px;
  color: var(--quiet) }
footer code { display: block; margin-top: 4px; max-height: 9em; overflow: auto }
@media print {
  body { padding: 0; zoom: 0.7; max-width: none }
  nav, input { display: none }
  .rows, footer code { max-height: none; overflow: visible }
  th { position: static }
  h2, .caption { break-after: avoid }
  figure, tr, .keys { break-inside: avoid }
})";

constexpr std::string_view script = R"(
const collator = new Intl.Collator("en", {numeric: true});
document.querySelectorAll(".table").forEach((table, index) => {
  const heads = [...table.querySelectorAll("th")];
  const body = table.querySelector("tbody");
  const rows = [...body.rows];
  const box = table.querySelector("input[type=search]");
  // The tab remembers the view for a reader who comes back, unless the browser forbids storage.
  const key = [location.pathname, index, ...heads.map(head => head.textContent)].join();
  const view = {column: -1, sign: 1, search: ""};
  try { Object.assign(view, history.state?.[key] ?? JSON.parse(sessionStorage.getItem(key))); } catch {}
  const remember = () => {
    // Back reads the history, since Chromium can lose a local file's storage on the way.
    try { history.replaceState({...history.state, [key]: view}, ""); } catch {}
    try { sessionStorage.setItem(key, JSON.stringify(view)); } catch {}
  };

  const sort = () => {
    const {column, sign} = view;
    for (const head of heads) head.ariaSort = null;
    heads[column].ariaSort = sign > 0 ? "ascending" : "descending";
    const entries = rows.map(row => {
      const text = row.cells[column]?.textContent ?? "";
      return {row, text, value: parseFloat(text.replace(/[,<>[ ]/g, ""))};
    });
    entries.sort(heads[column].className === "n"
      ? (a, b) => isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value)
      : (a, b) => sign * collator.compare(a.text, b.text));
    body.replaceChildren(...entries.map(entry => entry.row));
    remember();
  };
  heads.forEach((head, column) => {
    head.tabIndex = 0;
    head.style.outlineOffset = "-2px";  // The scrolling box would clip a ring outside.
    head.onclick = () => {
      Object.assign(view, {column, sign: view.column === column ? -view.sign : 1});
      sort();
    };
    head.onkeydown = event => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      head.click();
    };
  });
  if (view.column >= 0) sort();

  if (!box) return;
  box.oninput = () => {
    view.search = box.value;
    for (const row of rows) {
      row.hidden = ![...row.cells].some(
        cell => cell.textContent.toLowerCase().includes(box.value.toLowerCase()));
    }
    remember();
  };
  box.value = view.search;
  if (view.search) box.oninput();
});)";

/// A relative path as a link. The colon is encoded too, so no name can pass for a scheme.
std::string url_of(std::string_view path) {
  std::string url;
  for (const unsigned char byte : path) {
    const bool plain = std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.' ||
                       (byte == '/' && !url.empty());
    url += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return url;
}

/// The width that an SVG declares, so that its caption wraps to it.
int width_of(std::string_view svg) {
  constexpr std::string_view key = " width='";
  int width = 470;
  if (const size_t at = svg.find(key); at != std::string_view::npos) {
    std::from_chars(svg.begin() + at + key.size(), svg.end(), width);
  }
  return width;
}

}  // namespace

Report::Report(std::string title, std::string subtitle)
    : title_(std::move(title)), subtitle_(std::move(subtitle)) {}

Report& Report::back(std::string_view path, std::string_view text) {
  back_ = fmt::format("<a href='{}'>← {}</a> ", escaped(path), escaped(text));
  return *this;
}

Report& Report::section(std::string_view title) {
  sections_.emplace_back(title);
  body_ += fmt::format("<h2 id='section-{}'>{}</h2>\n", sections_.size(), escaped(title));
  return *this;
}

Report& Report::paragraph(std::string_view text) {
  body_ += fmt::format("<p>{}</p>\n", escaped(text));
  return *this;
}

Report& Report::warning(std::string_view text) {
  body_ += fmt::format("<p class='warning'>{}</p>\n", escaped(text));
  return *this;
}

Report& Report::bullets(const std::vector<std::string>& items) {
  if (items.empty()) return *this;
  body_ += "<ul>\n";
  for (const std::string& item : items) body_ += fmt::format("<li>{}</li>\n", escaped(item));
  body_ += "</ul>\n";
  return *this;
}

Report& Report::key_figures(const std::vector<KeyFigure>& figures) {
  body_ += "<div class='keys'>\n";
  for (const KeyFigure& key : figures) {
    body_ += fmt::format("<div><span>{}</span><b>{}</b><span>{}</span></div>\n", escaped(key.label),
                         escaped(key.value), escaped(key.detail));
  }
  body_ += "</div>\n";
  return *this;
}

Report& Report::figure(const std::string& name, std::string svg, std::string_view caption) {
  constexpr std::string_view row_end = "</div>\n";
  if (body_.ends_with("</figure>\n</div>\n")) {
    body_.resize(body_.size() - row_end.size());
  } else {
    body_ += "<div class='figures'>\n";
  }
  body_ += fmt::format(
      "<figure data-name='{}' style='width:{}px'>\n{}"
      "<figcaption><b>Figure {}.</b> {}</figcaption></figure>\n{}",
      escaped(name), width_of(svg), svg, figures_.size() + 1, escaped(caption), row_end);
  figures_.emplace_back(name, std::move(svg));
  return *this;
}

Report& Report::table(const TextTable& table, std::string_view caption,
                      const std::vector<std::string>& links) {
  const bool is_long = table.rows.size() > most_rows_shown;
  body_ += "<div class='table'>\n";
  if (!caption.empty()) body_ += fmt::format("<p class='caption'>{}</p>\n", escaped(caption));
  if (is_long) {
    body_ += fmt::format("<input type='search' aria-label='Search' placeholder='Search {}'>\n",
                         counted(table.rows.size(), "row"));
  }
  body_ += fmt::format("<div class='rows{}'><table>\n<thead><tr>", is_long ? " long" : "");
  std::vector<const char*> classes;
  for (size_t j = 0; j < table.header.size(); ++j) {
    classes.push_back(table.is_numeric(j) ? " class='n'" : "");
    body_ += fmt::format("<th{}>{}</th>", classes[j], escaped(table.header[j]));
  }
  body_ += "</tr></thead>\n<tbody>\n";
  for (size_t i = 0; i < table.rows.size(); ++i) {
    body_ += "<tr>";
    for (size_t j = 0; j < table.rows[i].size(); ++j) {
      std::string cell = escaped(table.rows[i][j]);
      if (j == 0 && i < links.size() && !links[i].empty()) {
        cell = fmt::format("<a href='{}'>{}</a>", url_of(links[i]), cell);
      }
      body_ += fmt::format("<td{}>{}</td>", j < classes.size() ? classes[j] : "", cell);
    }
    body_ += "</tr>\n";
  }
  body_ += "</tbody></table></div></div>\n";
  return *this;
}

Report& Report::methods(std::string_view text) {
  section("Methods");
  for (const auto line : std::views::split(text, '\n')) paragraph({line.begin(), line.end()});
  return *this;
}

Report& Report::command(const Invocation& invocation) {
  command_line_ = invocation.command_line();
  return *this;
}

std::string Report::html() const {
  std::string contents = back_;
  for (size_t k = 0; sections_.size() > 2 && k < sections_.size(); ++k) {
    contents += fmt::format("<a href='#section-{}'>{}</a> ", k + 1, escaped(sections_[k]));
  }
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<link rel='icon' "
      "href='data:,'>\n<title>{0}</title>\n<style>{1}{8}\n</style>\n</head>\n<body>\n"
      "<header><h1>{0}</h1><p>{2}</p><nav>{3}</nav></header>\n<main>\n{4}</main>\n"
      "<footer>Made by Numerus {5}.<code>{6}</code></footer>\n<script>{7}{9}\n</script>\n"
      "</body>\n</html>\n",
      escaped(title_), style, escaped(subtitle_), contents, body_, version(),
      escaped(command_line_), script, viewer_style, viewer_script);
}

void Report::write(const OutputFolder& out, const std::filesystem::path& name) const {
  for (const auto& [stem, svg] : figures_) {
    out.write(name.parent_path() / "figures" / (stem + ".svg"), svg);
  }
  out.write(name, html());
}

}  // namespace numerus::app
