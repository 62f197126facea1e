#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace numerus::app {

/// An atlas or template that is known by name. Numerus ships none of them.
struct Resource {
  std::string name;
  std::string description;
  std::string space;
  std::filesystem::path file;  ///< Inside the cache, and inside TEMPLATEFLOW_HOME.
  std::vector<std::filesystem::path> fsl_files;  ///< Its equals under FSLDIR.
  std::string url;       ///< The maker's address; empty if `fetch` does not offer it.
  std::string checksum;  ///< "sha256:HEX" or "md5:HEX".
};

[[nodiscard]] const std::vector<Resource>& resources();

/// The resource of this name, in any letter case; null if there is none.
[[nodiscard]] const Resource* find_resource(std::string_view name);

/// NUMERUS_CACHE, or else numerus under XDG_CACHE_HOME or ~/.cache.
[[nodiscard]] std::filesystem::path cache_folder();

/// Looks in the cache, then under TEMPLATEFLOW_HOME and FSLDIR.
[[nodiscard]] std::optional<std::filesystem::path> locate(const Resource& resource);

/// A file of that name if there is one, and else the resource. Throws an InputError that says how
/// to get a known one that is not here, or lists the names. `kind` is what messages call it.
[[nodiscard]] std::filesystem::path find_named(const std::filesystem::path& name_or_path,
                                               std::string_view kind);
[[nodiscard]] inline std::filesystem::path find_atlas(const std::filesystem::path& name_or_path) {
  return find_named(name_or_path, "atlas");
}

}  // namespace numerus::app
