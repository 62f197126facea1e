#include "workflows/fmri/preprocess/one_scan.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/progress.hpp"
#include "common/provenance.hpp"
#include "numerus/tables/tsv.hpp"
#include "workflows/fmri/preprocess/derivatives.hpp"
#include "workflows/fmri/preprocess/quality.hpp"

namespace numerus::app {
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

std::vector<RunFigure> motion_figures(const RunFit& run) {
  const std::size_t frames = run.motion.n_rows;
  const imaging::RunResult traces{
      .settings = {.volumes = run.dropped_volumes + frames, .dropped_volumes = run.dropped_volumes},
      .quality = {.motion = run.motion,
                  .power_fd = run.confounds.column("framewise_displacement"),
                  .relative_rms = run.confounds.column("rmsd"),
                  .dvars = run.confounds.column("dvars")}};
  std::vector<RunFigure> figures = trace_figures(traces, {});
  figures.push_back(
      {"carpet",
       carpet_svg(run.carpet, arma::regspace<arma::uvec>(0, frames - 1), traces.settings, "Voxel"),
       "The standardized series of an even sample of brain voxels, after realignment. Vertical "
       "bands are changes of the whole brain, as from motion or breathing."});
  return figures;
}

std::vector<KeyFigure> scan_key_figures(const RunFit& run) {
  std::vector<KeyFigure> figures = fit_key_figures(run);
  figures.push_back({"Mean Power FD", fixed(mean_fd(run), 3) + " mm"});
  figures.push_back({"Volumes", grouped(run.motion.n_rows),
                     fmt::format("({} dropped, {} marked as not steady)", run.dropped_volumes,
                                 run.unsteady_volumes)});
  return figures;
}

Report scan_report(const OneScanOptions& options, const Target& target, const AnatomyFit& t1,
                   const RunFit& run) {
  Report report("Preprocessing", options.bold.filename().string());
  const auto add = [&](std::vector<RunFigure> figures) {
    for (RunFigure& figure : figures)
      report.figure(figure.name, std::move(figure.svg), figure.caption);
  };
  report.section("Anatomy").key_figures(fit_key_figures(t1));
  if (!t1.notes.empty()) report.bullets(t1.notes);
  add(outline_figures(t1, target, options.threads));
  report.section("Run").key_figures(scan_key_figures(run)).bullets(run.notes);
  add(outline_figures(run, t1.anatomy, target, options.threads));
  report.section("Motion");
  add(motion_figures(run));
  report.methods(preprocessing_methods(run, target));
  return report;
}

std::vector<std::string> all_notes(const AnatomyFit& t1, const RunFit& run) {
  std::vector<std::string> notes = t1.notes;
  notes.insert(notes.end(), run.notes.begin(), run.notes.end());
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

std::string scan_text(const AnatomyFit& t1, const RunFit& run, const fs::path& out) {
  std::string text;
  for (const auto& figures : {fit_key_figures(t1), scan_key_figures(run)}) {
    for (const KeyFigure& figure : figures) {
      text += fmt::format("{:<18}{}{}{}\n", figure.label, figure.value,
                          figure.detail.empty() ? "" : " ", figure.detail);
    }
  }
  for (const std::string& note : all_notes(t1, run)) text += fmt::format("Note: {}\n", note);
  return text + fmt::format("Report: {}\n", (out / "report.html").string());
}

/// Apart from the results, so that a failure leaves those of an earlier run alone.
Stage failure_page(const OneScanOptions& options) { return {options.out, "failure"}; }

std::string write_scan(const OneScanOptions& options, const Invocation& invocation) {
  const Target target(options.preprocess);
  ProgressLine line("Preprocessing");
  const preprocess::RunOptions run_options{.drop_volumes = options.drop_volumes,
                                           .tr_seconds = options.tr_seconds,
                                           .force_tr = options.force_tr,
                                           .slice_timing = !options.preprocess.no_slice_timing,
                                           .threads = options.threads,
                                           .progress = part_of(line.callback(), 1, 1, 2)};
  (void)imaging::read_header(options.bold);  // A mistyped name should not wait for the T1's fit.
  std::vector<fs::path> inputs = {options.bold, options.t1, target.image_file, target.mask_file};
  std::ranges::copy(imaging::find_sidecars(options.bold), std::back_inserter(inputs));
  OutputFolder out(options.out, {.command = invocation.command,
                                 .names = {"motion.tsv", "confounds.tsv", "t1_brain_mask.nii.gz",
                                           "t1_in_template.nii.gz", "boldref_in_template.nii.gz",
                                           "jacobian.nii.gz", "summary.json", "report.html"}});
  out.protect(inputs);
  if (failure_page(options).status().state == StageState::done) failure_page(options).set_aside();

  AnatomyFit t1 =
      fit_or_show(options.t1, target,
                  {.threads = options.threads, .progress = part_of(line.callback(), 0, 1, 2)});
  const AnatomyEndings names = plain_anatomy_names(target.label());
  const Place as_named = [&](const std::string& name) { return out.file(name); };
  write_anatomy(t1, names, as_named, options.threads);
  t1.anatomy = read_anatomy(names, as_named);
  const RunFit run = fit_or_show(options.bold, t1.anatomy, target, run_options);

  const Place after_stem = [&, stem = run_stem(options.bold)](const std::string& ending) {
    return out.file(fmt::format("{}_{}", stem, ending));
  };
  write_run(run, target.label(), after_stem);
  if (options.preprocess.save_bold) write_bold(run, target.label(), after_stem, options.threads);
  write_plain_files(options, t1.anatomy, run, out);
  scan_report(options, target, t1, run).command(invocation).write(out);
  Json summary = scan_json(target, t1, run);
  summary["provenance"] = provenance(invocation, inputs, options.threads);
  out.write("summary.json", json_text(summary));
  out.commit();
  line.erase();
  return options.json ? json_text(summary) : scan_text(t1, run, options.out);
}

}  // namespace

std::string preprocess_scan(const OneScanOptions& options, const Invocation& invocation) {
  try {
    return write_scan(options, invocation);
  } catch (const FailedFit& failure) {
    constexpr const char* name = "failed_fit.html";
    Problem problem = failure.problem();
    Report page("Failed registration", options.bold.filename().string());
    page.warning(on_one_line(failure.what()))
        .figure("failed_fit", failure.svg(), FailedFit::caption);
    try {
      failure_page(options).run({.options = page.html()},
                                [&](StageOutput& output) { output.write(name, page.html()); });
      problem.remedy += fmt::format(" {} shows the fit.", (options.out / name).string());
    } catch (const InputError& unwritten) {
      problem.remedy += fmt::format(" Its figure was not saved: {}", unwritten.what());
    }
    throw InputError(problem);
  }
}

}  // namespace numerus::app
