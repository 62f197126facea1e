#pragma once

#include "cli/command.hpp"
#include "numerus/store/provenance.hpp"
#include "report/report.hpp"

namespace numerus::app {

/// Where a command's result goes.
struct Destination {
  std::filesystem::path folder;  ///< May be empty.
  bool json = false;
};

Option add_out(Command& command, std::filesystem::path& folder);
/// For a simulator, whose files are what it is run for.
Option add_data_folder(Command& command, std::filesystem::path& folder);
Option add_json(OptionSet& set, bool& json);

/// Prints a result and, if there is a folder, saves it with its provenance and report.
class Output {
 public:
  using Writer = std::function<void(const OutputFolder&)>;

  /// Locks the folder, so make it before the slow work. `names` are as in OutputOptions.
  Output(Invocation invocation, const Destination& destination,
         std::vector<std::filesystem::path> names);

  [[nodiscard]] Invocation& invocation() { return invocation_; }
  [[nodiscard]] bool has_folder() const { return folder_.has_value(); }
  [[nodiscard]] OutputFolder& folder() { return *folder_; }

  /// Call it before the slow work too, so that a file edited meanwhile is not recorded as it is
  /// then. Returns the provenance, which is null where nothing will show it.
  Json& record_inputs(const std::vector<std::filesystem::path>& files, unsigned threads = 0);

  /// Saves the result, if there is a folder, and returns its JSON, if anything will show it.
  std::string save(const Result& result, const Writer& write_reports = {});
  /// The same, and prints it.
  void publish(const Result& result, const Writer& write_reports = {});
  /// With one report, which `make_report` is only asked for if there is a folder.
  void publish_with(const Result& result, const std::function<Report()>& make_report);

 private:
  Invocation invocation_;
  bool json_;
  std::optional<OutputFolder> folder_;
  Json provenance_;
};

}  // namespace numerus::app
