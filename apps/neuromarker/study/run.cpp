#include "neuromarker/study/run.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "neuromarker/study/analysis.hpp"
#include "neuromarker/study/cohort.hpp"
#include "numerus/analysis/cpm_results.hpp"
#include "numerus/store/provenance.hpp"
#include "numerus/tables/files.hpp"
#include "report/analyses.hpp"

namespace numerus::neuromarker::study {
namespace {

namespace fs = std::filesystem;

/// Adds what the command line decides, and points each cohort of scans at its connectomes.
Plan plan_of(const RunOptions& options) {
  Plan plan = read_plan(options.file);
  plan.test.threads = plan.weber.threads = options.threads;
  if (options.quick) {
    plan.test.permutations = std::min<arma::uword>(*plan.test.permutations, quick_permutations);
  }
  for (CohortPlan& cohort : plan.cohorts) {
    cohort.inputs.threads = options.threads;
    if (!cohort.has_scans()) continue;
    cohort::CohortOptions& scans = cohort.scans;
    scans.out_dir = options.out / "connectomes" / cohort.name;
    scans.fmri.atlas_options.nodes = plan.nodes;

    scans.limits.threads = options.threads;
    const std::string& session = cohort.inputs.session;
    if (!session.empty() && session != "average") scans.sessions = {session};
    cohort.inputs.connectomes = {scans.out_dir};
  }
  return plan;
}

class StudyRun {
 public:
  StudyRun(const RunOptions& options, const Invocation& invocation)
      : options_(options),
        invocation_(invocation),
        plan_(plan_of(options)),
        out_(invocation, {options.out, options.json},
             {"summary.json", "report.html", "results.tsv", "network.tsv"}) {}

  void run() {
    app::Output scores_output(invocation_, {options_.out / "scores"}, {});
    OutputFolder& scores = scores_output.folder();
    app::Output cpm(invocation_, {options_.out / "cpm"}, analysis::cpm_file_names());
    check_cohorts(scores);
    for (const OutputFolder* folder : {&out_.folder(), &scores, &cpm.folder()})
      folder->protect(score_files());
    if (options_.dry_run) return finish("Every cohort has its files and columns.");
    if (options_.stage != StudyStage::connectomes) write_scores(scores);
    if (options_.stage == StudyStage::scores) return finish("Scores: " + scores.path().string());

    const std::size_t needed = options_.stage == StudyStage::cpm ? 1 : cohorts_.size();
    for (std::size_t k = 0; k < needed; ++k) process_scans(cohorts_[k]);
    if (options_.stage == StudyStage::connectomes) return finish("The connectomes are up to date.");

    const analysis::Dataset inputs =
        in_cohort(plan_.cohorts[0], [&] { return read_discovery(cohorts_[0], plan_); });
    analysis::TestOptions observed = plan_.test;
    observed.observed_only = true;
    std::vector<analysis::CpmEvaluation> analyses = evaluate_cpm(inputs, plan_.model, {}, observed);
    const ValidationEdges edges = read_other_cohorts(analyses[0]);
    add_permutations(plan_, options_.out / ".numerus-permutations", analyses);
    const Json origin = write_discovery(analyses, cpm);
    if (options_.stage == StudyStage::cpm) {
      return finish(fmt::format("{}Report: {}", describe_cpm(analyses, false).text(),
                                (cpm.folder().path() / "report.html").string()));
    }
    write_results(test_network(plan_, cohorts_, analyses[0], edges), origin);
  }

