#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <armadillo>

#include "enumeration/images.hpp"
#include "enumeration/plan.hpp"
#include "networks/study.hpp"
#include "numerus/nets/training.hpp"
#include "numerus/probes/answers.hpp"
#include "numerus/probes/tuning.hpp"

namespace numerus::enumeration {

/// How an observer did on test images.
struct Performance {
  arma::vec answers;    ///< The number that it gave for each.
  arma::mat responses;  ///< True numbers x answers, in shares of a row.
  double accuracy = 0;
  stats::WeberFit weber;
  probes::CueEffects cues;

  [[nodiscard]] arma::vec by_number() const { return responses.diag(); }
};

struct SetResult {
  Sample test;
  arma::mat test_cues;
  // These describe the training and test images together, as the paper's do.
  probes::TuningCurves cues_by_number;  ///< With the cues for units.
  double area_r = 0;                    ///< With number; NaN where area is constant.
  double hull_r = 0;
  arma::vec area_baseline;  ///< By number.

  Performance hcnn;
  Performance dbn;
  Performance first_layer;
  Performance pixels;
  Performance area_alone;  ///< The commonest number for each area among the training images.
  nets::History hcnn_history;
  std::vector<nets::History> dbn_histories;
};

/// An HCNN with another number of dense units, on set A.
struct Rival {
  std::size_t dense_units = 0;
  Performance performance;
  nets::History history;
};

/// Accuracies on set A, for each of Plan::sweep_units.
struct Sweep {
  arma::vec first_validation;  ///< Of a readout of the first layer.
  arma::vec first_test;
  arma::mat validation;  ///< First size x second size.
  arma::mat test;
  /// The sizes that did best on the validation images.
  arma::uword best_first = 0;
  arma::uword best_second = 0;
};

/// Trained on set C, tested on set D.
struct Transfer {
  Performance hcnn;
  Performance dbn;
};

/// What the networks of one seed answer.
struct Evaluation {
  std::vector<SetResult> sets;  ///< As in the plan, so A is first.
  std::vector<Rival> rivals;
  Sweep sweep;
  std::optional<Transfer> transfer;  ///< If the plan has sets C and D.
};

/// Fits the readouts, unless the folder has their answers, and tests every network.
[[nodiscard]] Evaluation evaluate(const networks::Study& study, const Plan& plan,
                                  std::uint64_t seed);

}  // namespace numerus::enumeration
