#include "cohort/runner/run_set.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cohort/inputs.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::cohort {
namespace {

namespace fs = std::filesystem;

bool keep_going(std::size_t, std::size_t) { return !interrupted(); }

fs::path anatomy_path(const std::string& subject, const std::string& ending) {
  return fmt::format("sub-{0}/anat/sub-{0}_{1}", subject, ending);
}

}  // namespace

RawScans::RawScans(const CohortOptions& options, imaging::ConnectomeOptions connectome,
                   const CohortFolder& folder, const Illustrator& illustrator)
    : options_(options.preprocess),
      no_fieldmaps_(options.no_fieldmaps),
      accepted_fits_(options.accepted_fits),
      connectome_(std::move(connectome)),
      folder_(folder),
      illustrator_(illustrator),
      target_(options_),
      endings_(target_.label()),
      template_hash_(target_.label() + tables::hash_file(target_.image_file) +
                     tables::hash_file(target_.mask_file) +
                     std::to_string(preprocess::method_version)) {}

std::size_t RawScans::memory(const imaging::CohortRun& run) const {
  return std::max(preprocess::anatomy_memory_bytes,
                  preprocess::run_memory_bytes(run.bold, target_.loaded.image.grid,
                                               1 + run.other_echoes.size()));
}

bool RawScans::accepts_fit(const imaging::CohortRun& run) const {
  const std::string subject = run.name.value("sub");
  return std::ranges::any_of(accepted_fits_, [&](const std::string& label) {
    return label == subject || label == "sub-" + subject;
  });
}

preprocess::RunOptions RawScans::run_options(const imaging::CohortRun& run,
                                             unsigned threads) const {
  // The connectome drops the first volumes itself, so here they are only marked.
  return {.unsteady_volumes = connectome_.drop_volumes,
          .tr_seconds = connectome_.tr_seconds,
          .force_tr = connectome_.force_tr,
          .slice_timing = !options_.no_slice_timing,
          .threads = threads,
          .progress = keep_going,
          .other_echoes = run.other_echoes,
          .sbref = run.sbref,
          .field_map = run.field_map,
          .accept_fit = accepts_fit(run)};
}

void RawScans::check(const imaging::CohortRun& run) const {
  for (const fs::path& file : run.anatomy_files()) {
    if (!is_dropped(file)) static_cast<void>(imaging::read_header(file));
  }
  preprocess::check_run(run.bold, {.other_echoes = run.other_echoes, .sbref = run.sbref});
  try {
    preprocess::check_run(run.bold, {.field_map = run.field_map});
  } catch (const InputError& error) {
    Problem problem = error.problem();
    problem.remedy += " To go on without correcting distortion, pass [[no_fieldmaps]].";
    throw InputError(problem);
  }
}

void RawScans::make_anatomy(const imaging::CohortRun& run, unsigned threads,
                            StageOutput& output) const {
  const std::string subject = run.name.value("sub");
  const preprocess::AnatomyFit fit = fit_or_show(run.t1, target_,
                                                 {.threads = threads,
                                                  .progress = keep_going,
                                                  .repeats = run.t1_repeats,
                                                  .lesion_mask = run.lesion_mask,
                                                  .accept_fit = accepts_fit(run)},
                                                 illustrator_);
  write_anatomy(
      fit, endings_,
      [&](const std::string& ending) { return output.place(anatomy_path(subject, ending)); },
      threads);
  for (const std::string& image : {endings_.t1, endings_.in_template}) {
    output.write(anatomy_path(subject, image.substr(0, image.find('.')) + ".json"),
                 json_text({{"SkullStripped", fit.skull_stripped}}));
  }
  AnatomySummary summary{fit_scores(fit), fit.notes, fit_key_figures(fit)};
  summary.notes.push_back(
      fmt::format("All runs are registered to {}.", run.t1.filename().string()));
  for (const RunFigure& figure : illustrator_.outline_figures(fit, target_, threads)) {
    const std::string file =
        fmt::format("sub-{0}/figures/sub-{0}_desc-{1}_T1w.svg", subject, figure.name);
    output.write(file, figure.svg);
    summary.figures.push_back({file, figure.caption});
  }
  output.write(anatomy_path(subject, "summary.json"), summary_text(summary));
}

PreparedRun RawScans::prepare(const imaging::CohortRun& run, unsigned threads,
                              StageOutput& output) const {
  const std::string subject = run.name.value("sub");
  const preprocess::Anatomy anatomy = read_anatomy(endings_, [&](const std::string& ending) {
    return folder_.path() / anatomy_path(subject, ending);
  });
  const preprocess::RunFit fit =
      fit_or_show(run.bold, anatomy, target_, run_options(run, threads), illustrator_);
  const Place place = [&](const std::string& ending) {
    const std::string session = run.name.value("ses");
    return output.place(fs::path("sub-" + subject) / (session.empty() ? "" : "ses-" + session) /
                        "func" / fmt::format("{}_{}", run.name.without({"space"}).stem(), ending));
  };
  const RunDerivatives written = write_run(fit, target_.label(), place);
  if (!fit.distortion.empty()) write_field(fit.distortion.hz, "desc-preproc_fieldmap", place);
  if (options_.save_bold) write_bold(fit, target_.label(), place, threads);

  const AnatomySummary t1 = folder_.read_anatomy(subject);
  PreparedRun prepared{run_files(run),
                       fit_scores(fit),
                       fit_key_figures(fit),
                       illustrator_.outline_figures(fit, anatomy, target_, threads),
                       fit.notes,
                       anatomy_methods(t1.scores, target_) + run_methods(fit)};
  prepared.scores = lowest_of(prepared.scores, t1.scores);
  prepared.files.mask = written.mask;
  prepared.files.confounds = written.confounds;
  prepared.files.space = target_.space;
  prepared.files.resampled =
      preprocess::frames_in_template(fit, preprocess::Extent::brain, threads);
  return prepared;
}

}  // namespace numerus::cohort
