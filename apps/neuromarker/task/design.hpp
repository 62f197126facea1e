#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "numerus/stats/quest.hpp"
#include "numerus/stimuli/comparison.hpp"

namespace numerus::neuromarker {

/// The counts and the display time are those of Zhang et al. (2021).
struct TaskSettings {
  std::string participant;
  std::size_t practice_trials = 5;
  std::size_t test_trials = 40;
  unsigned display_ms = 750;
  unsigned fixation_ms = 500;
  /// Unset gives each kind to half of the trials.
  std::optional<stimuli::Equated> equated = stimuli::Equated::dot_size;
  std::uint64_t seed = default_seed;
  /// For blue and for yellow, in lower case: the keys that lie where a US keyboard has these.
  std::array<std::string, 2> keys = {"f", "j"};

  [[nodiscard]] std::size_t all_trials() const { return practice_trials + test_trials; }
};

/// Those of `numerus weber fit --method quest`, with a level for each of the paper's ratios.
[[nodiscard]] stats::QuestOptions quest_on_paper_ratios();

/// The share of typical participants whose answers to so many trials would give no estimate.
[[nodiscard]] double share_without_estimate(std::size_t test_trials);

struct DotTrial {
  std::size_t number = 0;   ///< From 1, over practice and test.
  std::size_t showing = 0;  ///< Above 1 if the trial was begun before and left unanswered.
  bool practice = false;
  stimuli::Equated equated = stimuli::Equated::dot_size;
  std::vector<stimuli::Dot> blue;
  std::vector<stimuli::Dot> yellow;

  [[nodiscard]] bool more_blue() const { return blue.size() > yellow.size(); }
};

/// Which trial comes next, given the answers so far. Copies are independent.
class TaskDesign {
 public:
  explicit TaskDesign(TaskSettings settings);

  [[nodiscard]] const TaskSettings& settings() const { return settings_; }
  [[nodiscard]] std::size_t answered() const { return answered_; }
  [[nodiscard]] bool finished() const { return answered_ == settings_.all_trials(); }
  /// From the test trials so far, over log10(ratio - 1).
  [[nodiscard]] stats::QuestEstimate estimate() const { return quest_.estimate(); }

  /// Each showing has the same numbers in a new layout, so that a second look is no help.
  [[nodiscard]] DotTrial next_trial(std::size_t showing) const;
  void answer(bool correct);

 private:
  struct Condition {
    bool more_blue;
    stimuli::Equated equated;
  };

  void add_block(std::size_t trials, const std::string& name);
  [[nodiscard]] bool practicing() const { return answered_ < settings_.practice_trials; }
  [[nodiscard]] std::array<int, 2> next_ratio() const;

  TaskSettings settings_;
  stats::QuestOptions quest_options_;
  stats::Quest quest_;
  std::vector<Condition> conditions_;
  std::size_t answered_ = 0;
};

}  // namespace numerus::neuromarker
