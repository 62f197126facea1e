#include "imaging/regressors.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "numerus/stats/denoise.hpp"

namespace numerus::imaging {
namespace {

constexpr std::size_t components_per_tissue = 5;
/// fMRIPrep's high-pass before CompCor.
constexpr double drift_seconds = 128;

/// Components come from high-passed data, so their drift must go too, but not twice.
bool needs_cosines(const Band& band) { return band.low_hz < 1 / drift_seconds; }

}  // namespace

Regressors::Regressors(Confounds confounds, const RunFiles& files, const ConnectomeOptions& options,
                       const RunResult& result)
    : confounds_(std::move(confounds)),
      settings_(result.settings),
      used_volumes_(result.quality.kept_frames + settings_.dropped_volumes) {
  const Strategy& strategy = find_strategy(options.strategy.empty() ? "none" : options.strategy);
  add(strategy.regressors);
  for (const std::string& name : options.confounds) {
    add(name == "all" ? confounds_.table_columns() : std::vector{name});
  }
  request_.keep_voxels =
      strategy.compcor && !files.white_matter.mask.empty() && !files.csf.mask.empty();
  if (strategy.compcor && !request_.keep_voxels) {
    add(confounds_.compcor_columns(components_per_tissue));
    if (needs_cosines(settings_.band)) add(confounds_.numbered("cosine"));
  }

  // Zeros stand for the signals that the scan will supply, so that the rest can be checked first.
  const arma::vec placeholder(settings_.volumes);
  for (const auto& [name, tissue] :
       {std::pair{"white_matter", &files.white_matter}, std::pair{"csf", &files.csf}}) {
    const bool gives_mean = uses(name) && tissue->signal.empty() && !tissue->mask.empty();
    if (!gives_mean && !request_.keep_voxels) continue;
    request_.tissues.push_back(tissue);
    tissue_names_.emplace_back(gives_mean ? name : "");
    if (gives_mean) confounds_.set(name, placeholder);
  }
  computes_global_ = uses("global_signal") && !confounds_.find("global_signal");
  if (computes_global_) confounds_.set("global_signal", placeholder);
  (void)matrix();
}

void Regressors::add(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::ranges::count(names_, name) == 0) names_.push_back(name);
  }
}

void Regressors::add_columns(const std::string& prefix, const arma::mat& columns) {
  for (arma::uword column = 0; column < columns.n_cols; ++column) {
    const std::string name = fmt::format("{}{:02}", prefix, column);
    confounds_.set(name, columns.col(column));
    add({name});
  }
}

bool Regressors::uses(const std::string& signal) const {
  return std::ranges::any_of(names_, [&](const auto& name) { return base_signal(name) == signal; });
}

void Regressors::take_from(const ParcelSignals& signals) {
  if (computes_global_) confounds_.set("global_signal", signals.global);
  for (std::size_t t = 0; t < tissue_names_.size(); ++t) {
    if (!tissue_names_[t].empty()) confounds_.set(tissue_names_[t], signals.tissue_means.col(t));
  }
  if (!request_.keep_voxels) return;

  const arma::uword frames = signals.series.n_rows;
  const arma::mat cosines = stats::cosine_drift(frames, settings_.tr_seconds, drift_seconds);
  const arma::mat drift = arma::join_rows(arma::linspace(-1, 1, frames), cosines);
  for (std::size_t t = 0; t < 2; ++t) {
    add_columns(t == 0 ? "w_comp_cor_" : "c_comp_cor_",
                stats::principal_series(signals.tissue_voxels[t], drift, components_per_tissue));
  }
  if (needs_cosines(settings_.band)) add_columns("cosine", cosines);
}

arma::mat Regressors::matrix() const {
  return confounds_.matrix(names_, used_volumes_)
      .tail_rows(settings_.volumes - settings_.dropped_volumes);
}

std::vector<std::string> Regressors::notes() const {
  std::vector<std::string> notes = confounds_.notes();
  if (computes_global_) {
    notes.emplace_back(
        "The global signal is the mean of the scan's usable voxels or grayordinates.");
  }
  return notes;
}

}  // namespace numerus::imaging
