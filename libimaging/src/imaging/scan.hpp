#pragma once

#include <optional>
#include <string>
#include <vector>

#include "imaging/cifti.hpp"
#include "numerus/imaging/connectome.hpp"
#include "numerus/imaging/parcels.hpp"

// The steps from a run's files to its parcel signals. Each adds to `result.notes`.
namespace numerus::imaging {

struct Scan {
  ImageHeader header;
  std::optional<Cifti> cifti;
};

/// Throws InputError if the file holds no time series.
[[nodiscard]] Scan open_scan(const std::filesystem::path& file);

/// Sets the TR and its source in `result.settings`.
void settle_tr(const Scan& scan, const RunFiles& files, const ConnectomeOptions& options,
               RunResult& result);

struct TissueRequest {
  std::vector<const TissueFiles*> tissues;
  bool keep_voxels = false;
  bool plain_means = false;  ///< Of all finite voxels, and with no use for the rest of the brain.
};

/// Both follow `result.settings`, and throw InputError if the atlas does not fit the scan.
[[nodiscard]] ParcelSignals volume_signals(const Scan& scan, const RunFiles& files,
                                           const Atlas& atlas, const TissueRequest& request,
                                           const ConnectomeOptions& options, RunResult& result);
[[nodiscard]] ParcelSignals cifti_signals(const Scan& scan, const Atlas& atlas,
                                          const ConnectomeOptions& options,
                                          const RunResult& result);

/// Throws InputError unless two or more nodes are covered. `by` is what covers them.
void check_coverage(const arma::vec& coverage, double min_coverage, const Scan& scan,
                    const Atlas& atlas, std::string_view by);

}  // namespace numerus::imaging