 private:
  /// All that can be known before the slow work. Scores alone can be had before any scan is.
  void check_cohorts(const OutputFolder& scores) {
    for (const CohortPlan& plan : plan_.cohorts) {
      in_cohort(plan, [&] {
        Cohort& cohort = cohorts_.emplace_back(read_scores(plan, plan_, scores));
        Result{.sections = {participants_table(plan.name + "/scores.tsv", cohort, false)}}.write(
            scores);
        if (options_.stage == StudyStage::scores) return;
        plan.has_scans() ? check_scans(cohort) : choose_participants(cohort, plan_);
        if (cohorts_.size() > 1 && is_ready(cohort)) refuse_shared_people(cohorts_[0], cohort);
      });
    }
    const analysis::DatasetOptions& options = plan_.cohorts[0].inputs;
    if (options.node_table.empty()) return;
    const tables::Table nodes = tables::read_table(options.node_table);
    if (!options.network_column.empty()) (void)nodes.column(options.network_column);
  }

  /// Whether it is known without any scan who is analyzed, here and in the discovery.
  [[nodiscard]] bool is_ready(const Cohort& cohort) const {
    return !cohort.plan.has_scans() && !plan_.cohorts[0].has_scans();
  }

  ValidationEdges read_other_cohorts(const analysis::CpmEvaluation& observed) {
    if (options_.stage == StudyStage::cpm) return {};
    for (std::size_t k = 1; k < cohorts_.size(); ++k) {
      if (is_ready(cohorts_[k])) continue;
      in_cohort(cohorts_[k].plan, [&] { refuse_shared_people(cohorts_[0], cohorts_[k]); });
    }
    return read_validation(plan_, cohorts_, observed);
  }

  [[nodiscard]] std::vector<fs::path> score_files() const {
    std::vector<fs::path> files = {plan_.file};
    for (const Cohort& cohort : cohorts_) append(files, cohort.files);
    return files;
  }

  void write_scores(OutputFolder& out) const {
    for (const Cohort& cohort : cohorts_) {
      if (!cohort.fits) continue;
      app::fit_report("Weber fractions of " + cohort.plan.name, *cohort.fits)
          .command(invocation_)
          .write(out, fs::path(cohort.plan.name) / "report.html");
    }
    out.commit();
  }

  void process_scans(Cohort& cohort) const {
    if (!cohort.plan.has_scans()) return;

    in_cohort(cohort.plan, [&] {
      make_connectomes(cohort.plan, invocation_, options_.json);
      if (options_.stage != StudyStage::connectomes) choose_participants(cohort, plan_);
    });
  }

  /// Returns the provenance, so that no file is hashed twice.
  Json write_discovery(const std::vector<analysis::CpmEvaluation>& analyses,
                       app::Output& out) const {
    std::vector<fs::path> files = analyses[0].inputs.files;
    files.insert(files.begin(), cohorts_[0].files.begin(), cohorts_[0].files.end());
    files.insert(files.begin(), plan_.file);
    Json& origin = out.record_inputs(files, options_.threads);
    origin["seed"] = plan_.test.seed;
    out.save(describe_cpm(analyses), [&](const OutputFolder& folder) {
      app::write_cpm_reports(analyses, invocation_, folder);
    });
    return origin;
  }

  void write_results(const Results& results, Json origin) {
    for (std::size_t k = 1; k < cohorts_.size(); ++k) {
      const Json more = provenance(invocation_, cohorts_[k].files, options_.threads);
      for (const Json& input : more["inputs"]) origin["inputs"].push_back(input);
    }
    origin["study"] = tables::read_file(plan_.file);
    out_.record_inputs({}) = std::move(origin);
    out_.publish_with(describe_study(results), [&] { return study_report(results); });
  }

  /// The outcome of a run that stops before the report.
  void finish(const std::string& text) const {
    if (!options_.json) app::print("{}\n", text);
    Json json;
    for (const Cohort& cohort : cohorts_) {
      json["participants"][cohort.plan.name]["listed"] = cohort.listed();
    }
    app::give_summary(json, options_.json);
  }

  const RunOptions& options_;
  const Invocation& invocation_;
  const Plan plan_;
  app::Output out_;
  std::vector<Cohort> cohorts_;
};

}  // namespace

void run_study(const RunOptions& options, const Invocation& invocation) {
  StudyRun(options, invocation).run();
}

}  // namespace numerus::neuromarker::study
