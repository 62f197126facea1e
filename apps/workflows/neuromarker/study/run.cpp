#include "workflows/neuromarker/study/run.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/provenance.hpp"
#include "numerus/tables/files.hpp"
#include "workflows/cpm/results.hpp"
#include "workflows/neuromarker/study/outputs.hpp"
#include "workflows/neuromarker/study/scans.hpp"

namespace numerus::neuromarker::study {
namespace {

namespace fs = std::filesystem;
using app::Json;
using app::OutputFolder;

/// Adds what the command line decides, and points each cohort of scans at its connectomes.
Plan plan_of(const RunOptions& options) {
  Plan plan = read_plan(options.file);
  plan.model.threads = plan.weber.threads = options.threads;
  if (options.quick) {
    plan.model.permutations = std::min<arma::uword>(plan.model.permutations, quick_permutations);
  }
  plan.cohorts[0].inputs.working_bytes_per_value = workflows::working_bytes_per_value(plan.model);
  for (CohortPlan& cohort : plan.cohorts) {
    cohort.inputs.threads = options.threads;
    if (!cohort.has_scans()) continue;
    app::CohortOptions& scans = cohort.scans;
    scans.out_dir = options.out / "connectomes" / cohort.name;
    scans.fmri.atlas_options.nodes = plan.nodes;

    scans.jobs.threads = options.threads;
    scans.json = scans.silent = options.json;
    const std::string& session = cohort.inputs.session;
    if (!session.empty() && session != "average") scans.sessions = {session};
    cohort.inputs.connectomes = {scans.out_dir};
  }
  return plan;
}

class StudyRun {
 public:
  StudyRun(const RunOptions& options, const app::Invocation& invocation)
      : options_(options),
        invocation_(invocation),
        plan_(plan_of(options)),
        out_(options.out,
             {.command = invocation.command,
              .names = {"summary.json", "report.html", "results.tsv", "network.tsv"}}) {}

  void run() {
    OutputFolder scores(options_.out / "scores", {.command = invocation_.command});
    OutputFolder cpm(options_.out / "cpm",
                     {.command = invocation_.command, .names = workflows::cpm_file_names()});
    check_cohorts(scores);
    for (const OutputFolder* folder : {&out_, &scores, &cpm}) folder->protect(score_files());
    if (options_.dry_run) return finish("Every cohort has its files and columns.");
    if (options_.stage != StudyStage::connectomes) write_scores(scores);
    if (options_.stage == StudyStage::scores) return finish("Scores: " + scores.path().string());

    const std::size_t needed = options_.stage == StudyStage::cpm ? 1 : cohorts_.size();
    for (std::size_t k = 0; k < needed; ++k) process_scans(cohorts_[k]);
    if (options_.stage == StudyStage::connectomes) return finish("The connectomes are up to date.");

    const workflows::CpmInputs inputs =
        in_cohort(plan_.cohorts[0], [&] { return read_discovery(cohorts_[0], plan_); });
    std::vector<workflows::CpmAnalysis> analyses =
        workflows::analyze_cpm(inputs, {.model = plan_.model, .observed_only = true});
    const ValidationEdges edges = read_other_cohorts(analyses[0]);
    add_permutations(plan_, options_.out / ".numerus-permutations", analyses);
    const Json origin = write_discovery(analyses, cpm);
    if (options_.stage == StudyStage::cpm) {
      return finish(fmt::format("{}Report: {}", workflows::cpm_text(analyses),
                                (cpm.path() / "report.html").string()));
    }
    write_results(test_network(plan_, cohorts_, analyses[0], edges), origin);
  }

 private:
  /// All that can be known before the slow work. Scores alone can be had before any scan is.
  void check_cohorts(const OutputFolder& scores) {
    for (const CohortPlan& plan : plan_.cohorts) {
      in_cohort(plan, [&] {
        Cohort& cohort = cohorts_.emplace_back(read_scores(plan, plan_, scores));
        scores.write(fs::path(plan.name) / "scores.tsv", participants_tsv(cohort, false));
        if (options_.stage == StudyStage::scores) return;
        plan.has_scans() ? check_scans(cohort) : choose_participants(cohort, plan_);
        if (cohorts_.size() > 1 && is_ready(cohort)) refuse_shared_people(cohorts_[0], cohort);
      });
    }
    const workflows::CpmInputOptions& options = plan_.cohorts[0].inputs;
    if (options.node_table.empty()) return;
    const tables::Table nodes = tables::read_table(options.node_table);
    if (!options.network_column.empty()) (void)nodes.column(options.network_column);
  }

