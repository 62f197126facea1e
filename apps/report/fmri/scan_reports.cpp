// The reports of a single scan, and the page of a subject.
#include <algorithm>

#include <fmt/format.h>

#include "numerus/cohort/run_output.hpp"
#include "numerus/tables/files.hpp"
#include "report/fmri/illustrator.hpp"
#include "report/fmri/score_tables.hpp"
#include "report/plot.hpp"

namespace numerus::app {
namespace {

using namespace cohort;

std::vector<RunFigure> motion_figures(const preprocess::RunFit& run) {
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

void add_figures(Report& page, std::vector<RunFigure> figures) {
  for (RunFigure& figure : figures) page.figure(figure.name, std::move(figure.svg), figure.caption);
}

void add_figures(Report& page, const CohortFolder& folder,
                 const std::vector<SavedFigure>& figures) {
  for (const SavedFigure& figure : figures) {
    page.figure(std::filesystem::path(figure.file).stem(),
                tables::read_file(folder.path() / figure.file), figure.caption);
  }
}

void add_set(Report& page, const CohortFolder& folder, const SetResult& set,
             const AnatomySummary& anatomy) {
  const std::string title = set.name.without({"sub"}).stem();
  page.section(title);
  if (!set.kept()) page.warning(fmt::format("No connectome ({})", set.reason()));
  for (const std::filesystem::path& file : folder.failure_stage(set.name).status().files) {
    page.figure(file.stem(), tables::read_file(file), misfit_caption);
  }
  add_figures(page, folder, set.summary.figures);
  for (const RunSummary& run : set.summary.runs) {
    if (set.summary.runs.size() > 1) page.section(run.name.substr(run.name.find('_') + 1));
    if (set.kept() && !run.exclusion.empty()) {
      page.warning(fmt::format("This run is excluded: {}.", run.exclusion));
    }
    page.key_figures(run.key_figures);
    if (!run.notes.empty()) page.bullets(run.notes);
    // A run's scores include its T1's, which the page has shown already.
    FitScores own = run.scores;
    std::erase_if(own, [&](const auto& score) { return anatomy.scores.contains(score.first); });
    add_fit_table(page, {own});
    // An aborted run was never measured.
    if (!run.key_figures.empty()) add_quality_table(page, {&run}, stored_limits(set.summary));
    add_figures(page, folder, run.figures);
  }
}

void add_anatomy(Report& page, const CohortFolder& folder, const AnatomySummary& anatomy) {
  if (anatomy.figures.empty()) return;
  page.section("Anatomy").key_figures(anatomy.key_figures).bullets(anatomy.notes);
  add_fit_table(page, {anatomy.scores});
  add_figures(page, folder, anatomy.figures);
}

}  // namespace

Report connectome_report(const ScanConnectome& found, const ScanInputs& scan) {
  const imaging::RunResult& result = found.run;
  const imaging::Atlas& atlas = scan.atlas;
  const imaging::ConnectomeOptions& options = scan.options;
  TextTable inputs{.header = {"Input", "File"}};
  for (const auto& [role, file] : scan.roles) inputs.rows.push_back({role, file.string()});
  Report report("Connectome", scan.files.scan.filename().string());
  report.key_figures(run_key_figures(result));
  if (!result.notes.empty()) report.bullets(result.notes);

  const arma::vec edges = result.connectome(arma::trimatu_ind(arma::size(result.connectome), 1));
  add_figures(report.section("Connectivity"),
              ReportIllustrator().connectome_figures(result.connectome, atlas, 1));
  report.figure("edges",
                Plot({.label = "Fisher z"}, {.label = "Edges"}, {470, 410})
                    .histogram(edges)
                    .vertical_mark(0)
                    .svg(),
                "All edges. Motion and breathing shift them to the right.");
  const RunSummary run = summarize_run(result);
  add_quality_table(report.section("Quality"), {&run},
                    {options.max_mean_motion, options.min_minutes, options.min_coverage});
  add_figures(report, ReportIllustrator().run_figures(result, options));

  TextTable nodes{.header = {"Label", "Name", "Coverage (%)"}};
  for (const arma::uword node : arma::stable_sort_index(result.quality.coverage).eval()) {
    if (result.quality.coverage[node] >= 0.9) break;
    nodes.rows.push_back({std::to_string(atlas.nodes[node].label), atlas.nodes[node].name,
                          fixed(100 * result.quality.coverage[node], 1)});
  }
  if (!nodes.rows.empty()) report.table(nodes, "Nodes with signal in under 90% of their extent.");
  report.section("Inputs").table(inputs).methods(run_methods(result.settings, atlas, options));
  return report;
}

Report preprocessing_report(const PreprocessedScan& scan, unsigned threads) {
  const ReportIllustrator illustrator;
  Report report("Preprocessing", scan.name);
  report.section("Anatomy").key_figures(scan.t1_figures);
  if (!scan.t1.notes.empty()) report.bullets(scan.t1.notes);
  add_fit_table(report, {scan.t1_scores});
  add_figures(report, illustrator.outline_figures(scan.t1, scan.target, threads));
  if (scan.run) {
    report.section("Run").key_figures(scan.run_figures).bullets(scan.run->notes);
    add_fit_table(report, {scan.run_scores});
    add_figures(report,
                illustrator.outline_figures(*scan.run, scan.t1.anatomy, scan.target, threads));
    add_figures(report.section("Motion"), motion_figures(*scan.run));
  }
  report.methods(scan.methods);
  return report;
}

Report unwarp_report(const UnwarpResult& result, const std::filesystem::path& first,
                     unsigned threads) {
  Report report("Distortion", first.filename().string());
  report.key_figures(result.key_figures);
  for (const std::string& note : result.notes) report.warning(note);
  add_figures(report.section("Before and after"), unwarp_figures(result.scans, threads));
  report.methods(result.methods);
  return report;
}

std::string ReportIllustrator::subject_page(const CohortFolder& folder, const std::string& subject,
                                            const std::vector<SetResult>& sets) const {
  const auto kept = static_cast<std::size_t>(std::ranges::count_if(sets, &SetResult::kept));
  Report page("sub-" + subject, counted(kept, "connectome"));
  const AnatomySummary anatomy = folder.read_anatomy(subject);
  add_anatomy(page, folder, anatomy);
  std::vector<std::string> methods;
  for (const SetResult& set : sets) {
    add_set(page, folder, set, anatomy);
    for (const RunSummary& run : set.summary.runs) {
      if (!run.methods.empty() && std::ranges::count(methods, run.methods) == 0)
        methods.push_back(run.methods);
    }
  }
  if (!methods.empty()) page.section("Methods");
  for (const std::string& paragraph : methods) page.paragraph(paragraph);
  return page.back("report.html", "The cohort's report").html();
}

}  // namespace numerus::app
