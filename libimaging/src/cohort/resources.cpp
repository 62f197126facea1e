#include "numerus/cohort/resources.hpp"

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/core/lists.hpp"
#include "numerus/imaging/atlas.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::cohort {

namespace fs = std::filesystem;

namespace {

constexpr const char* fsl_space = imaging::fsl_mni152_space;

fs::path environment_folder(const char* name, const fs::path& fallback = {}) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

fs::path templateflow_folder() {
  return environment_folder("TEMPLATEFLOW_HOME",
                            environment_folder("HOME") / ".cache/templateflow");
}

/// TemplateFlow keeps an empty file for each that it has not downloaded.
bool has_content(const fs::path& file) {
  std::error_code absent;
  return fs::file_size(file, absent) > 0 && !absent;
}

/// A space such as MNIInfant+1 is a cohort of a template, which has a folder of its own.
fs::path templateflow_file(const std::string& space, std::string_view ending) {
  const std::size_t plus = space.find('+');
  if (plus == std::string::npos) return fmt::format("tpl-{0}/tpl-{0}_{1}.nii.gz", space, ending);
  return fmt::format("tpl-{0}/cohort-{1}/tpl-{0}_cohort-{1}_{2}.nii.gz", space.substr(0, plus),
                     space.substr(plus + 1), ending);
}

std::vector<Resource> make_resources() {
  std::vector<Resource> all{
      {.name = "shen268",
       .description = "268 parcels at 2 mm (Shen et al. 2013)",
       .space = fsl_space,
       // The name tells every reader its space, which the maker's name does not.
       .file = fmt::format("atlas-Shen268_space-{}_res-02_dseg.nii.gz", fsl_space),
       .url = "https://www.nitrc.org/frs/download.php/7977/shen_2mm_268_parcellation.nii.gz",
       .checksum = "sha256:7e4b4758a302cb26d43c81df9f59d99c28531445a939f575d5721322dba40ad7"}};
  const auto add = [&](const std::string& name, const char* description, const char* space,
                       const std::string& ending, const char* checksum, const char* in_fsl = "") {
    const fs::path file = templateflow_file(space, ending);
    all.push_back({name, description, space, file, in_fsl,
                   "https://templateflow.s3.amazonaws.com/" + file.string(), checksum});
  };
  constexpr const char* fmriprep_space = imaging::fmriprep_mni152_space;
  add("mni152", "The T1 template at 2 mm", fsl_space, "res-02_T1w",
      "md5:b28139dd120e83da003d717b5ef51f42", "data/standard/MNI152_T1_2mm.nii.gz");
  add("mni152-mask", "Its brain mask", fsl_space, "res-02_desc-brain_mask",
      "sha256:e4e2b284170271afdafe26ac0997b2af5a0f5ddac35e28a7e796b52e8bc5adb1",
      "data/standard/MNI152_T1_2mm_brain_mask.nii.gz");
  add("mni2009c", "The brain of fMRIPrep's template at 1 mm", fmriprep_space,
      "res-01_desc-brain_T1w", "md5:ed4c3780e65f38ed87ffd85da3acb46c");
  add("mni2009c-mask", "Its mask", fmriprep_space, "res-01_desc-brain_mask",
      "md5:dc727a2781ca720df0385f9501ace07d");
  constexpr const char* regions = "48 cortical regions, at 25% probability";
  add("harvard-oxford", regions, fsl_space, "res-02_atlas-HOCPA_desc-th25_dseg",
      "md5:11689967d462ade92d8dc41c4c24b062",
      "data/atlases/HarvardOxford/HarvardOxford-cort-maxprob-thr25-2mm.nii.gz");
  add("harvard-oxford", regions, fmriprep_space, "res-02_atlas-HOCPA_desc-th25_dseg",
      "md5:a27d9b02eda4901803d7080241275f44");
  for (const auto& [parcels, in_fsl_space, in_fmriprep_space] :
       {std::tuple(100, "md5:b12c02ffb822cd6a73430f536c2d756b",
                   "md5:4eaf4c144a8ccae1b9000c4368d977bd"),
        {200, "md5:fe43456ac0c6d45c0536b97bed6e139d", "md5:0135c7503f2745ea647d9cd114246ced"},
        {400, "md5:87669ad82ef50568976d689dd33293da", "md5:c6d141b06b9ce0627eb197aa4657cfe0"},
        {1000, "md5:99081ee04f188c8de80439a2ec7538e4", "md5:11dd3a363d1657967e125448837aac16"}}) {
    const std::string name = fmt::format("schaefer{}", parcels);
    const std::string ending =
        fmt::format("res-02_atlas-Schaefer2018_desc-{}Parcels7Networks_dseg", parcels);
    constexpr const char* description = "Cortical parcels in 7 networks (Schaefer et al. 2018)";
    add(name, description, fsl_space, ending, in_fsl_space);
    add(name, description, fmriprep_space, ending, in_fmriprep_space);
  }
  return all;
}

}  // namespace

