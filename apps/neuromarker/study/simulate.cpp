#include "neuromarker/study/run.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>

#include <fmt/format.h>

#include "neuromarker/study/plan.hpp"
#include "neuromarker/task/design.hpp"
#include "numerus/cohort/simulate.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/imaging/simulate.hpp"
#include "numerus/stats/simulate.hpp"
#include "numerus/stats/weber.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::neuromarker::study {
namespace {

namespace fs = std::filesystem;

constexpr std::array simulated_names = {"discovery", "validation", "hcp"};
constexpr int simulated_practice_trials = 5;
constexpr int simulated_test_trials = 40;

/// One cohort, whose people are numbered on from those before it.
struct SimulatedGroup {
  fs::path name;
  std::size_t first = 0;
  std::vector<double> traits;  ///< Standard normal. Higher is worse at numbers.

  [[nodiscard]] std::string id(std::size_t k) const {
    return cohort::simulated_id(first + k, first + traits.size());
  }
};

/// QUEST picks each ratio for an observer who follows its own psychometric function.
std::string simulated_trials(const stats::Quest& fresh, const std::vector<double>& levels,
                             const std::string& id, double trait, RandomStream random) {
  // The paper's Weber fractions have a median near 0.24, and spread by a factor of about 1.5.
  const double threshold = std::log10(0.25) + 0.15 * trait + 0.03 * random.normal();
  const bool guesses = random.uniform() < 0.03;
  stats::Quest quest = fresh;
  tables::TsvWriter tsv({"participant_id", "trial", "practice", "n_blue", "n_yellow", "response",
                         "correct", "rt_ms", "display_ms"});
  for (int trial = 1; trial <= simulated_practice_trials + simulated_test_trials; ++trial) {
    const bool practice = trial <= simulated_practice_trials;
    const double level = practice ? levels.back() : quest.next();
    const auto [more, fewer] =
        stats::neuromarker_ratios.at(std::ranges::find(levels, level) - levels.begin());
    const bool correct = random.uniform() < (guesses ? 0.5 : quest.p_correct(level, threshold));
    const bool more_blue = random.below(2) == 0;
    if (!practice) quest.update(level, correct);
    tsv.row(id, trial, practice ? "true" : "false", more_blue ? more : fewer,
            more_blue ? fewer : more, more_blue == correct ? "blue" : "yellow", correct ? 1 : 0,
            std::round(950 * std::exp(0.2 * random.normal())), 750);
  }
  return tsv.text();
}

void write_trials(const SimulatedGroup& group, std::uint64_t seed, const OutputFolder& out) {
  const stats::QuestOptions options = quest_on_paper_ratios();
  const stats::Quest quest(options);
  for (std::size_t k = 0; k < group.traits.size(); ++k) {
    out.write(group.name / "trials" / (group.id(k) + "_dots.tsv"),
              simulated_trials(quest, options.levels, group.id(k), group.traits[k],
                               RandomStream(seed, "observer", group.first + k)));
  }
}

/// With HCP's columns, and about its means and SDs.
void write_language_scores(const SimulatedGroup& group, std::uint64_t seed,
                           const OutputFolder& out) {
  tables::TsvWriter tsv({"Subject", "Language_Task_Math_Median_RT", "Language_Task_Math_Acc",
                         "Language_Task_Story_Median_RT", "Language_Task_Story_Acc"});
  for (std::size_t k = 0; k < group.traits.size(); ++k) {
    RandomStream random(seed, "language", group.first + k);
    const double math = 0.85 * group.traits[k] + 0.53 * random.normal();
    const double story = random.normal();
    tsv.add(group.id(k));
    tsv.add(std::round(3850 + 280 * math + 120 * random.normal()));
    tsv.add(std::min(100.0, std::round(83 - 6 * math + 3 * random.normal())));
    tsv.add(std::round(3330 + 260 * story + 120 * random.normal()));
    tsv.add(std::min(100.0, std::round(94 - 3 * story + 2 * random.normal())));
  }
  out.write(group.name / "behavior.tsv", tsv.text());
}

const char* lobe_at(const imaging::Point& mm) {
  if (mm[1] > 15) return "Prefrontal";
  if (mm[1] < -65) return "Occipital";
  if (mm[2] < 5) return "Temporal";
  return mm[1] > -25 ? "Motor" : "Parietal";
}

/// The simulated brain's parcels, with lobes by their places.
std::string simulated_nodes(const StudySimulation& options) {
  const imaging::SimulatedBrain brain = imaging::simulate_brain(
      options.nodes + options.nodes % 2, cohort::ScanSimulation().voxel_mm, options.seed);
  arma::mat sums(4, brain.node_names.size());
  for (std::size_t voxel = 0; voxel < brain.labels.size(); ++voxel) {
    if (brain.labels[voxel] == 0) continue;
    const imaging::Point mm = brain.grid.position(voxel);
    sums.col(static_cast<arma::uword>(brain.labels[voxel]) - 1) +=
        arma::vec{mm[0], mm[1], mm[2], 1};
  }
  tables::TsvWriter tsv({"label", "hemisphere", "lobe", "x", "y", "z"});
  for (arma::uword node = 0; node < options.nodes; ++node) {
    const arma::vec mm = arma::round(sums.col(node) / sums(3, node)) + 0.0;  // Never -0.
    tsv.row(node + 1, mm[0] < 0 ? "L" : "R", lobe_at({mm[0], mm[1], mm[2]}), mm[0], mm[1], mm[2]);
  }
  return tsv.text();
}

std::vector<SimulatedGroup> write_scans(const StudySimulation& options, const OutputFolder& out,
                                        const Progress& progress) {
  std::vector<SimulatedGroup> groups;
  std::size_t first = 0;
  for (std::size_t k = 0; k < simulated_names.size(); ++k) {
    const fs::path name = simulated_names[k];
    const cohort::ScanSimulation scans = {.subjects = options.subjects[k],
                                          .nodes = options.nodes,
                                          .raw = options.format == SimulatedFormat::raw,
                                          .effect = options.effect,
                                          .seed = options.seed,
                                          .threads = options.threads,
                                          .folder = name / "scans",
                                          .people_before = first};
    groups.push_back(
        {name, first,
         cohort::simulate_scans(scans, out, part_of(progress, k, 1, simulated_names.size()))});
    first += scans.subjects;
  }
  out.write("planted_edges.tsv", tables::read_file(out.file("discovery/scans/planted_edges.tsv")));
  return groups;
}

std::vector<SimulatedGroup> write_connectomes(const StudySimulation& options,
                                              const OutputFolder& out, const Progress& progress) {
  const stats::SimulatedCohort everyone(
      {.subjects = std::reduce(options.subjects.begin(), options.subjects.end()),
       .nodes = options.nodes,
       .effect = 0.45 * options.effect,
       .seed = options.seed});
  std::vector<std::string> labels;
  for (std::size_t node = 1; node <= options.nodes; ++node) labels.push_back(std::to_string(node));
  const arma::vec traits = (everyone.scores() - 100) / 15;
  std::vector<SimulatedGroup> groups;
  std::size_t first = 0;
  for (std::size_t k = 0; k < simulated_names.size(); ++k) {
    const SimulatedGroup group = {
        simulated_names[k],
        first,
        {traits.begin() + first, traits.begin() + first + options.subjects[k]}};
    const auto write = [&](std::size_t person, unsigned) {
      out.write(group.name / "connectomes" / (group.id(person) + ".tsv"),
                tables::tsv_text(labels, everyone.connectome(first + person)));
    };
    parallel_for(options.subjects[k], options.threads, write,
                 part_of(progress, k, 1, simulated_names.size()));
    groups.push_back(group);
    first += options.subjects[k];
  }
  const arma::umat pairs = analysis::edge_nodes(options.nodes) + 1;
  tables::TsvWriter planted({"node_1", "node_2", "tail"});
  for (const arma::uword edge : arma::uvec(arma::find(everyone.tails()))) {
    if (options.effect == 0) break;
    planted.row(pairs(edge, 0), pairs(edge, 1),
                everyone.tails()[edge] > 0 ? "positive" : "negative");
  }
  out.write("planted_edges.tsv", planted.text());
  return groups;
}

PlanParts simulated_parts(const StudySimulation& options) {
  const bool has_scans = options.format != SimulatedFormat::connectomes;
  std::string atlas =
      has_scans ? "atlas = \"discovery/scans/atlas.nii.gz\"" : "atlas = \"shen268\"";
  if (options.format == SimulatedFormat::raw) {
    atlas += R"(
template = "discovery/scans/tpl-Simulated_T1w.nii.gz"
template_mask = "discovery/scans/tpl-Simulated_desc-brain_mask.nii.gz")";
  }
  return {.nodes = "node_table = \"nodes.tsv\"",
          .atlas = atlas,
          .cohorts = fmt::format(R"([discovery]
{0} = "discovery/{0}"
trials = "discovery/trials"

[[validation]]
name = "validation"
{0} = "validation/{0}"
trials = "validation/trials"

[[validation]]
name = "hcp"
{0} = "hcp/{0}"
behavior = "hcp/behavior.tsv"
id = "Subject"
efficiency.math = {{ rt = "Language_Task_Math_Median_RT", accuracy = "Language_Task_Math_Acc" }}
efficiency.story = {{ rt = "Language_Task_Story_Median_RT", accuracy = "Language_Task_Story_Acc" }}
)",
                                 has_scans ? "scans" : "connectomes")};
}

}  // namespace

void simulate_study(const StudySimulation& options, const OutputFolder& out,
                    const Progress& progress) {
  out.write("nodes.tsv", simulated_nodes(options));
  const std::vector<SimulatedGroup> groups =
      (options.format == SimulatedFormat::connectomes ? write_connectomes : write_scans)(
          options, out, progress);
  write_trials(groups[0], options.seed, out);
  write_trials(groups[1], options.seed, out);
  write_language_scores(groups[2], options.seed, out);
  out.write("study.toml", plan_text(simulated_parts(options)));
}

}  // namespace numerus::neuromarker::study
