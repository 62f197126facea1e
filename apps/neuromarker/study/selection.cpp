// Who has a connectome, and who passes the motion and SD rules.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "cli/progress.hpp"
#include "neuromarker/study/cohort.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::neuromarker::study {
namespace {

using analysis::Member;

analysis::Roster match_people(const Cohort& cohort, const analysis::CohortFiles& files) {
  const analysis::DatasetOptions& options = cohort.plan.inputs;
  const analysis::MatchOptions matching = {cohort.id_column, options.id_pattern, options.session};
  if (!files.is_stack) return analysis::match_cohort(files, cohort.table, matching);
  const analysis::ConnectomeStack stack(
      files.files[0], {.layout = options.layout},
      {cohort.table.row_count(), cohort.table.original_row_count()});
  if (cohort.fits && options.subjects.empty() && stack.ids().empty()) {
    throw InputError(
        {.file = files.files[0],
         .cause = "a stack has no IDs to match with the trials",
         .remedy = "List its IDs, in its order, in a file, and name that as subjects."});
  }
  return analysis::match_stack(stack, options.subjects, cohort.table, matching);
}

void mark_unmatched(Cohort& cohort) {
  std::vector<bool> matched(cohort.people.size());
  for (const Member& member : cohort.roster.members) {
    matched[member.row] = true;
    cohort.people[member.row].id = member.id;
  }
  std::set<std::string> found;
  for (const Member& member : cohort.roster.members) found.insert(member.id);
  for (std::size_t row = 0; row < matched.size(); ++row) {
    if (matched[row] || !found.contains(cohort.people[row].id)) continue;
    cohort.leave_out(row, Fate::no_connectome, "a row of another session");
    cohort.people[row].counts = false;
  }
  const std::vector<analysis::LeftOut> left_out = std::exchange(cohort.roster.left_out, {});
  auto ids = collect<std::string>(left_out, &analysis::LeftOut::subject);
  const auto people = cohort.find(ids);
  for (std::size_t k = 0; k < ids.size(); ++k) {
    const std::optional<std::size_t> person = people[k];
    if (person && !matched[*person]) {
      cohort.leave_out(*person, Fate::no_connectome, left_out[k].reason);
    } else {
      cohort.people.push_back(
          {ids[k], Fate::no_score, cohort.fits ? "no trials" : left_out[k].reason});
    }
  }
  for (std::size_t k = 0; k < matched.size(); ++k) {
    if (!matched[k]) cohort.leave_out(k, Fate::no_connectome, "no connectome");
  }
  const arma::vec unknown(cohort.people.size() - matched.size(),
                          arma::fill::value(stats::undefined));
  for (std::vector<Measure>* measures : {&cohort.scores, &cohort.motion}) {
    for (Measure& measure : *measures) measure.values = arma::join_cols(measure.values, unknown);
  }
}

void mark_named(Cohort& cohort) {
  const auto people = cohort.find(cohort.plan.exclude);
  for (std::size_t k = 0; k < people.size(); ++k) {
    const std::optional<std::size_t> person = people[k];
    if (!person) {
      throw InputError({.cause = fmt::format("exclude names '{}', who is not in the cohort",
                                             cohort.plan.exclude[k])});
    }
    cohort.leave_out(*person, Fate::named, "the study file excludes this participant");
  }
}

/// Of each participant's worst run, among those that `numerus fmri run` made the connectome from.
Measure scan_motion(const Cohort& cohort, const std::string& runs_file, const std::string& name) {
  const tables::Table runs = tables::read_table(runs_file);
  const arma::vec motion = runs.numbers(runs.column(name));
  const arma::vec kept = runs.numbers(runs.column("kept"));
  const auto cell = [&](std::size_t row, const char* column) {
    return runs.is_missing(row, runs.column(column)) ? "" : runs.text(row, runs.column(column));
  };
  std::multimap<std::string, double> of_scan;
  for (const arma::uword row : arma::uvec(arma::find(kept))) {
    const std::string session(cell(row, "session_id"));
    of_scan.emplace(fmt::format("{}{}_task-{}", cell(row, "participant_id"),
                                session.empty() ? "" : "_" + session, cell(row, "task")),
                    motion[row]);
  }
  Measure worst = {name, name, arma::vec(cohort.people.size()).fill(stats::undefined)};
  for (const Member& member : cohort.roster.members) {
    for (const std::vector<std::string>& session : member.files) {
      const std::string file = std::filesystem::path(session[0]).filename();
      const auto [first, last] =
          of_scan.equal_range(file.substr(0, file.find('_', file.find("_task-") + 1)));
      for (auto run = first; run != last; ++run) {
        worst.values[member.row] = std::fmax(worst.values[member.row], run->second);
      }
    }
  }
  return worst;
}

void apply_motion_rule(Cohort& cohort) {
  const double limit = cohort.plan.max_motion_mm;
  if (std::isinf(limit)) return;
  if (cohort.motion.empty()) {
    cohort.notes.emplace_back("There are no motion figures, so no one was left out for motion.");
  }
  for (const Measure& motion : cohort.motion) {
    for (std::size_t k = 0; k < cohort.people.size(); ++k) {
      if (motion.values[k] <= limit) continue;
      cohort.leave_out(k, Fate::motion,
                       fmt::format("{} is {}", motion.name, number(motion.values[k])));
    }
  }
}

arma::uvec still_analyzed(const Cohort& cohort) {
  std::vector<arma::uword> rows;
  for (const Member& member : cohort.roster.members) {
    if (cohort.people[member.row].fate == Fate::analyzed) rows.push_back(member.row);
  }
  return arma::conv_to<arma::uvec>::from(rows);
}

void apply_sd_rule(Cohort& cohort, const Plan& plan) {
  const arma::uvec rows = still_analyzed(cohort);
  if (plan.outliers == OutlierRule::none || rows.is_empty()) return;
  std::map<arma::uword, std::vector<std::string>> beyond;
  for (Measure& score : cohort.scores) {
    score.outliers = rows;
    score.outliers.shed_rows(rows_within_sd(score.values(rows), plan.outlier_sd));
    for (const arma::uword person : score.outliers) beyond[person].push_back(score.name);
  }
  for (const auto& [person, names] : beyond) {
    cohort.people[person].reason =
        fmt::format("beyond {} SD on {}", plan.outlier_sd, tables::list_some(names));
    if (plan.outliers == OutlierRule::any || names.size() == cohort.scores.size()) {
      cohort.people[person].fate = Fate::outlier;
    }
  }
}

void check_enough(const Cohort& cohort) {
  constexpr std::size_t fewest = stats::cpm_min_training_subjects + 1;
  for (const Measure& score : cohort.scores) {
    arma::vec values = cohort.analyzed_values(score);
    values = values(arma::find_finite(values)).eval();
    if (values.n_elem < fewest) {
      std::vector<std::string> steps;
      for (std::size_t step = 0; step + 1 < fate_names.size(); ++step) {
        const std::size_t count = cohort.count(static_cast<Fate>(step));
        if (count > 0) steps.push_back(fmt::format("{} {}", fate_names[step], count));
      }
      throw InputError(
          {.cause =
               fmt::format("{} left, where the study needs at least {}",
                           counted(values.n_elem, "participant is", "participants are"), fewest),
           .remedy =
               steps.empty() ? "" : fmt::format("Left out: {}.", tables::list_some(steps, 9))});
    }
    if (arma::unique(values).eval().n_elem > 2) continue;
    throw InputError(
        {.cause = fmt::format("the score '{}' has fewer than three values", score.name),
         .remedy = "For two classes, use 'numerus cpm'."});
  }
}

}  // namespace

