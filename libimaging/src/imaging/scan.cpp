#include "imaging/scan.hpp"

#include <cmath>

#include <fmt/format.h>

#include "imaging/refuse.hpp"

namespace numerus::imaging {
namespace {

/// Denoising holds matrices of volumes x volumes.
constexpr std::size_t most_volumes = 10'000;

struct Claim {
  const char* source;
  std::optional<double> seconds;

  [[nodiscard]] bool plausible() const { return seconds && *seconds >= 0.05 && *seconds <= 20; }
  /// Allows for a TR that was rounded to two decimals.
  [[nodiscard]] bool agrees(const Claim& other) const {
    return seconds && other.seconds && std::abs(*seconds / *other.seconds - 1) < 0.01;
  }
};

}  // namespace

Scan open_scan(const std::filesystem::path& file) {
  Scan scan{.header = read_header(file)};
  if (scan.header.is_cifti()) {
    scan.cifti = read_cifti(scan.header);
    if (scan.cifti->kind == CiftiKind::dlabel) refuse(file, "it holds labels, not time series");
    scan.header.tr_seconds = scan.cifti->tr_seconds;
  } else if (scan.header.volumes != scan.header.dimensions[3]) {
    refuse(file, "it has more than four dimensions, so it is not one time series");
  }
  if (scan.header.volumes < 2) refuse(file, "it has one volume, so it is not a time series");
  if (scan.header.volumes > most_volumes) {
    refuse(
        file,
        fmt::format("its {} volumes are past the limit of {}", scan.header.volumes, most_volumes),
        "If it is several runs joined, give each as a file of its own.");
  }
  return scan;
}

void settle_tr(const Scan& scan, const RunFiles& files, const ConnectomeOptions& options,
               RunResult& result) {
  const Claim option{"option", options.tr_seconds};
  const Claim sidecar{"sidecar", files.sidecar_tr_seconds};
  const Claim header{"header", scan.header.tr_seconds};
  const Claim& used = option.seconds ? option : sidecar.seconds ? sidecar : header;
  if (!used.seconds) {
    refuse(files.scan, "neither its header nor a sidecar gives the TR",
           "Pass it with [[tr SECONDS]].");
  }
  if (!used.plausible() && !options.force_tr) {
    refuse(files.scan,
           fmt::format("the {} gives a TR of {:g} s, which is implausible", used.source,
                       *used.seconds),
           &used == &option ? "[[tr]] is in seconds. If it is right, add [[force_tr]]."
                            : "Pass the true one with [[tr SECONDS]].");
  }
  // Tools often reset a header's TR to 1, and two sources that agree outweigh a header.
  const bool header_yields = header.seconds == 1 || (option.seconds && option.agrees(sidecar));
  for (const Claim* other : {&sidecar, &header}) {
    if (!other->seconds || other->agrees(used)) continue;
    if (other->plausible() && !options.force_tr && !(other == &header && header_yields)) {
      refuse(files.scan,
             fmt::format("the {} gives a TR of {:g} s, but the {} gives {:g} s", used.source,
                         *used.seconds, other->source, *other->seconds),
             "Find out which is true, and pass it with [[tr SECONDS]] [[force_tr]].");
    }
    result.notes.push_back(fmt::format("The {}'s TR of {:g} s was set aside for the {}'s {:g} s.",
                                       other->source, *other->seconds, used.source, *used.seconds));
  }
  if (&used == &header && header.seconds == 1) {
    result.notes.emplace_back(
        "The TR of 1 s rests on the header alone, which some tools reset to 1 s.");
  }
  // Six digits undo the rounding of a header's float, which could move an edge of the band.
  result.settings.tr_seconds = std::stod(fmt::format("{:.6g}", *used.seconds));
  result.settings.tr_source = used.source;
}

void check_coverage(const arma::vec& coverage, double min_coverage, const Scan& scan,
                    const Atlas& atlas, std::string_view by) {
  const arma::uword covered = arma::accu(coverage >= min_coverage && coverage > 0);
  if (covered >= 2) return;
  refuse(
      scan.header.file,
      fmt::format(
          "the atlas {} misses the brain: {} covers {:g}% or more of only {} of its {} nodes",
          atlas.header.file.filename().string(), by, 100 * min_coverage, covered, coverage.n_elem),
      "Check that the scan, its mask and the atlas are in one space.");
}

}  // namespace numerus::imaging
