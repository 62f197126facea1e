// The keys of a study file.

#include "neuromarker/study/plan.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "neuromarker/study/toml_section.hpp"
#include "numerus/analysis/table_input.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::neuromarker::study {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

void read_scan_keys(TomlSection& keys, cohort::CohortOptions& scans) {
  OptionSet set;
  declare(set, scans);
  // The study decides these by its own keys.
  keys.options(set, TomlSection::all_but({"participant_label", "bids_participant_label", "session",
                                          "nodes", "max_motion"}));
}

void read_connectome_keys(TomlSection& keys, CohortPlan& cohort) {
  analysis::DatasetOptions& inputs = cohort.inputs;
  keys.path("scans", cohort.scans.bids_dir);
  keys.section("fmri", [&](TomlSection& fmri) { read_scan_keys(fmri, cohort.scans); });
  OptionSet set;
  declare_connectomes(set, inputs);
  keys.options(set);
  keys.flag("same_atlas", cohort.same_atlas);
}

void read_efficiency_keys(TomlSection& scores, CohortPlan& cohort) {
  for (const std::string& name : scores.keys()) {
    scores.section(name, [&](TomlSection& keys) {
      EfficiencyColumns columns = {name};
      keys.text("rt", columns.response_time);
      keys.text("accuracy", columns.accuracy);
      keys.refuse_unknown_keys();
      if (columns.response_time.empty() || columns.accuracy.empty()) {
        keys.refuse(fmt::format("the score '{}' needs both rt and accuracy", name));
      }
      cohort.efficiency.push_back(columns);
    });
  }
}

void read_behavior_keys(TomlSection& keys, CohortPlan& cohort) {
  keys.paths("trials", cohort.trials);
  keys.section("trial_columns", [&](TomlSection& columns) {
    columns.text("id", cohort.trial_columns.id);
    columns.text("n1", cohort.trial_columns.n1);
    columns.text("n2", cohort.trial_columns.n2);
    columns.text("correct", cohort.trial_columns.correct);
    columns.text("practice", cohort.trial_columns.practice);
  });
  keys.paths("behavior", cohort.inputs.behavior);
  OptionSet set;
  analysis::declare_reading(set, cohort.inputs.table);
  keys.options(set);
  keys.text("weber", cohort.weber);
  keys.section("efficiency", [&](TomlSection& scores) { read_efficiency_keys(scores, cohort); });
  keys.texts("scores", cohort.scores);
  keys.texts("motion", cohort.motion);
  keys.number("max_motion", cohort.max_motion_mm, 0, unlimited);
  keys.texts("exclude", cohort.exclude);
}

void check_cohort_keys(const TomlSection& keys, const CohortPlan& cohort, const Plan& plan) {
  const auto require = [&](bool holds, const char* what) {
    if (!holds) keys.refuse(fmt::format("the cohort '{}' {}", cohort.name, what));
  };
  const analysis::DatasetOptions& inputs = cohort.inputs;
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  };
  require(!cohort.name.empty() && cohort.name.size() <= 60 &&
              std::ranges::all_of(cohort.name, is_plain),
          "needs a name of up to 60 letters, digits, - and _");
  require(std::ranges::none_of(plan.cohorts,
                               [&](const CohortPlan& other) {
                                 return tables::equal_ignoring_case(other.name, cohort.name);
                               }),
          "has the name of an earlier one");
  const std::array sources = {cohort.has_scans(), !inputs.connectomes.empty(),
                              !inputs.timeseries.empty()};
  require(std::ranges::count(sources, true) == 1,
          "needs exactly one of scans, connectomes and timeseries");
  require(inputs.session != "each", "takes one connectome a person: name a session, or average");
  require(cohort.trials.empty() || cohort.weber.empty(), "has both trials and weber: keep one");
  const std::size_t columns =
      (cohort.weber.empty() ? 0 : 1) + cohort.efficiency.size() + cohort.scores.size();
  const std::size_t scores = columns + (cohort.trials.empty() ? 0 : 1);
  require(scores > 0, "has no score: give it trials, weber, efficiency or scores");
  require(scores == 1 || !plan.cohorts.empty(), "finds the network, so it takes only one score");
  require(columns + cohort.motion.size() == 0 || !inputs.behavior.empty(),
          "names columns, so it needs their table as behavior");
}

