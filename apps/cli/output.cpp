#include "cli/output.hpp"

#include <fmt/format.h>

#include "cli/progress.hpp"

namespace numerus::app {

Option add_out(Command& command, std::filesystem::path& folder) {
  command.out_holds_results = true;
  return command.option("out", folder, "Folder for the results", "DIR");
}

Option add_data_folder(Command& command, std::filesystem::path& folder) {
  return command.option("out", folder, "Folder for the data", "DIR").required();
}

Option add_json(OptionSet& set, bool& json) {
  return set.flag("json", json, "Print the results as JSON");
}

Output::Output(Invocation invocation, const Destination& destination,
               std::vector<std::filesystem::path> names)
    : invocation_(std::move(invocation)), json_(destination.json) {
  if (destination.folder.empty()) return;
  catch_interrupts();
  folder_.emplace(
      destination.folder,
      OutputOptions{.command = invocation_.command, .names = std::move(names), .tell = warner()});
}

Json& Output::record_inputs(const std::vector<std::filesystem::path>& files, unsigned threads) {
  if (folder_) folder_->protect(files);
  if (folder_ || json_) provenance_ = provenance(invocation_, files, threads);
  return provenance_;
}

std::string Output::save(const Result& result, const Writer& write_reports) {
  Capture* const capture = Capture::current;
  if (!folder_ && !json_ && capture == nullptr) return {};
  Json summary = result.json();
  if (!provenance_.is_null()) summary["provenance"] = provenance_;
  std::string text = json_text(summary);
  if (capture != nullptr) {
    capture->summary = text;
    capture->notes = result.notes;
  }
  if (!folder_) return text;
  result.write(*folder_);
  if (write_reports) write_reports(*folder_);
  folder_->write("summary.json", text);
  folder_->commit();
  if (capture != nullptr) {
    capture->folder = folder_->path();
    capture->files.assign(folder_->published().begin(), folder_->published().end());
  }
  return text;
}

void Output::publish(const Result& result, const Writer& write_reports) {
  const std::string summary = save(result, write_reports);
  print("{}", json_ ? summary : result.text());
  const bool is_kept = Capture::current == nullptr || !Capture::current->folder_is_scratch;
  if (folder_ && is_kept && write_reports && !json_)
    print("Report: {}\n", (folder_->path() / "report.html").string());
}

void Output::publish_with(const Result& result, const std::function<Report()>& make_report) {
  publish(result, [&](const OutputFolder& out) { make_report().command(invocation_).write(out); });
}

}  // namespace numerus::app
