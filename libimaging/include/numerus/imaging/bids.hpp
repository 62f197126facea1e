#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace numerus::imaging {

/// A file name such as sub-01_task-rest_bold.nii.gz.
struct BidsName {
  std::vector<std::pair<std::string, std::string>> entities;  ///< In the name's order.
  std::string suffix;                                         ///< "bold"
  std::string extension;                                      ///< ".nii.gz"

  /// The value of an entity; empty if the name lacks it.
  [[nodiscard]] std::string value(std::string_view key) const;
  /// The template that `key` names, with its cohort, as in MNIInfant+1: each is a template of its
  /// own.
  [[nodiscard]] std::string space(std::string_view key = "space") const;
  /// Replaces the value, or adds the entity at the end.
  BidsName& set(const std::string& key, const std::string& value);
  [[nodiscard]] BidsName without(const std::vector<std::string_view>& keys) const;

  /// The entities alone: sub-01_task-rest.
  [[nodiscard]] std::string stem() const;
  [[nodiscard]] std::string text() const;
};

/// Parses the last part of a path. Nothing unless it is KEY-VALUE pairs and then a suffix.
[[nodiscard]] std::optional<BidsName> parse_bids_name(const std::filesystem::path& file);

/// The JSON metadata of a data file.
///
/// As in BIDS, a sidecar applies if it lies in the file's folder or above it in the dataset, has
/// the file's suffix, and has no entity that the file lacks. Deeper keys win. A file outside BIDS
/// has only the sidecar of its own name: scan.json for scan.nii.gz.
class Sidecar {
 public:
  /// Throws InputError if a sidecar is not a JSON object, or two apply at one level.
  explicit Sidecar(const std::filesystem::path& data_file);

  /// From the top of the dataset down; empty if there is none.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
  /// The file that gave a key its value; empty if none did.
  [[nodiscard]] std::filesystem::path source(const std::string& key) const;

  /// Each gives nothing if the key is absent or null, and throws InputError for another type.
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] std::optional<std::vector<double>> numbers(const std::string& key) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  /// Of a key that may hold one text or a list of them. Empty if it is absent.
  [[nodiscard]] std::vector<std::string> texts(const std::string& key) const;

 private:
  struct Entry {
    std::string json;
    std::filesystem::path file;
  };

  template <class Value>
  std::optional<Value> get(const std::string& key, std::string_view kind) const;

  std::vector<std::filesystem::path> files_;
  std::map<std::string, Entry> entries_;
};

/// The files that a Sidecar would read. Throws InputError if two apply at one level.
[[nodiscard]] std::vector<std::filesystem::path> find_sidecars(
    const std::filesystem::path& data_file);

}  // namespace numerus::imaging
