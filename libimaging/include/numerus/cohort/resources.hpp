#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace numerus::cohort {

/// An atlas or template that is known by name, in one space. Numerus ships none of them.
struct Resource {
  std::string name;
  std::string description;
  std::string space;
  std::filesystem::path file;      ///< Inside the cache, and inside TEMPLATEFLOW_HOME.
  std::filesystem::path fsl_file;  ///< Its equal under FSLDIR, if it has one.
  std::string url;                 ///< The maker's address.
  std::string checksum;            ///< "sha256:HEX" or "md5:HEX".
};

[[nodiscard]] const std::vector<Resource>& resources();

[[nodiscard]] std::vector<std::string> resource_names();

/// NUMERUS_CACHE, or else numerus under XDG_CACHE_HOME or ~/.cache.
[[nodiscard]] std::filesystem::path cache_folder();

/// Looks in the cache, then under TEMPLATEFLOW_HOME and FSLDIR.
[[nodiscard]] std::optional<std::filesystem::path> locate(const Resource& resource);

/// A file of that name if there is one, and else the resource: its copy in `space`, if it has one.
/// Throws an InputError that says how to get a known one that is not here, or lists the names.
/// `kind` is what messages call it.
[[nodiscard]] std::filesystem::path find_named(const std::filesystem::path& name_or_path,
                                               std::string_view kind,
                                               const std::string& space = {});
[[nodiscard]] inline std::filesystem::path find_atlas(const std::filesystem::path& name_or_path,
                                                      const std::string& space = {}) {
  return find_named(name_or_path, "atlas", space);
}

/// The node table of an atlas or of a known name, as TSV: each label, name and centroid, or for a
/// surface its hemisphere. `names_file` is as in AtlasOptions.
[[nodiscard]] std::string atlas_nodes(const std::string& atlas, const std::string& names_file = {});

struct TemplateFiles {
  std::filesystem::path image;
  std::filesystem::path mask;
};

/// The T1 template of a standard space, if it is here.
[[nodiscard]] std::optional<TemplateFiles> find_template(const std::string& space);

/// Makes sure that `cache` has the resource with the right checksum, and returns whether that took
/// a download. `mirror`, if not empty, is the address of a folder with the makers' files.
///
/// Throws InputError, and leaves the cache as it was, if the download fails or is not the file.
bool fetch(const Resource& resource, const std::filesystem::path& cache,
           const std::string& mirror = "");

}  // namespace numerus::cohort
