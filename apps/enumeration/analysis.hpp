#pragma once

#include <cstdint>
#include <vector>

#include <armadillo>

#include "enumeration/plan.hpp"
#include "networks/study.hpp"
#include "numerus/probes/similarity.hpp"
#include "numerus/probes/thermometer.hpp"
#include "numerus/probes/tuning.hpp"

namespace numerus::enumeration {

/// The layer that a network's softmax reads.
struct TopLayer {
  probes::TuningCurves number;
  /// In ten bins, so that their steps compare with those between numbers.
  probes::TuningCurves area;
  probes::TuningCurves hull;
  probes::TuningCurves total;     ///< Of the summed activity, by number.
  probes::Similarity similarity;  ///< Of test images, in the order of their numbers.
};

/// The HCNN's accuracy by number, with units silenced.
struct Lesions {
  arma::uvec units;              ///< How many code each number.
  arma::mat accuracy;            ///< Silenced number x tested number.
  arma::vec without_all_rising;  ///< With every unit silenced that is active from some number on.
};

/// What the units of one seed's networks code, on set A.
struct Analysis {
  TopLayer hcnn;
  TopLayer dbn;
  std::vector<probes::UnitLabel> labels;  ///< Of the HCNN's units.
  probes::HintonDiagram hinton;
  Lesions lesions;
};

[[nodiscard]] Analysis analyze(const networks::Study& study, const Plan& plan, std::uint64_t seed);

}  // namespace numerus::enumeration
