#include "workflows/neuromarker/study/cohort.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <utility>

#include "numerus/tables/ids.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::neuromarker::study {

std::string with_key_hint(const std::string& advice) {
  static const std::regex lacking(
      "[^.]*--(group|site|header-row|max-missing-nodes|missing |t1-filter)[^.]*\\.");
  static const std::regex two_words("--([a-z]+)-([a-z]+)");
  static const std::regex one_word("--([a-z]+)");
  const std::string text = std::regex_replace(advice, lacking, "");
  return std::regex_replace(std::regex_replace(text, two_words, "the key $1_$2"), one_word,
                            "the key $1");
}

void refuse_in_cohort(const CohortPlan& cohort, Problem problem) {
  problem.remedy = with_key_hint(problem.remedy);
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

std::string participants_tsv(const Cohort& cohort, bool fates) {
  std::vector<Measure> measures = cohort.scores;
  measures.insert(measures.end(), cohort.motion.begin(), cohort.motion.end());
  std::vector<std::string> names = {"participant_id"};
  for (const Measure& measure : measures) names.push_back(measure.name);
  if (fates) names.insert(names.end(), {"status", "reason"});
  tables::TsvWriter tsv(names);
  for (std::size_t k = 0; k < cohort.people.size(); ++k) {
    const Participant& person = cohort.people[k];
    tsv.add(person.id);
    for (const Measure& measure : measures) tsv.add(measure.values[k]);
    if (fates) tsv.row(fate_names[static_cast<std::size_t>(person.fate)], person.reason);
  }
  return tsv.text();
}

}  // namespace numerus::neuromarker::study
