#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "common/command.hpp"
#include "common/json.hpp"

#include "common/output_folder.hpp"
#include "workflows/cpm/analysis.hpp"

// What `numerus cpm` and `numerus cpm apply` have in common.
namespace numerus::app {

void add_connectome_options(Command& command, workflows::CpmInputOptions& inputs);
/// Declares the options for scores, confounds, sites and groups.
void add_score_options(Command& command, workflows::CpmInputOptions& inputs);
/// Declares --permutations, --permutation-file and --seed.
void add_permutation_options(Command& command, workflows::CpmInputOptions& inputs,
                             stats::CpmOptions& test);
void add_cpm_apply(Command& cpm);

/// Checks the options that must agree, and calls `read` with a line of progress.
workflows::CpmInputs read_cohort(
    workflows::CpmInputOptions options, const stats::CpmOptions& test, const Invocation& invocation,
    const std::function<workflows::CpmInputs(const workflows::CpmInputOptions&)>& read);

/// Where results go: stdout, and a folder if one is named.
class CpmOutput {
 public:
  /// Locks the folder, so make it before the slow work.
  CpmOutput(const Invocation& invocation, const std::filesystem::path& folder, bool json,
            std::vector<std::filesystem::path> names);

  /// Call it before the slow work too, so that a file edited meanwhile is not recorded as it is
  /// then.
  const Json& record_inputs(const std::vector<std::filesystem::path>& files, unsigned threads);
  void publish(const std::vector<workflows::CpmAnalysis>& analyses);
  void publish(Json summary, const std::string& text,
               const std::function<void(const OutputFolder&)>& write);

 private:
  const Invocation& invocation_;
  bool json_;
  std::optional<OutputFolder> out_;
  Json provenance_;
};

}  // namespace numerus::app
