#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cohort/raw/steps.hpp"
#include "numerus/cohort/one_scan.hpp"
#include "numerus/cohort/run_output.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::cohort {
namespace {

namespace fs = std::filesystem;
using preprocess::AnatomyFit;
using preprocess::RunFit;

AnatomyEndings plain_anatomy_names(const std::string& space) {
  AnatomyEndings names(space);
  names.t1 = "t1_preproc.nii.gz";
  names.brain = "t1_preproc_brain_mask.nii.gz";
  names.tissues = "t1_preproc_tissues.nii.gz";
  names.in_template = "t1_in_template.nii.gz";
  names.jacobian = "jacobian.nii.gz";
  return names;
}

/// Readers of fMRIPrep's output find a run's files by its entities, so a run that has none gets
/// some.
std::string run_stem(const fs::path& bold) {
  const std::optional<imaging::BidsName> name = imaging::parse_bids_name(bold);
  if (!name || name->value("sub").empty() || name->value("task").empty()) {
    return "sub-unknown_task-unknown";
  }
  return name->without({"space", "res", "desc"}).stem();
}

std::string motion_tsv(const preprocess::ConfoundTable& confounds) {
  const std::vector<std::string> names = {
      "trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z", "framewise_displacement", "rmsd"};
  arma::mat values(confounds.values.n_rows, names.size());
  for (std::size_t i = 0; i < names.size(); ++i) values.col(i) = confounds.column(names[i]);
  return tables::tsv_text(names, values);
}

void write_plain_files(const OneScanOptions& options, const preprocess::Anatomy& anatomy,
                       const RunFit& run, const OutputFolder& out) {
  out.write("motion.tsv", motion_tsv(run.confounds));
  out.write("confounds.tsv", tables::tsv_text(run.confounds.names, run.confounds.values));
  imaging::write_volume(out.file("boldref_in_template.nii.gz"), run.reference_in_template.grid,
                        run.reference_in_template.values);
  // Rounding to whole numbers cuts the interpolated mask at one half.
  const preprocess::Volume mask = preprocess::resample(
      anatomy.brain_mask(), imaging::read_header(options.t1).grid, {}, {}, options.threads);
  imaging::write_volume(out.file("t1_brain_mask.nii.gz"), mask.grid, mask.values,
                        imaging::DataType::uint8);
}

double mean_fd(const RunFit& run) {
  const arma::vec fd = run.confounds.column("framewise_displacement");
  return arma::mean(fd.tail(fd.n_elem - 1));
}

std::vector<KeyFigure> scan_key_figures(const RunFit& run) {
  std::vector<KeyFigure> figures = fit_key_figures(run);
  figures.push_back({"Mean Power FD", fixed(mean_fd(run), 3) + " mm"});
  figures.push_back({"Volumes", grouped(run.motion.n_rows),
                     fmt::format("({} dropped, {} marked as not steady)", run.dropped_volumes,
                                 run.unsteady_volumes)});
  return figures;
}

std::vector<std::string> all_notes(const AnatomyFit& t1, const RunFit& run) {
  std::vector<std::string> notes = t1.notes;
  append(notes, run.notes);
  return notes;
}

Json scan_json(const Target& target, const AnatomyFit& t1, const RunFit& run) {
  Json summary = {{"space", target.space.empty() ? Json() : Json(target.space)},
                  {"volumes", run.motion.n_rows},
                  {"dropped_volumes", run.dropped_volumes},
                  {"unsteady_volumes", run.unsteady_volumes},
                  {"tr_seconds", run.tr_seconds},
                  {"slice_timing_corrected", run.slice_time_seconds.has_value()},
                  {"boundary_based", run.boundary_based},
                  {"mean_fd", mean_fd(run)},
                  {"least_jacobian", t1.scores.least_jacobian},
                  {"brain_ml", t1.scores.brain_ml}};
  summary.update(Json(fit_scores(t1)));
  summary.update(Json(fit_scores(run)));
  summary["notes"] = all_notes(t1, run);
  return summary;
}

}  // namespace

void declare(OptionSet& set, OneScanOptions& options) {
  set.option("BOLD", options.bold, "The raw BOLD run").required();
  set.file("t1", options.t1, "The same person's T1-weighted scan").required();
  declare(set, options.preprocess);
  set.option("drop_volumes", options.drop_volumes, "First volumes to leave out of the results");
  set.option("tr", options.tr_seconds, "The repetition time", "SECONDS")
      .above(0)
      .default_text("the sidecar's, or the header's");
  set.flag("force_tr", options.force_tr, "Use [[tr]] even if the sidecar or header disagrees")
      .needs("tr");
}

PreprocessedScan preprocess_scan(const OneScanOptions& options, const OutputFolder& out,
                                 const Illustrator& illustrator) {
  resolve_options(options);
  PreprocessedScan scan = {{}, Target(options.preprocess)};
  const Target& target = scan.target;
  const preprocess::RunOptions run_options{.drop_volumes = options.drop_volumes,
                                           .tr_seconds = options.tr_seconds,
                                           .force_tr = options.force_tr,
                                           .slice_timing = !options.preprocess.no_slice_timing,
                                           .threads = options.threads,
                                           .progress = part_of(options.progress, 1, 1, 2)};
  (void)imaging::read_header(options.bold);  // A mistyped name should not wait for the T1's fit.
  std::vector<fs::path>& inputs =
      scan.inputs = {options.bold, options.t1, target.image_file, target.mask_file};
  append(inputs, imaging::find_sidecars(options.bold));
  out.protect(inputs);

  AnatomyFit& t1 = scan.t1 = fit_or_show(
      options.t1, target,
      {.threads = options.threads, .progress = part_of(options.progress, 0, 1, 2)}, illustrator);
  const AnatomyEndings names = plain_anatomy_names(target.label());
  const Place as_named = [&](const std::string& name) { return out.file(name); };
  write_anatomy(t1, names, as_named, options.threads);
  t1.anatomy = read_anatomy(names, as_named);
  const RunFit& run = scan.run =
      fit_or_show(options.bold, t1.anatomy, target, run_options, illustrator);

  const Place after_stem = [&, stem = run_stem(options.bold)](const std::string& ending) {
    return out.file(fmt::format("{}_{}", stem, ending));
  };
  write_run(run, target.label(), after_stem);
  if (options.preprocess.save_bold) write_bold(run, target.label(), after_stem, options.threads);
  write_plain_files(options, t1.anatomy, run, out);
  scan.summary.values(scan_json(target, t1, run));
  scan.notes = all_notes(t1, run);
  scan.t1_figures = fit_key_figures(t1);
  scan.run_figures = scan_key_figures(run);
  scan.methods = preprocessing_methods(run, target);
  for (const auto* figures : {&scan.t1_figures, &scan.run_figures})
    std::ranges::transform(*figures, std::back_inserter(scan.prose), key_figure_line);
  return scan;
}

}  // namespace numerus::cohort
