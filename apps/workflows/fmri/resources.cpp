#include "workflows/fmri/resources.hpp"

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/imaging/atlas.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {

namespace fs = std::filesystem;

namespace {

constexpr const char* fsl_space = imaging::fsl_mni152_space;

fs::path environment_folder(const char* name, const fs::path& fallback = {}) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

std::string templateflow_file(std::string_view ending) {
  return fmt::format("tpl-{0}/tpl-{0}_res-02_{1}.nii.gz", fsl_space, ending);
}

std::vector<Resource> make_resources() {
  const std::string templateflow = "https://templateflow.s3.amazonaws.com/";
  std::vector<Resource> all{
      {.name = "shen268",
       .description = "268 parcels at 2 mm (Shen et al. 2013)",
       .space = fsl_space,
       // The name tells every reader its space, which the maker's name does not.
       .file = fmt::format("atlas-Shen268_space-{}_res-02_dseg.nii.gz", fsl_space),
       .url = "https://www.nitrc.org/frs/download.php/7977/shen_2mm_268_parcellation.nii.gz",
       .checksum = "sha256:7e4b4758a302cb26d43c81df9f59d99c28531445a939f575d5721322dba40ad7"},
      {.name = "mni152",
       .description = "The T1 template at 2 mm",
       .space = fsl_space,
       .file = templateflow_file("T1w"),
       .fsl_files = {"data/standard/MNI152_T1_2mm.nii.gz"},
       .url = templateflow + templateflow_file("T1w"),
       .checksum = "md5:b28139dd120e83da003d717b5ef51f42"},
      {.name = "mni152-mask",
       .description = "The template's brain mask",
       .space = fsl_space,
       .file = templateflow_file("desc-brain_mask"),
       .fsl_files = {"data/standard/MNI152_T1_2mm_brain_mask.nii.gz"},
       .url = templateflow + templateflow_file("desc-brain_mask"),
       .checksum = "sha256:e4e2b284170271afdafe26ac0997b2af5a0f5ddac35e28a7e796b52e8bc5adb1"},
      {.name = "harvard-oxford",
       .description = "48 cortical regions, at 25% probability",
       .space = fsl_space,
       .file = templateflow_file("atlas-HOCPA_desc-th25_dseg"),
       .fsl_files = {"data/atlases/HarvardOxford/HarvardOxford-cort-maxprob-thr25-2mm.nii.gz"}}};
  for (const int parcels : {100, 200, 400, 1000}) {
    all.push_back({.name = fmt::format("schaefer{}", parcels),
                   .description = "Cortical parcels in 7 networks (Schaefer et al. 2018)",
                   .space = fsl_space,
                   .file = templateflow_file(
                       fmt::format("atlas-Schaefer2018_desc-{}Parcels7Networks_dseg", parcels))});
  }
  return all;
}

}  // namespace

const std::vector<Resource>& resources() {
  static const std::vector<Resource> all = make_resources();
  return all;
}

const Resource* find_resource(std::string_view name) {
  const auto found = std::ranges::find_if(resources(), [&](const Resource& resource) {
    return tables::equal_ignoring_case(resource.name, name);
  });
  return found == resources().end() ? nullptr : &*found;
}

fs::path cache_folder() {
  const fs::path caches =
      environment_folder("XDG_CACHE_HOME", environment_folder("HOME") / ".cache");
  return environment_folder("NUMERUS_CACHE", caches / "numerus");
}

std::optional<fs::path> locate(const Resource& resource) {
  const fs::path templateflow =
      environment_folder("TEMPLATEFLOW_HOME", environment_folder("HOME") / ".cache/templateflow");
  std::vector<fs::path> places{cache_folder() / resource.file, templateflow / resource.file};
  if (const fs::path fsl = environment_folder("FSLDIR"); !fsl.empty()) {
    for (const fs::path& file : resource.fsl_files) places.push_back(fsl / file);
  }
  for (const fs::path& place : places) {
    std::error_code absent;
    // TemplateFlow keeps an empty file for each that it has not downloaded.
    if (fs::file_size(place, absent) > 0 && !absent) return place;
  }
  return std::nullopt;
}

fs::path find_named(const fs::path& name_or_path, std::string_view kind) {
  const Resource* resource = find_resource(name_or_path.native());
  // A folder of that name is no atlas, and may well be the output.
  if (fs::exists(name_or_path) && (resource == nullptr || !fs::is_directory(name_or_path))) {
    return name_or_path;
  }
  if (resource == nullptr) {
    std::vector<std::string> names;
    for (const Resource& known : resources()) names.push_back(known.name);
    throw InputError({.file = name_or_path,
                      .cause = fmt::format("no such file, and no {} has this name", kind),
                      .remedy = fmt::format("Pass an image, or one of: {}.",
                                            tables::list_some(names, names.size()))});
  }
  if (const std::optional<fs::path> file = locate(*resource)) return *file;
  throw InputError(
      {.cause = fmt::format("{} is not in {}, nor under TEMPLATEFLOW_HOME or FSLDIR",
                            resource->name, cache_folder().string()),
       .remedy = resource->url.empty()
                     ? fmt::format("Get {} from TemplateFlow, or pass the path of a copy.",
                                   resource->file.filename().string())
                     : fmt::format("Run 'numerus fmri fetch {}', or pass the path of a copy.",
                                   resource->name)});
}

}  // namespace numerus::app
