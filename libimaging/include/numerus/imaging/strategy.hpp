#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace numerus::imaging {

/// The frequencies that are kept, ends included. The default keeps all.
struct Band {
  double low_hz = 0;
  double high_hz = std::numeric_limits<double>::infinity();
};

/// A published way to denoise a run.
struct Strategy {
  std::string name;
  std::string description;              ///< Of the regressors, as a phrase for a methods section.
  std::vector<std::string> regressors;  ///< By fMRIPrep's column names.
  bool compcor = false;                 ///< Adds five components each of white matter and CSF.
  Band band;
  double fwhm_mm = 0;
};

/// neuromarker, hcp, 24P, 36P, aCompCor and none.
[[nodiscard]] const std::vector<Strategy>& strategies();

/// Finds a strategy in any letter case. Throws InputError, listing the names, if there is none.
[[nodiscard]] const Strategy& find_strategy(std::string_view name);

}  // namespace numerus::imaging
