// The page for a whole cohort. Its figures summarize and its lists are cut short, so only the
// searchable table of subjects grows with the cohort.
#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "numerus/stats/descriptives.hpp"
#include "numerus/tables/text.hpp"
#include "report/fmri/illustrator.hpp"
#include "report/fmri/score_tables.hpp"
#include "report/plot.hpp"

namespace numerus::app {

namespace {

using namespace cohort;

constexpr std::size_t worst_shown = 10;

struct GroupRun {
  const GroupSubject* subject;
  const RunSummary* run;
};
using Runs = std::vector<GroupRun>;

std::string link_to(const GroupSubject& subject) {
  return subject.has_page ? page_name(subject.label) : "";
}

/// One measure of the runs that were used, or of those that were not.
template <class Measure>
arma::vec measures(const Runs& runs, Measure RunSummary::* measure, bool used = true) {
  std::vector<double> values;
  for (const GroupRun& entry : runs) {
    if (entry.run->exclusion.empty() == used) values.push_back(entry.run->*measure);
  }
  return arma::vec(values);
}

void add_overview(Report& report, const Group& group, const Runs& runs) {
  const arma::vec minutes = measures(runs, &RunSummary::minutes);
  report.key_figures(
      {{"Subjects kept", grouped(group.kept_subjects()), "of " + grouped(group.subjects.size())},
       {"Runs used", grouped(minutes.n_elem), "of " + grouped(runs.size()) + " that were read"},
       {"Mean FD", fixed(stats::finite_median(measures(runs, &RunSummary::mean_fd)), 3) + " mm",
        "median of the runs used"},
       {"Usable time", fixed(stats::finite_median(minutes), 1) + " min",
        "median of the runs used"}});
  for (const std::string& note : group.notes) report.warning(note);

  TextTable table{.header = {"Subject", "Kept", "Reason"}};
  std::vector<std::string> links;
  for (const GroupSubject& subject : group.subjects) {
    if (subject.reason.empty()) continue;
    table.rows.push_back(
        {"sub-" + subject.label, subject.kept() ? "in part" : "no", subject.reason});
    links.push_back(link_to(subject));
  }
  if (table.rows.empty()) return;
  report.section("Left out")
      .table(table, counted(links.size(), "subject") + " lacking a connectome.", links);
}

void add_runs_table(Report& report, const Runs& runs, const std::string& caption) {
  TextTable table{.header = {"Run", "Mean FD (mm)", "Max FD (mm)", "Minutes", "Degrees of freedom",
                             "Coverage (%)", "Undefined nodes", "Used"}};
  std::vector<std::string> links;
  for (std::size_t i = 0; i < std::min(runs.size(), worst_shown); ++i) {
    const RunSummary& run = *runs[i].run;
    table.rows.push_back({run.name, fixed(run.mean_fd, 3), fixed(run.max_fd, 2),
                          fixed(run.minutes, 1), std::to_string(run.degrees_of_freedom),
                          fixed(100 * run.mean_coverage, 1), std::to_string(run.undefined_nodes),
                          run.exclusion.empty() ? "yes" : "no"});
    links.push_back(link_to(*runs[i].subject));
  }
  report.table(table, caption, links);
}

void add_quality(Report& report, const Group& group) {
  std::vector<const RunSummary*> used;
  const SetSummary* settings = nullptr;  // All sets of a cohort have the same.
  for (const SetResult* set : group.sets()) {
    if (!set->kept()) continue;
    settings = &set->summary;
    append(used, runs_of(*set));
  }
  if (settings == nullptr) return;
  std::erase_if(used, [](const RunSummary* run) { return !run->exclusion.empty(); });
  add_quality_table(report.section("Quality of the runs used"), used, stored_limits(*settings));
}

void add_motion(Report& report, Runs runs) {
  report.section("Motion");
  std::erase_if(runs, [](const GroupRun& entry) { return std::isnan(entry.run->mean_fd); });
  if (runs.empty()) {
    report.paragraph("No run has motion estimates.");
    return;
  }
  const Axis fd_axis{.label = "Mean Power FD (mm)", .low = 0};
  const arma::vec used_fd = measures(runs, &RunSummary::mean_fd);
  const arma::vec excluded_fd = measures(runs, &RunSummary::mean_fd, false);
  Plot spread(fd_axis, {.label = "Runs", .whole_numbers = true});
  spread.histogram(arma::vec(arma::join_cols(used_fd, excluded_fd)));
  report.figure("motion", spread.svg(), "Head motion of all runs, the excluded ones too.");

  Plot time(fd_axis, {.label = "Minutes after censoring", .low = 0});
  time.points(used_fd, measures(runs, &RunSummary::minutes), {.label = "Used"});
  if (!excluded_fd.empty()) {
    time.points(excluded_fd, measures(runs, &RunSummary::minutes, false),
                {.label = "Excluded", .color = color::red});
  }
  report.figure("usable_time", time.svg(), "Usable time against motion. Each point is a run.");
  std::ranges::stable_sort(runs, std::greater(), [](const GroupRun& r) { return r.run->mean_fd; });
  add_runs_table(report, runs, "The runs with most motion.");
}

void add_coverage(Report& report, const GroupNodes& nodes, Runs runs) {
  report.section("Coverage");
  if (nodes.mean_coverage.min() == 1 && !arma::any(nodes.undefined)) {
    report.paragraph("Every voxel or vertex of every node has signal in every connectome.");
    return;
  }
  const arma::uvec lost = arma::find(nodes.undefined > 0);
  report.paragraph(lost.empty()
                       ? "Every node has enough signal in every connectome."
                       : fmt::format("{} of {} had too little signal in at least one connectome, "
                                     "where their edges are n/a.",
                                     grouped(lost.n_elem), counted(nodes.labels.size(), "node")));
  const Axis share{.label = "Mean coverage (%)", .low = 0, .high = 102};
  const arma::vec by_node = 100 * nodes.mean_coverage;
  Plot node_plot({.label = "Node", .whole_numbers = true}, share);
  node_plot.points(arma::regspace<arma::vec>(1, by_node.n_elem), by_node);
  report.figure("coverage_nodes", node_plot.svg(),
                "The share of each node that has signal, averaged over the connectomes.");
  const arma::vec by_run = arma::sort(100 * measures(runs, &RunSummary::mean_coverage));
  Plot run_plot({.label = "Runs, from least covered", .whole_numbers = true}, share);
  run_plot.points(arma::regspace<arma::vec>(1, by_run.n_elem), by_run);
  report.figure("coverage_runs", run_plot.svg(), "The same for each run, averaged over the nodes.");

  std::erase_if(runs, [](const GroupRun& entry) { return !(entry.run->mean_coverage < 1); });
  if (runs.empty()) return;
  std::ranges::stable_sort(runs, {}, [](const GroupRun& r) { return r.run->mean_coverage; });
  add_runs_table(report, runs, "The runs with least coverage.");
  TextTable table{.header = {"Node", "Name", "Mean coverage (%)", "Connectomes that lack it"}};
  const arma::uvec order = arma::stable_sort_index(by_node);
  for (std::size_t i = 0; i < std::min<std::size_t>(order.n_elem, worst_shown); ++i) {
    const arma::uword node = order(i);
    if (by_node(node) >= 100) break;
    table.rows.push_back({nodes.labels[node], nodes.names[node], fixed(by_node(node), 1),
                          std::to_string(nodes.undefined(node))});
  }
  if (!table.rows.empty()) report.table(table, "The nodes with least coverage.");
}

void add_edges(Report& report, const TaskEdges& edges, const GroupNodes& nodes,
               const std::string& figure_suffix) {
  report.section("Edges and motion: task-" + edges.task);
  if (edges.motion_r.empty()) {
    report.paragraph("This needs at least three subjects with motion estimates.");
  } else {
    report.paragraph(
        fmt::format("Each edge was correlated with mean FD across {} (QC-FC), from the first "
                    "session of each. If denoising left no trace of motion, about 5% of edges "
                    "would reach p < 0.05, and short edges would not differ from long ones.",
                    counted(edges.subjects, "subject")));
    report.key_figures(
        {{"Median |r|", fixed(edges.median_absolute_r, 3), counted(edges.motion_r.n_elem, "edge")},
         {"Edges with p < 0.05", percent(edges.significant_share, 0), "uncorrected"},
         {"Dependence on length", fixed(edges.distance_rho, 3), "Spearman's rho"}});
    const Axis r_axis{.label = "r of an edge with mean FD"};
    Plot spread(r_axis, {.label = "Edges", .whole_numbers = true});
    spread.histogram(edges.motion_r).vertical_mark(0);
    report.figure("edges_and_motion" + figure_suffix, spread.svg(), "How edges vary with motion.");
  }
  if (std::isfinite(edges.distance_rho)) {
    // Boxes by length stay readable, and small, at half a million edges.
    constexpr double step_mm = 20;
    const arma::vec bins = arma::floor(edges.length_mm / step_mm);
    Plot by_length({.label = "Distance between the nodes (mm)", .low = 0},
                   {.label = "r of an edge with mean FD"});
    by_length.horizontal_mark(0);
    for (const double bin : arma::vec(arma::unique(bins(arma::find_finite(bins))))) {
      by_length.box((bin + 0.5) * step_mm, arma::vec(edges.motion_r(arma::find(bins == bin))),
                    {.size = step_mm});
    }
    report.figure("edges_by_length" + figure_suffix, by_length.svg(),
                  "The same by the length of the edge, in steps of 20 mm.");
  }
  const RunFigure mean = connectome_figure(
      edges.mean_connectome, nodes.names, nodes.networks,
      fmt::format("The mean connectome of {}.", counted(edges.subjects, "subject")));
  report.figure("mean_connectome" + figure_suffix, mean.svg, mean.caption);
}

void add_fit_scores(Report& report, const Group& group, const Runs& runs) {
  const std::vector<FitRank> ranks = group.ranked_fits();
  if (ranks.empty()) return;
  TextTable table{.header = {"Subject", "Weakest score", "Its z"}};
  for (const FitScoreColumn& score : fit_columns) table.header.emplace_back(score.heading);
  std::vector<std::string> links, unusual, accepted;
  std::size_t unwarped = 0;
  for (const auto& [subject, weakest, z] : ranks) {
    const std::string name = "sub-" + subject->label;
    std::vector<std::string>& row =
        table.rows.emplace_back(std::vector<std::string>{name, weakest->heading, fixed(z, 1)});
    for (const FitScoreColumn& score : fit_columns) {
      const double value = least_score(subject->runs(), score.name);
      row.push_back(score.is_flag && !std::isnan(value) ? (value > 0 ? "yes" : "no")
                                                        : fixed(value, 2));
    }
    links.push_back(link_to(*subject));
    if (z < -3.5 && ranks.size() >= 8) unusual.push_back(name);
    if (least_score(subject->runs(), "within_limits") == 0) accepted.push_back(name);
    if (least_score(subject->runs(), "distortion_corrected") == 1) ++unwarped;
  }
  report.section("Registration");
  if (!unusual.empty())
    report.warning(fmt::format("These fits are far below the cohort's, so look at them: {}.",
                               tables::list_some(unusual)));
  if (!accepted.empty())
    report.warning(fmt::format("These fits missed a limit, and were accepted by eye: {}.",
                               tables::list_some(accepted)));
  if (unwarped > 0 && unwarped < ranks.size()) {
    report.warning(
        fmt::format("Distortion was corrected in all runs of only {} of {}. If that goes with your "
                    "groups or scores, it is a confound.",
                    unwarped, counted(ranks.size(), "subject")));
  }
  add_fit_table(report, collect<FitScores>(runs, [](const GroupRun& r) { return r.run->scores; }));
  report.table(
      table,
      "The scores of each subject's worst run. Subjects are ranked by the score that lies furthest "
      "below the cohort's median, in robust SDs (z).",
      links);
}

void add_subjects(Report& report, const Group& group) {
  TextTable table{.header = {"Subject", "Connectomes", "Runs", "Mean FD (mm)", "Relative RMS (mm)",
                             "DVARS", "Coverage (%)"}};
  std::vector<std::string> links;
  for (const GroupSubject& subject : group.subjects) {
    const std::vector<const RunSummary*> runs = subject.runs();
    if (runs.empty()) continue;
    table.rows.push_back({"sub-" + subject.label,
                          std::to_string(std::ranges::count_if(subject.sets, &SetResult::kept)),
                          std::to_string(runs.size()),
                          fixed(mean_over_runs(runs, &RunSummary::mean_fd), 3),
                          fixed(mean_over_runs(runs, &RunSummary::mean_relative_rms), 3),
                          fixed(mean_over_runs(runs, &RunSummary::mean_dvars), 1),
                          fixed(100 * mean_over_runs(runs, &RunSummary::mean_coverage), 1)});
    links.push_back(link_to(subject));
  }
  report.section("Subjects").table(table, "Each name leads to the subject's own page.", links);
}

/// Without their periods.
std::vector<std::string> sentences_of(const std::string& text) {
  std::vector<std::string> sentences;
  for (std::size_t first = 0, end = 0; first < text.size(); first = end + 2) {
    end = std::min(text.find(". ", first), text.size() - 1);
    sentences.push_back(text.substr(first, end - first));
  }
  return sentences;
}

/// Runs differ in TR, dropped volumes or field maps, so a sentence that is not true of all gets its
/// count. The excluded runs are described only if there are no others.
std::string methods_text(const Runs& runs) {
  constexpr std::size_t most_variants = 8;
  const auto is_used = [](const GroupRun& entry) { return entry.run->exclusion.empty(); };
  const std::size_t used = std::ranges::count_if(runs, is_used);
  const std::size_t described = used > 0 ? used : runs.size();
  std::vector<std::string> order;
  std::map<std::string, std::size_t> counts;
  for (const GroupRun& entry : runs) {
    if (used > 0 && !is_used(entry)) continue;
    auto place = order.begin();
    for (const std::string& sentence : sentences_of(entry.run->methods)) {
      place = counts[sentence]++ == 0 ? order.insert(place, sentence)
                                      : std::ranges::find(order, sentence);
      ++place;
    }
  }
  std::vector<std::string> commonest = order;
  std::erase_if(commonest, [&](const std::string& each) { return counts[each] == described; });
  std::ranges::stable_sort(commonest, std::greater(),
                           [&](const std::string& each) { return counts[each]; });
  const bool is_cut = commonest.size() > most_variants;
  if (is_cut) commonest.resize(most_variants);

  std::string methods;
  for (const std::string& sentence : order) {
    if (counts[sentence] == described) {
      methods += sentence + ". ";
    } else if (std::ranges::count(commonest, sentence) > 0) {
      methods += fmt::format("{} (in {} of {}). ", sentence, grouped(counts[sentence]),
                             counted(described, "run"));
    }
  }
  if (is_cut) methods += "The subjects' pages describe the rarer variants. ";
  if (used == 0) return methods + "Every run was excluded.";
  return methods + fmt::format(
                       "We used {} of the {} that could be processed, and averaged Fisher z over "
                       "the runs of each session and task.",
                       grouped(used), counted(runs.size(), "run"));
}

Report group_report(const Group& group) {
  Runs runs;
  for (const GroupSubject& subject : group.subjects) {
    for (const RunSummary* run : subject.runs()) runs.push_back({&subject, run});
  }
  Report report("Connectomes of a cohort",
                fmt::format("{}, {}", counted(group.subjects.size(), "subject"),
                            counted(group.nodes.labels.size(), "node")));
  add_overview(report, group, runs);
  if (runs.empty()) return report;
  add_fit_scores(report, group, runs);
  add_quality(report, group);
  add_motion(report, runs);
  if (!group.tasks.empty()) add_coverage(report, group.nodes, runs);
  for (const TaskEdges& edges : group.tasks) {
    add_edges(report, edges, group.nodes, group.tasks.size() > 1 ? "_task-" + edges.task : "");
  }
  add_subjects(report, group);
  report.methods(methods_text(runs));
  return report;
}

}  // namespace

void ReportIllustrator::write_group_report(const Group& group, const Invocation& invocation,
                                           const OutputFolder& out) const {
  group_report(group).command(invocation).write(out);
}

}  // namespace numerus::app
