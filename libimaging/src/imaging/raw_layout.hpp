// Which files of a raw BIDS dataset belong together.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "numerus/imaging/cohort.hpp"

namespace numerus::imaging {

/// The entities of a raw BOLD scan; nothing for any other file, or for a scan's phase.
[[nodiscard]] std::optional<BidsName> raw_scan_name(const std::filesystem::path& file);

/// Makes one run of the echoes of each. `scans` are in the order of their files' names.
void join_echoes(std::vector<CohortRun>& scans);

/// The images in a subject's folder, of all sessions.
class RawSubject {
 public:
  explicit RawSubject(const std::filesystem::path& folder);

  /// Of the T1-weighted scans that are `wanted`, takes the first of those with the plainest name,
  /// with its repeats and its lesion mask. `run.t1` stays empty if there is none.
  void add_anatomy(const std::function<bool(const BidsName&)>& wanted, CohortRun& run) const;
  void add_sbref(CohortRun& run) const;
  /// By B0FieldSource, or else IntendedFor. Returns false if it finds none, though the run names
  /// one or its session has one. Throws InputError if a sidecar cannot be read.
  bool add_field_map(CohortRun& run);

 private:
  struct Image {
    std::filesystem::path file;
    BidsName name;
    std::optional<Sidecar> sidecar;  ///< Read when it is first needed.

    [[nodiscard]] bool lists(const std::string& key,
                             const std::function<bool(const std::string&)>& matches);
  };

  [[nodiscard]] std::filesystem::path lesion_mask_of(const Image& t1) const;
  /// The one field map that `chosen` make up, or the best of several.
  [[nodiscard]] std::vector<std::filesystem::path> one_map(std::vector<const Image*> chosen,
                                                           const CohortRun& run) const;

  std::vector<Image> images_;  ///< In natural order.
};

}  // namespace numerus::imaging
