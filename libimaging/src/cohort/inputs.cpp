#include <unistd.h>

#include <fmt/format.h>

#include <algorithm>
#include "cohort/inputs.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/version.hpp"
#include "numerus/preprocess/anatomy.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::cohort {
namespace {

namespace fs = std::filesystem;

bool is_subjects_own(const std::string& space) {
  return space == "T1w" || space == "T2w" || space == "anat" || space == "func" ||
         space == "individual" || space == "boldref";
}

TemplateFiles template_of(const std::string& space, const imaging::Atlas& atlas,
                          const std::string& scan_space) {
  if (const std::optional<TemplateFiles> found = find_template(space)) return *found;
  const bool can_fetch =
      space == imaging::fsl_mni152_space || space == imaging::fmriprep_mni152_space;
  throw InputError(
      {.file = atlas.header.file,
       .cause = fmt::format("it is in the space {} and the scans in {}, and the template of {} is "
                            "not here to carry it over",
                            atlas.space, scan_space, space),
       .remedy = can_fetch ? "Get it with 'numerus fmri fetch'."
                           : fmt::format("Put TemplateFlow's T1w image and brain mask of {} under "
                                         "TEMPLATEFLOW_HOME, or pass [[atlas_transform FILE]].",
                                         space)});
}

imaging::Transform cached_fit(const TemplateFiles& from, const TemplateFiles& to,
                              unsigned threads) {
  std::string key = fmt::format("{} {}", version(), preprocess::method_version);
  for (const fs::path& file : {from.image, from.mask, to.image, to.mask})
    key += tables::hash_file(file);
  const fs::path file = cache_folder() / "transforms" / (tables::hash_bytes(key) + ".h5");
  if (fs::exists(file)) return imaging::read_transform({file});
  imaging::Transform fit =
      preprocess::fit_templates(preprocess::load_template(from.image, from.mask),
                                preprocess::load_template(to.image, to.mask), threads);
  try {
    // Other processes may be reading, or writing the same.
    const fs::path draft = fs::path(file).replace_extension(fmt::format(".{}.h5", getpid()));
    fs::create_directories(file.parent_path());
    imaging::write_transform(draft, fit);
    fs::rename(draft, file);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // A cache that cannot be written costs only time.
  }
  return fit;
}

}  // namespace

imaging::Atlas atlas_in_space(const FmriOptions& options, const std::string& space,
                              unsigned threads, std::optional<TemplateFiles> own_template) {
  const imaging::AtlasOptions& given = options.atlas_options;
  const bool is_placed = !given.transforms.empty() || !given.space.empty();
  imaging::Atlas atlas =
      imaging::load_atlas(find_atlas(options.atlas, is_placed ? "" : space), given);
  if (atlas.kind != imaging::AtlasKind::volume || !given.transforms.empty() || space.empty() ||
      atlas.space.empty() || is_subjects_own(space) || is_subjects_own(atlas.space) ||
      tables::equal_ignoring_case(space, atlas.space)) {
    return atlas;
  }
  const TemplateFiles from = template_of(atlas.space, atlas, space);
  atlas.atlas_from_scan =
      cached_fit(from, own_template ? *own_template : template_of(space, atlas, space), threads);
  atlas.carried_to = space;
  atlas.carried_by_templates = true;
  return atlas;
}

imaging::RunFiles run_files(const imaging::CohortRun& run) {
  imaging::RunFiles files{.scan = run.bold,
                          .mask = run.mask,
                          .confounds = run.confounds,
                          .motion = run.motion,
                          .relative_rms = run.relative_rms,
                          .white_matter = {.signal = run.white_matter},
                          .csf = {.signal = run.csf},
                          .sidecar_tr_seconds = imaging::Sidecar(run.bold).number("RepetitionTime"),
                          .space = run.name.space()};
  if (!run.tissue_labels.empty()) {
    // FreeSurfer's labels: wmparc splits the cerebral white matter by the cortex above it.
    files.white_matter.mask = run.tissue_labels;
    files.white_matter.labels = {{2, 2}, {41, 41}, {251, 255}, {3000, 4035}, {5001, 5002}};
    files.csf.mask = run.tissue_labels;
    files.csf.labels = {{4, 4}, {43, 43}};
  }
  return files;
}

std::vector<std::filesystem::path> run_inputs(const imaging::CohortRun& run) {
  std::vector<std::filesystem::path> inputs = run.files();
  std::vector<std::filesystem::path> described = {run.bold, run.confounds, run.sbref};
  append(described, run.other_echoes);
  append(described, run.field_map);
  for (const std::filesystem::path& file : described) {
    if (!file.empty()) append(inputs, imaging::find_sidecars(file));
  }
  return inputs;
}

}  // namespace numerus::cohort