void choose_participants(Cohort& cohort, const Plan& plan) {
  const analysis::DatasetOptions& options = cohort.plan.inputs;
  const bool series = !options.timeseries.empty();
  const analysis::CohortFiles files = analysis::find_cohort_files(
      series ? options.timeseries : options.connectomes, series, options.filters);
  try {
    cohort.roster = match_people(cohort, files);
  } catch (const InputError& error) {
    Problem problem = error.problem();
    // The table of the fits is not yet in its place.
    if (cohort.fits && problem.file == cohort.table.file(0)) problem.file = cohort.plan.trials[0];
    throw InputError(problem);
  }
  mark_unmatched(cohort);
  mark_named(cohort);
  if (cohort.motion.empty() && !files.participants_table.empty()) {
    cohort.files.push_back(
        std::filesystem::path(files.participants_table).replace_filename("runs.tsv"));
    cohort.motion.push_back(scan_motion(cohort, cohort.files.back(), plan.scan_motion));
  }
  apply_motion_rule(cohort);
  apply_sd_rule(cohort, plan);
  cohort.analyzed = still_analyzed(cohort);
  check_enough(cohort);
  std::erase_if(cohort.roster.members, [&](const Member& member) {
    return cohort.people[member.row].fate != Fate::analyzed;
  });
}

analysis::Dataset read_chosen(Cohort& cohort, const ConnectomeReader& read) {
  analysis::DatasetOptions options = cohort.plan.inputs;
  app::ProgressLine progress("Reading " + cohort.plan.name);
  options.behavior.clear();
  options.roster = cohort.roster;
  options.likely_subjects = {cohort.table.row_count(), cohort.table.original_row_count()};
  options.progress = progress.callback();
  analysis::Dataset inputs = read(options);
  std::map<std::string, std::size_t> row_of;
  for (const Member& member : cohort.roster.members) row_of[member.id] = member.row;
  for (const auto& [id, reason] : inputs.dropped_subjects) {
    cohort.leave_out(row_of.at(id), Fate::undefined_edges, reason);
  }
  cohort.analyzed = still_analyzed(cohort);
  check_enough(cohort);
  for (analysis::Match& match : inputs.matches) {
    if (cohort.fits) break;
    match.table_file = cohort.table.file(row_of.at(match.subject));
    match.table_row = cohort.table.original_row(row_of.at(match.subject)) + 1;
  }
  append(cohort.notes, inputs.notes);
  return inputs;
}

}  // namespace numerus::neuromarker::study
