#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cohort/raw/steps.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/store/json.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::cohort {
namespace {

using imaging::DataType;

/// Readers of fMRIPrep's table find the tissue of each component here.
Json confounds_sidecar(const preprocess::ConfoundTable& table) {
  Json sidecar = Json::object();
  for (const std::string& name : table.names) {
    if (name.find("_comp_cor_") == std::string::npos) continue;
    const char* mask = name[0] == 'w' ? "WM" : (name[0] == 'c' ? "CSF" : "combined");
    sidecar[name] = {{"Method", "aCompCor"}, {"Mask", mask}, {"Retained", true}};
  }
  return sidecar;
}

}  // namespace

void save_volume(const std::filesystem::path& file, const preprocess::Volume& volume,
                 DataType type) {
  imaging::write_volume(file, volume.grid, volume.values, type);
}

void write_field(const preprocess::Volume& hz, const std::string& stem, const Place& place) {
  save_volume(place(stem + ".nii.gz"), hz);
  tables::write_file(place(stem + ".json"), json_text({{"Units", "Hz"}}));
}

AnatomyEndings::AnatomyEndings(const std::string& space)
    : in_template(fmt::format("space-{}_desc-preproc_T1w.nii.gz", space)),
      jacobian(fmt::format("space-{}_jacobian.nii.gz", space)),
      to_template(fmt::format("from-T1w_to-{}_mode-image_xfm.h5", space)),
      from_template(fmt::format("from-{}_to-T1w_mode-image_xfm.h5", space)) {}

void write_anatomy(const preprocess::AnatomyFit& fit, const AnatomyEndings& endings,
                   const Place& place, unsigned threads) {
  const preprocess::Anatomy& anatomy = fit.anatomy;
  const std::vector<std::function<void()>> writers = {
      [&, file = place(endings.t1)] { save_volume(file, anatomy.t1, DataType::int16); },
      [&, file = place(endings.brain)] {
        save_volume(file, anatomy.brain_mask(), DataType::uint8);
      },
      [&, file = place(endings.tissues)] { save_volume(file, anatomy.tissues, DataType::uint8); },
      [&, file = place(endings.in_template)] { save_volume(file, fit.t1_in_template); },
      [&, file = place(endings.jacobian)] { save_volume(file, fit.jacobian); },
      // A transform that carries an image one way carries points the other.
      [&, file = place(endings.to_template)] {
        imaging::write_transform(file, anatomy.t1_from_template);
      },
      [&, file = place(endings.from_template)] {
        imaging::write_transform(file, fit.template_from_t1);
      }};
  parallel_for(writers.size(), threads, [&](std::size_t i, unsigned) { writers[i](); });
}

preprocess::Anatomy read_anatomy(const AnatomyEndings& endings, const Place& place) {
  return {preprocess::read_volume(place(endings.t1)),
          preprocess::read_volume(place(endings.tissues)),
          imaging::read_transform({place(endings.to_template)})};
}

RunDerivatives write_run(const preprocess::RunFit& fit, const std::string& space,
                         const Place& place) {
  save_volume(place("desc-hmc_boldref.nii.gz"),
              fit.field_trial ? fit.field_trial->before.reference : fit.reference);
  save_volume(place("desc-coreg_boldref.nii.gz"), fit.reference);
  if (fit.echoes.size() > 1) save_volume(place("space-boldref_T2starmap.nii.gz"), fit.t2star);
  imaging::write_affines(place("from-orig_to-boldref_mode-image_desc-hmc_xfm.txt"),
                         fit.volume_from_reference);
  imaging::write_affines(place("from-boldref_to-T1w_mode-image_desc-coreg_xfm.txt"),
                         {fit.reference_from_t1});
  save_volume(place(fmt::format("space-{}_boldref.nii.gz", space)), fit.reference_in_template);
  RunDerivatives files{.mask = place(fmt::format("space-{}_desc-brain_mask.nii.gz", space)),
                       .confounds = place("desc-confounds_timeseries.tsv")};
  save_volume(files.mask, preprocess::to_volume(fit.reference_in_template.grid, fit.brain),
              DataType::uint8);
  tables::write_file(files.confounds, tables::tsv_text(fit.confounds.names, fit.confounds.values));
  tables::write_file(place("desc-confounds_timeseries.json"),
                     json_text(confounds_sidecar(fit.confounds)));
  return files;
}

void write_bold(const preprocess::RunFit& fit, const std::string& space, const Place& place,
                unsigned threads) {
  const std::string stem = fmt::format("space-{}_desc-preproc_bold", space);
  Json sidecar = {{"RepetitionTime", fit.tr_seconds},
                  {"SkullStripped", false},
                  {"SliceTimingCorrected", fit.slice_time_seconds.has_value()},
                  {"NumberOfVolumesDiscardedByUser", fit.dropped_volumes}};
  if (fit.slice_time_seconds) sidecar["StartTime"] = *fit.slice_time_seconds;
  tables::write_file(place(stem + ".json"), json_text(sidecar));

  const imaging::FrameSource source =
      preprocess::frames_in_template(fit, preprocess::Extent::field_of_view, threads);
  imaging::NiftiWriter writer(place(stem + ".nii.gz"), source.grid,
                              {.volumes = source.frames, .tr_seconds = fit.tr_seconds});
  source.stream([&](const std::byte* frame) {
    stop_if_interrupted();
    writer.write({reinterpret_cast<const float*>(frame), source.grid.voxels()});
  });
  writer.commit();
}

}  // namespace numerus::cohort