  /// Whether it is known without any scan who is analyzed, here and in the discovery.
  [[nodiscard]] bool is_ready(const Cohort& cohort) const {
    return !cohort.plan.has_scans() && !plan_.cohorts[0].has_scans();
  }

  ValidationEdges read_other_cohorts(const workflows::CpmAnalysis& observed) {
    if (options_.stage == StudyStage::cpm) return {};
    for (std::size_t k = 1; k < cohorts_.size(); ++k) {
      if (is_ready(cohorts_[k])) continue;
      in_cohort(cohorts_[k].plan, [&] { refuse_shared_people(cohorts_[0], cohorts_[k]); });
    }
    return read_validation(plan_, cohorts_, observed);
  }

  [[nodiscard]] std::vector<fs::path> score_files() const {
    std::vector<fs::path> files = {plan_.file};
    for (const Cohort& cohort : cohorts_)
      files.insert(files.end(), cohort.files.begin(), cohort.files.end());
    return files;
  }

  void write_scores(OutputFolder& out) const {
    for (const Cohort& cohort : cohorts_) {
      if (!cohort.fits) continue;
      app::Report report("Weber fractions of " + cohort.plan.name, cohort.fits->title);
      app::add_fit_sections(report, *cohort.fits);
      report.methods(cohort.fits->methods)
          .command(invocation_)
          .write(out, fs::path(cohort.plan.name) / "report.html");
    }
    out.commit();
  }

  void process_scans(Cohort& cohort) const {
    if (!cohort.plan.has_scans()) return;
    if (!options_.json) fmt::print("{}: ", cohort.plan.name);
    in_cohort(cohort.plan, [&] {
      make_connectomes(cohort.plan, invocation_);
      if (options_.stage != StudyStage::connectomes) choose_participants(cohort, plan_);
    });
    if (!options_.json) fmt::print("\n");
  }

  /// Returns the provenance, so that no file is hashed twice.
  Json write_discovery(const std::vector<workflows::CpmAnalysis>& analyses,
                       OutputFolder& out) const {
    std::vector<fs::path> files = analyses[0].inputs.files;
    files.insert(files.begin(), cohorts_[0].files.begin(), cohorts_[0].files.end());
    files.insert(files.begin(), plan_.file);
    Json summary = workflows::cpm_summary(analyses);
    summary["provenance"] = app::provenance(invocation_, files, options_.threads);
    summary["provenance"]["seed"] = plan_.model.seed;
    workflows::write_cpm_results(analyses, invocation_, out);
    out.write("summary.json", app::json_text(summary));
    out.commit();
    return summary["provenance"];
  }

  void write_results(const Results& results, Json origin) {
    for (std::size_t k = 1; k < cohorts_.size(); ++k) {
      const Json more = app::provenance(invocation_, cohorts_[k].files, options_.threads);
      for (const Json& input : more["inputs"]) origin["inputs"].push_back(input);
    }
    origin["study"] = tables::read_file(plan_.file);
    Json summary = study_summary(results);
    summary["provenance"] = std::move(origin);
    const std::string text = app::json_text(summary);
    write_study_tables(results, out_);
    study_report(results).command(invocation_).write(out_);
    out_.write("summary.json", text);
    out_.commit();
    if (options_.json) return fmt::print("{}", text);
    fmt::print("{}Report: {}\n", study_text(results), (out_.path() / "report.html").string());
  }

  /// The outcome of a run that stops before the report.
  void finish(const std::string& text) const {
    if (!options_.json) return fmt::print("{}\n", text);
    Json json;
    for (const Cohort& cohort : cohorts_) {
      json["participants"][cohort.plan.name]["listed"] = cohort.listed();
    }
    fmt::print("{}", app::json_text(json));
  }

  const RunOptions& options_;
  const app::Invocation& invocation_;
  const Plan plan_;
  OutputFolder out_;
  std::vector<Cohort> cohorts_;
};

}  // namespace

void run_study(const RunOptions& options, const app::Invocation& invocation) {
  StudyRun(options, invocation).run();
}

}  // namespace numerus::neuromarker::study
