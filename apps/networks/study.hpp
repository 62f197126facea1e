#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cli/output.hpp"
#include "networks/claims.hpp"
#include "networks/study_options.hpp"
#include "numerus/nets/training.hpp"
#include "numerus/store/json.hpp"
#include "report/report.hpp"

namespace numerus::networks {

/// A piece of slow work whose result stays in the output folder.
struct Step {
  std::string name;   ///< A file name that no other step has, such as "hcnn-a-seed-1".
  std::string label;  ///< For the progress line, such as "HCNN, set A".
  /// Any text that changes when the result could. The device and precision are added to it.
  std::string recipe;
  std::vector<std::filesystem::path> inputs;  ///< Files that it reads, such as weights.
};

struct TrainedModel {
  std::filesystem::path weights;
  nets::History history;
};

/// Trains with `options`, to which it adds the epochs, and saves the model as `weights`.
using Trainer =
    std::function<nets::History(nets::TrainOptions options, const std::filesystem::path& weights)>;

/// One run of a study in its output folder. Each preset keeps its own steps, in models/PRESET and
/// steps/PRESET, so a quick run never costs the models of a long one.
///
///     Study study("numerus enumeration", with_network(options), invocation);
///     model.load(study.train(step, [&](nets::TrainOptions train, const auto& file) {
///       train.epochs = 15;
///       const nets::History history = model.train(training, validation, train);
///       model.save(file);
///       return history;
///     }).weights);
///     study.finish(claims, report, details);
class Study {
 public:
  /// Takes the folder's lock. The commands of one study, named as in "numerus enumeration", may
  /// share a folder. Throws InputError if the folder is not to be had.
  Study(std::string name, StudyOptions options, Invocation invocation);

  [[nodiscard]] const StudyOptions& options() const { return options_; }
  [[nodiscard]] const nets::Compute& compute() const { return options_.compute; }
  /// A further table, which is saved by finish().
  void add_table(Section table) { result_.sections.push_back(std::move(table)); }
  /// Such as "LibTorch 1.13.1 on the CPU, with bfloat16 products".
  [[nodiscard]] std::string compute_text() const;

  /// Calls `trainer` unless the folder has this step's model. After an interrupt or a kill,
  /// training goes on from its last checkpoint.
  TrainedModel train(const Step& wanted, const Trainer& trainer) const;
  /// What `work` gives, as read back from steps/, where it is kept. NaN comes back as null.
  Json measure(const Step& wanted, const std::function<Json(const Progress&)>& work) const;
  /// Whether the folder holds the result of a step of either kind.
  [[nodiscard]] bool has(const Step& wanted) const;

  /// Adds the table of findings to `report`, and publishes it with results.tsv and summary.json,
  /// which also gets the keys of `details`. Prints the findings, or with --json the summary.
  void finish(const Claims& claims, app::Report report, const Json& details,
              const std::vector<std::filesystem::path>& inputs = {});

 private:
  [[nodiscard]] std::string stage_name(const Step& step) const;
  [[nodiscard]] std::string recipe_text(const Step& step) const;
  /// A hash of all that the step's result depends on.
  [[nodiscard]] std::string identity(const Step& step) const;
  /// The step under a longer name if the folder holds its namesake from other options, which may
  /// have taken hours.
  [[nodiscard]] Step placed(Step step) const;

  StudyOptions options_;

  app::Output output_;
  Result result_;
};

}  // namespace numerus::networks