void read_cohort_keys(TomlSection& keys, CohortPlan cohort, Plan& plan) {
  cohort.name =
      plan.cohorts.empty() ? "discovery" : fmt::format("validation-{}", plan.cohorts.size());
  keys.text("name", cohort.name);
  read_connectome_keys(keys, cohort);
  read_behavior_keys(keys, cohort);
  keys.refuse_unknown_keys();
  check_cohort_keys(keys, cohort, plan);
  plan.cohorts.push_back(std::move(cohort));
}

void read_shared_keys(TomlSection& root, Plan& plan, CohortPlan& shared) {
  using stats::WeberMethod;

  root.section("weber", [&](TomlSection& keys) {
    keys.choice(
        "method", plan.weber.method,
        {{"quest", WeberMethod::quest}, {"ml", WeberMethod::ml}, {"bayes", WeberMethod::bayes}});
    keys.number("max_sd", plan.weber.quest.max_sd, 0.001, 10);
  });
  root.section("exclusions", [&](TomlSection& keys) {
    keys.number("max_weber", plan.max_weber, 0, unlimited);
    keys.number("max_motion", shared.max_motion_mm, 0, unlimited);
    keys.choice("motion_measure", plan.scan_motion,
                {{"rms", "mean_relative_rms"}, {"fd", "mean_fd"}});
    keys.choice(
        "outliers", plan.outliers,
        {{"any", OutlierRule::any}, {"each", OutlierRule::each}, {"none", OutlierRule::none}});
    keys.number("outlier_sd", plan.outlier_sd, 1, 100);
  });
  root.section("fmri", [&](TomlSection& keys) { read_scan_keys(keys, shared.scans); });
  root.section("model", [&](TomlSection& keys) {
    keys.name_or_path("nodes", plan.nodes);
    OptionSet set;
    declare_node_table(set, shared.inputs);
    declare_connectomes(set, shared.inputs);
    declare(set, plan.model);
    keys.options(set, [](const std::string& key) {
      return std::set<std::string>{"node_table", "network_column", "missing", "select",
                                   "standardize_edges"}
          .contains(key);
    });
    keys.number("threshold", plan.model.thresholds[0], 1e-12, 0.5);

    keys.choice("network", plan.tail, {{"positive", 0}, {"negative", 1}});
    keys.count("permutations", plan.test.permutations, 19, 10'000'000);
    keys.count("seed", plan.test.seed, 0, std::numeric_limits<std::int64_t>::max());
  });
}

toml::table parse_plan(const fs::path& file) {
  // toml++ recurses for each dot of a key, with no limit of its own.
  constexpr std::ptrdiff_t most_dots = 5000;
  const std::string text = tables::read_file(file);
  if (std::ranges::count(text, '.') > most_dots) {
    throw InputError(
        {.file = file,
         .cause = fmt::format("it has over {} periods, too many for a study file", most_dots),
         .remedy = "Name folders or patterns in the place of long lists of files."});
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError({.file = file,
                      .place = fmt::format("line {}", error.source().begin.line),
                      .cause = fmt::format("this is not TOML: {}", error.description())});
  }
}

}  // namespace

Plan read_plan(const fs::path& file) {
  const toml::table document = parse_plan(file);
  TomlSection root(document, file);
  std::size_t version = study_format_version;
  root.count("format_version", version, 1, 1'000'000);
  if (version > study_format_version) {
    root.refuse(fmt::format("format {} is newer than this Numerus reads", version),
                "Update Numerus.");
  }
  Plan plan = {.file = file};
  CohortPlan shared;
  shared.scans.fmri.atlas = "shen268";
  shared.scans.fmri.connectome.strategy = "neuromarker";
  read_shared_keys(root, plan, shared);
  const auto read_cohort = [&](TomlSection& keys) { read_cohort_keys(keys, shared, plan); };
  root.section("discovery", read_cohort);
  if (plan.cohorts.empty()) {
    root.refuse("there is no [discovery] cohort", "'numerus neuromarker init' writes an example.");
  }
  root.sections("validation", read_cohort);
  root.refuse_unknown_keys();
  return plan;
}

}  // namespace numerus::neuromarker::study
