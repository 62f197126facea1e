#include "workflows/cpm/cohort_motion.hpp"

#include <filesystem>

#include "numerus/stats/inference.hpp"
#include "numerus/tables/ids.hpp"

namespace numerus::workflows {

CohortMotion::CohortMotion(const std::string& participants_table) {
  if (participants_table.empty()) return;
  read(participants_table);
  const auto by_connectome =
      std::filesystem::path(participants_table).replace_filename("connectomes.tsv");
  if (std::filesystem::exists(by_connectome)) read(by_connectome);
}

void CohortMotion::read(const std::string& file) {
  const tables::Table table = tables::read_table(file);
  if (!table.find(column)) return;
  const arma::vec motion = table.numbers(table.column(column));
  // A subject's own table may have columns of these names too.
  const bool by_connectome = file.ends_with("connectomes.tsv");
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto cell = [&](const char* name, std::string_view prefix) {
      const std::size_t at = table.column(name);
      std::string_view text = table.is_missing(row, at) ? "" : table.text(row, at);
      if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
      return std::string(text);
    };
    figures_[{cell("participant_id", "sub-"), by_connectome ? cell("session_id", "ses-") : "",
              by_connectome ? cell("task", "") : ""}] = motion[row];
  }
}

double CohortMotion::of_file(const std::string& file) const {
  const auto entity = [name = std::filesystem::path(file).filename()](const char* key) {
    return tables::bids_entity(name, key).value_or("");
  };
  auto found = figures_.find({entity("sub"), entity("ses"), entity("task")});
  if (found == figures_.end()) found = figures_.find({entity("sub"), "", ""});
  return found == figures_.end() ? stats::undefined : found->second;
}

arma::vec CohortMotion::of(const std::vector<tables::Member>& members) const {
  arma::vec motion(members.size());
  for (std::size_t k = 0; k < members.size(); ++k) {
    for (const std::vector<std::string>& runs : members[k].files) motion[k] += of_file(runs[0]);
    motion[k] /= members[k].files.size();
  }
  return motion;
}

}  // namespace numerus::workflows