const std::vector<Resource>& resources() {
  static const std::vector<Resource> all = make_resources();
  return all;
}

std::vector<std::string> resource_names() {
  std::vector<std::string> names;
  for (const Resource& resource : resources()) {
    if (names.empty() || names.back() != resource.name) names.push_back(resource.name);
  }
  return names;
}

fs::path cache_folder() {
  const fs::path caches =
      environment_folder("XDG_CACHE_HOME", environment_folder("HOME") / ".cache");
  return environment_folder("NUMERUS_CACHE", caches / "numerus");
}

std::optional<fs::path> locate(const Resource& resource) {
  std::vector<fs::path> places{cache_folder() / resource.file,
                               templateflow_folder() / resource.file};
  if (const fs::path fsl = environment_folder("FSLDIR"); !fsl.empty() && !resource.fsl_file.empty())
    places.push_back(fsl / resource.fsl_file);
  const auto found = std::ranges::find_if(places, has_content);
  return found == places.end() ? std::nullopt : std::optional(*found);
}

fs::path find_named(const fs::path& name_or_path, std::string_view kind, const std::string& space) {
  std::vector<Resource> copies;
  std::ranges::copy_if(resources(), std::back_inserter(copies), [&](const Resource& resource) {
    return tables::equal_ignoring_case(resource.name, name_or_path.native());
  });
  // A folder of that name is no atlas, and may well be the output.
  if (tables::source_exists(name_or_path) && (copies.empty() || !fs::is_directory(name_or_path)))
    return name_or_path;
  if (copies.empty()) {
    throw InputError({.file = name_or_path,
                      .cause = fmt::format("no such file, and no {} has this name", kind),
                      .remedy = fmt::format("Pass an image, or one of: {}.",
                                            tables::list_some(resource_names(), 20))});
  }
  const std::string name = copies[0].name;
  if (std::ranges::count(copies, space, &Resource::space) > 0) {
    std::erase_if(copies, [&](const Resource& copy) { return copy.space != space; });
  } else if (const std::string own = copies[0].file.filename();
             !space.empty() && own.starts_with("tpl-")) {
    const std::size_t start = own.find('_') + 1;
    const fs::path file =
        templateflow_folder() / templateflow_file(space, own.substr(start, own.find('.') - start));
    if (has_content(file)) return file;
  }
  for (const Resource& copy : copies) {
    if (const std::optional<fs::path> file = locate(copy)) return *file;
  }
  throw InputError(
      {.cause = fmt::format("{} is not in {}, nor under TEMPLATEFLOW_HOME or FSLDIR",
                            copies[0].file.filename().string(), cache_folder().string()),
       .remedy = fmt::format("Run 'numerus fmri fetch {}', or pass the path of a copy.", name)});
}

std::string atlas_nodes(const std::string& atlas, const std::string& names_file) {
  const imaging::Atlas loaded = imaging::load_atlas(find_atlas(atlas), {.names_file = names_file});
  std::vector<std::string> sides =
      collect<std::string>(loaded.nodes, [](const imaging::Node& node) {
        return node.centroid[0] < 0 ? "left" : node.centroid[0] > 0 ? "right" : "";
      });
  for (const imaging::BrainModel& model : loaded.models) {
    for (std::size_t k = 0; k < model.vertices.size(); ++k) {
      const std::int32_t node = loaded.node_at[model.first_row + k];
      if (node != imaging::no_node)
        sides[node] = model.structure.ends_with("LEFT") ? "left" : "right";
    }
  }
  const bool has_networks = imaging::has_networks(loaded);
  std::vector<std::string> columns = {"label", "name", "x", "y", "z", "hemisphere"};
  if (has_networks) columns.emplace_back("network");
  tables::TsvWriter table(columns);
  for (std::size_t k = 0; k < sides.size(); ++k) {
    const auto& [label, name, centroid, network] = loaded.nodes[k];
    table.row(label, name, centroid[0], centroid[1], centroid[2], sides[k]);
    if (has_networks) table.add(network);
  }
  return table.text();
}

std::optional<TemplateFiles> find_template(const std::string& space) {
  const auto located = [](const char* name) {
    return locate(*std::ranges::find(resources(), name, &Resource::name));
  };
  for (const auto& [known, name, mask] :
       {std::tuple(fsl_space, "mni152", "mni152-mask"),
        {imaging::fmriprep_mni152_space, "mni2009c", "mni2009c-mask"}}) {
    if (space == known && located(name) && located(mask))
      return TemplateFiles{*located(name), *located(mask)};
  }
  for (const std::string size : {"res-02_", "res-2_", "res-01_", "res-1_", ""}) {
    const auto file = [&](const char* ending) {
      return templateflow_folder() / templateflow_file(space, size + ending);
    };
    for (const char* image : {"T1w", "desc-brain_T1w"}) {
      if (has_content(file(image)) && has_content(file("desc-brain_mask")))
        return TemplateFiles{file(image), file("desc-brain_mask")};
    }
  }
  return std::nullopt;
}

}  // namespace numerus::cohort
