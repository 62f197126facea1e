// numerus fmri connectome, preprocess and unwarp
#include <future>

#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "commands.hpp"
#include "numerus/core/threads.hpp"
#include "report/fmri/illustrator.hpp"

namespace numerus::app {
namespace {

void write_scan(cohort::OneScanOptions options, const Destination& destination,
                const Invocation& invocation, const Stage& failure_page) {
  std::vector<std::filesystem::path> names = {"t1_brain_mask.nii.gz", "t1_in_template.nii.gz",
                                              "jacobian.nii.gz", "summary.json", "report.html"};
  if (!options.bold.empty())
    names.insert(names.end(), {"motion.tsv", "confounds.tsv", "boldref_in_template.nii.gz"});
  if (!options.field_map.empty()) names.insert(names.end(), {"fieldmap.nii.gz", "fieldmap.json"});
  Output output(invocation, destination, names);
  if (failure_page.status().state == StageState::done) failure_page.set_aside();
  ProgressLine line("Preprocessing");
  options.progress = line.callback();
  const cohort::PreprocessedScan scan =
      preprocess_scan(options, output.folder(), ReportIllustrator());
  line.erase();
  output.record_inputs(scan.inputs, options.threads);
  output.publish_with(scan, [&] { return preprocessing_report(scan, options.threads); });
}

[[noreturn]] void show_failure(const cohort::FailedFit& failure, const std::filesystem::path& out,
                               const Stage& failure_page) {
  constexpr const char* name = "failed_fit.html";
  Problem problem = failure.problem();
  Report page("Failed registration", std::filesystem::path(problem.file).filename().string());
  page.warning(cohort::on_one_line(failure.what()))
      .figure("failed_fit", failure.svg(), misfit_caption);
  try {
    failure_page.run({.options = page.html()},
                     [&](StageOutput& output) { output.write(name, page.html()); });
    problem.remedy += fmt::format(" {} shows the fit.", (out / name).string());
  } catch (const InputError& unwritten) {
    problem.remedy += fmt::format(" Its figure was not saved: {}", unwritten.what());
  }
  throw InputError(problem);
}

}  // namespace

void add_fmri_connectome(Command& root) {
  Command& command = root.subcommand("connectome", "Make the connectome of one preprocessed run");
  auto& options = command.make<cohort::OneRunOptions>();
  auto& destination = command.make<Destination>();
  declare(command, options);
  add_out(command, destination.folder).required();
  add_json(command, destination.json);
  add_threads(command, options.fmri.connectome.threads);

  command.example(
      "numerus fmri connectome bold.nii.gz --atlas atlas.nii.gz --band 0.01,0.08 --out plain");
  command.example(
      "numerus fmri connectome bold.nii.gz --atlas atlas.nii.gz --confounds-file confounds.tsv "
      "--strategy 24P --fd-threshold 0.5 --out denoised");
  command.on_run([&](const Invocation& invocation) {
    const cohort::ScanInputs inputs = find_scan_inputs(options);
    Output output(invocation, destination,
                  {"timeseries.tsv", "connectome.tsv", "nodes.tsv", "frames.tsv", "summary.json",
                   "report.html"});
    auto files =
        collect<std::filesystem::path>(inputs.roles, [](const auto& role) { return role.second; });
    output.folder().protect(files);
    // Inflating keeps one core busy, so the inputs are hashed meanwhile.
    std::future<void> hashed = std::async(
        thread_count(inputs.options.threads) > 1 ? std::launch::async : std::launch::deferred,
        [&] { output.record_inputs(files, 1); });
    ProgressLine progress("Reading the scan");
    const cohort::ScanConnectome found = make_connectome(options, inputs, progress.callback());
    progress.erase();
    hashed.get();
    output.publish_with(found, [&] { return connectome_report(found, inputs); });
  });
}

void add_fmri_preprocess(Command& root) {
  Command& command = root.subcommand("preprocess", "Bring one raw run into a template's space");
  auto& options = command.make<cohort::OneScanOptions>();
  auto& destination = command.make<Destination>();
  declare(command, options);
  add_out(command, destination.folder).required();
  add_json(command, destination.json);
  add_threads(command, options.threads);

  command.example("numerus fmri preprocess raw.nii.gz --t1 t1.nii.gz --save-bold --out run1");
  command.example(
      "numerus fmri preprocess raw.nii.gz --t1 t1.nii.gz --fieldmap AP.nii.gz PA.nii.gz --out "
      "corrected");
  command.example("numerus fmri preprocess --t1 t1.nii.gz --out anatomy");
  command.example(
      "numerus fmri preprocess raw.nii.gz --t1 t1.nii.gz --template MNI152_T1_2mm.nii.gz "
      "--template-mask MNI152_T1_2mm_brain_mask.nii.gz --out run2");
  command.on_run([&](const Invocation& invocation) {
    // Apart from the results, so that a failure leaves those of an earlier run alone.
    const Stage failure_page(destination.folder, "failure");
    try {
      write_scan(options, destination, invocation, failure_page);
    } catch (const cohort::FailedFit& failure) {
      show_failure(failure, destination.folder, failure_page);
    }
  });
}

void add_fmri_unwarp(Command& root) {
  Command& command =
      root.subcommand("unwarp", "Measure and undo the distortion of opposite EPI scans");
  auto& options = command.make<cohort::UnwarpOptions>();
  auto& destination = command.make<Destination>();
  declare(command, options);
  add_out(command, destination.folder).required();
  add_json(command, destination.json);
  add_threads(command, options.threads);

  command.example("numerus fmri unwarp AP.nii.gz PA.nii.gz --out field");
  command.on_run([&](const Invocation& invocation) {
    Output output(
        invocation, destination,
        {"fieldmap.nii.gz", "fieldmap.json", "unwarped.nii.gz", "summary.json", "report.html"});
    const cohort::UnwarpResult result = unwarp_scans(options, output.folder());
    output.record_inputs(result.inputs, options.threads);
    output.publish_with(result,
                        [&] { return unwarp_report(result, options.scans[0], options.threads); });
  });
}

}  // namespace numerus::app
