#pragma once

#include <string>
#include <vector>

#include "imaging/confounds.hpp"
#include "imaging/scan.hpp"

namespace numerus::imaging {

/// The regressors that the options ask for. Some may have to come from the scan itself.
class Regressors {
 public:
  /// Throws InputError at once for a regressor that nothing can supply.
  Regressors(Confounds confounds, const RunFiles& files, const ConnectomeOptions& options,
             const RunResult& result);

  /// The tissues that the pass over the scan must follow.
  [[nodiscard]] const TissueRequest& request() const { return request_; }
  void take_from(const ParcelSignals& signals);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Frames x names.
  [[nodiscard]] arma::mat matrix() const;
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  void add(const std::vector<std::string>& names);
  void add_columns(const std::string& prefix, const arma::mat& columns);
  [[nodiscard]] bool uses(const std::string& signal) const;

  Confounds confounds_;
  RunSettings settings_;
  arma::uvec used_volumes_;
  std::vector<std::string> names_;
  TissueRequest request_;
  std::vector<std::string> tissue_names_;
  bool computes_global_ = false;
};

}  // namespace numerus::imaging
