#include "cli/output.hpp"

#include <fmt/format.h>

#include "cli/progress.hpp"

namespace numerus::app {

Option add_out(OptionSet& set, std::filesystem::path& folder) {
  return set.option("out", folder, "Folder for the results", "DIR");
}

Option add_json(OptionSet& set, bool& json) {
  return set.flag("json", json, "Print the results as JSON");
}

void print_to_stderr(const std::string& line) { fmt::print(stderr, "{}\n", line); }

Output::Output(Invocation invocation, const Destination& destination,
               std::vector<std::filesystem::path> names)
    : invocation_(std::move(invocation)), json_(destination.json) {
  if (destination.folder.empty()) return;
  catch_interrupts();
  folder_.emplace(destination.folder, OutputOptions{.command = invocation_.command,
                                                    .names = std::move(names),
                                                    .tell = print_to_stderr});
}

Json& Output::record_inputs(const std::vector<std::filesystem::path>& files, unsigned threads) {
  if (folder_) folder_->protect(files);
  if (folder_ || json_) provenance_ = provenance(invocation_, files, threads);
  return provenance_;
}

std::string Output::save(const Result& result, const Writer& write_reports) {
  if (!folder_ && !json_) return {};
  Json summary = result.json();
  if (!provenance_.is_null()) summary["provenance"] = provenance_;
  std::string text = json_text(summary);
  if (!folder_) return text;
  result.write(*folder_);
  if (write_reports) write_reports(*folder_);
  folder_->write("summary.json", text);
  folder_->commit();
  return text;
}

void Output::publish(const Result& result, const Writer& write_reports) {
  const std::string summary = save(result, write_reports);
  fmt::print("{}", json_ ? summary : result.text());
  if (folder_ && write_reports && !json_)
    fmt::print("Report: {}\n", (folder_->path() / "report.html").string());
}

void Output::publish_with(const Result& result, const std::function<Report()>& make_report) {
  publish(result, [&](const OutputFolder& out) { make_report().command(invocation_).write(out); });
}

}  // namespace numerus::app
