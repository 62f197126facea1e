#include "neuromarker/study/cohort.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <utility>

#include "cli/command.hpp"
#include "numerus/tables/ids.hpp"

namespace numerus::neuromarker::study {

KeySpelling::KeySpelling()
    : replaced(spell_options_with([](const std::string& key, const std::string& value) {
        return "the key " + key + (value.empty() ? "" : " with ") + value;
      })) {}

KeySpelling::~KeySpelling() { spell_options_with(replaced); }

void refuse_in_cohort(const CohortPlan& cohort, Problem problem) {
  // Advice on an option that study files lack is left out.
  static const std::regex lacking(R"([^.]*\[\[(group|site|max_missing_nodes)\b[^.]*\.)");
  problem.remedy = std::regex_replace(problem.remedy, lacking, "");
  problem.file = "cohort '" + cohort.name + (problem.file.empty() ? "'" : "': " + problem.file);
  throw InputError(std::move(problem));
}

void Cohort::leave_out(std::size_t person, Fate fate, std::string reason) {
  if (fate >= people[person].fate) return;
  people[person].fate = fate;
  people[person].reason = std::move(reason);
}

std::size_t Cohort::count(Fate fate) const {
  return std::ranges::count_if(people,
                               [&](auto& person) { return person.counts && person.fate == fate; });
}

std::size_t Cohort::listed() const {
  return std::ranges::count(people, true, &Participant::counts);
}

std::vector<std::optional<std::size_t>> Cohort::find(const std::vector<std::string>& ids) const {
  // Tables fill the ID of absent scans with one word, so IDs may repeat.
  std::map<std::string, std::size_t> first;
  std::vector<std::string> known;
  for (std::size_t person = 0; person < people.size(); ++person) {
    if (first.emplace(people[person].id, person).second) known.push_back(people[person].id);
  }
  std::vector<std::optional<std::size_t>> found = tables::match_ids(ids, known);
  for (std::optional<std::size_t>& index : found) {
    if (index) index = first.at(known[*index]);
  }
  return found;
}

arma::vec Cohort::analyzed_values(const Measure& measure) const {
  arma::vec values = measure.values;
  values(measure.outliers).fill(stats::undefined);
  return values(analyzed);
}

Section participants_table(const std::filesystem::path& file, const Cohort& cohort, bool fates) {
  std::vector<Measure> measures = cohort.scores;
  append(measures, cohort.motion);
  std::vector<std::string> names = {"participant_id"};
  for (const Measure& measure : measures) names.push_back(measure.name);
  if (fates) names.insert(names.end(), {"status", "reason"});
  Section table = Section::saved_as(file, names);
  for (std::size_t k = 0; k < cohort.people.size(); ++k) {
    const Participant& person = cohort.people[k];
    table.row(person.id);
    for (const Measure& measure : measures) table.row(measure.values[k]);
    if (fates) table.row(fate_names[static_cast<std::size_t>(person.fate)], person.reason);
  }
  return table;
}

}  // namespace numerus::neuromarker::study
