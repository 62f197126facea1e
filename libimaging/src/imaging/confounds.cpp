#include "imaging/confounds.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "imaging/refuse.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view derivative_ending = "_derivative1";
constexpr std::string_view square_ending = "_power2";

/// Before version 1.2, fMRIPrep wrote WhiteMatter for white_matter, and X for trans_x.
std::string squeezed(std::string_view name) {
  std::string text = tables::lower_case(name);
  std::erase(text, '_');
  return text;
}

std::optional<std::size_t> find_column(const tables::Table& table, const std::string& name) {
  if (const auto column = table.find(name)) return column;
  if (name.starts_with("trans_") && table.find("RotX")) return table.find(name.substr(6));
  return table.find(squeezed(name));
}

/// Whether a signal compares a volume with the one before, and so has no first value.
bool is_difference(const std::string& name) {
  const std::string text = squeezed(name);
  return text.find("derivative") != std::string::npos || text.ends_with("dvars") ||
         text == "framewisedisplacement" || text == "rmsd";
}

}  // namespace

std::string base_signal(std::string name) {
  for (const std::string_view ending : {square_ending, derivative_ending}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return name;
}

arma::mat motion_columns(const tables::Table& table) {
  arma::mat motion(table.row_count(), motion_names.size());
  for (std::size_t i = 0; i < motion_names.size(); ++i) {
    const std::optional<std::size_t> column = find_column(table, motion_names[i]);
    if (!column) return {};
    motion.col(i) = expecting_numbers([&] { return table.numbers(*column); });
    const arma::uvec missing = arma::find_nonfinite(motion.col(i));
    if (!missing.empty()) throw table.error(missing[0], *column, "a motion parameter is missing");
  }
  return motion;
}

Confounds::Confounds(const RunFiles& files, std::size_t volumes)
    : scan_(files.scan), file_(files.confounds), volumes_(volumes) {
  if (!file_.empty()) {
    table_ = tables::read_table(file_.string());
    check_length(file_, table_->row_count());
  }
  if (!files.motion.empty()) {
    const arma::mat columns = read_motion(files.motion, files.motion_format);
    check_length(files.motion, columns.n_rows);
    for (std::size_t i = 0; i < columns.n_cols; ++i) {
      set(fmt::format("{}{}", motion_names[i % 6], i < 6 ? "" : derivative_ending), columns.col(i));
    }
    motion_ = columns.head_cols(6);
  } else if (table_) {
    motion_ = motion_columns(*table_);
  }
  if (!motion_.empty()) {
    // The pipeline's own values come first: it knew the center of rotation.
    const bool from_file = !files.motion.empty();
    if (from_file || !find("rmsd")) set("rmsd", relative_rms(motion_));
    if (from_file || !find("framewise_displacement"))
      set("framewise_displacement", power_fd(motion_));
  }
  read_signal("rmsd", files.relative_rms);
  read_signal("white_matter", files.white_matter.signal);
  read_signal("csf", files.csf.signal);
}

void Confounds::check_length(const fs::path& file, std::size_t rows) const {
  if (rows == volumes_) return;
  refuse(file,
         fmt::format("it has {} rows, but {} has {} volumes", rows, scan_.filename().string(),
                     volumes_),
         "It needs one row for each volume of this run, with those that are to be dropped.");
}

void Confounds::read_signal(const std::string& name, const fs::path& file) {
  if (file.empty()) return;
  const arma::mat values =
      expecting_numbers([&] { return tables::read_array(file.string()).values; });
  if (!values.is_vec()) {
    refuse(file,
           fmt::format("it has {} columns, and should hold one number a volume", values.n_cols));
  }
  check_length(file, values.n_elem);
  if (!arma::vec(values.as_col()).tail(volumes_ - (name == "rmsd" ? 1 : 0)).is_finite()) {
    refuse(file, "one of its values is missing");
  }
  set(name, arma::vectorise(values));
}

void Confounds::set(const std::string& name, const arma::vec& values) {
  arma::vec& signal = signals_[name];
  signal = arma::vec(volumes_, arma::fill::value(values[0]));
  signal.tail(values.n_elem) = values;
}

std::optional<arma::vec> Confounds::find(const std::string& name) const {
  if (const auto found = signals_.find(name); found != signals_.end()) return found->second;
  if (table_ && !signals_.contains(base_signal(name))) {
    if (const auto column = find_column(*table_, name))
      return expecting_numbers([&] { return table_->numbers(*column); });
  }
  for (const std::string_view ending : {square_ending, derivative_ending}) {
    if (!name.ends_with(ending)) continue;
    const std::optional<arma::vec> base = find(name.substr(0, name.size() - ending.size()));
    if (!base) break;
    if (ending == square_ending) return arma::square(*base).eval();
    return arma::join_cols(arma::vec{arma::datum::nan}, arma::diff(*base)).eval();
  }
  return std::nullopt;
}

std::vector<std::string> Confounds::table_columns() const {
  if (!table_) {
    refuse(scan_, "all confounds are asked for, but it has no confounds table",
           "Pass one with [[confounds_file]].");
  }
  return table_->names();
}

std::vector<std::string> Confounds::numbered(std::string_view prefix) const {
  std::vector<std::string> names;
  if (!table_) return names;
  const std::string start = squeezed(prefix);
  for (const std::string& name : table_->names()) {
    const std::string text = squeezed(name);
    if (text.starts_with(start) && tables::parse_number(text.substr(start.size()))) {
      names.push_back(name);
    }
  }
  std::ranges::sort(names, tables::natural_less);
  return names;
}

std::vector<std::string> Confounds::compcor_columns(std::size_t count) const {
  constexpr const char* remedy = "Pass [[wm_mask]] and [[csf_mask]] to compute them from the scan.";
  if (!table_) refuse(scan_, "aCompCor needs components, but it has no confounds table", remedy);
  std::array<std::vector<std::string>, 2> tissues = {numbered("w_comp_cor"),
                                                     numbered("c_comp_cor")};
  // Before version 21, all were named a_comp_cor, and only the sidecar tells their masks.
  const fs::path sidecar = fs::path(file_).replace_extension(".json");
  if (tissues[0].empty() && tissues[1].empty() && fs::exists(sidecar)) {
    const auto json = nlohmann::json::parse(tables::read_file(sidecar), nullptr, false);
    if (!json.is_object()) refuse(sidecar, "it is not a JSON object");
    for (const std::string& name : numbered("a_comp_cor")) {
      if (!json.contains(name) || !json[name].contains("Mask")) continue;
      if (json[name]["Mask"] == "WM") tissues[0].push_back(name);
      if (json[name]["Mask"] == "CSF") tissues[1].push_back(name);
    }
  }
  std::vector<std::string> names;
  for (const std::vector<std::string>& columns : tissues) {
    if (columns.empty()) {
      refuse(file_,
             fmt::format("neither its columns nor {} name components of white matter and of CSF",
                         sidecar.filename().string()),
             remedy);
    }
    std::copy_n(columns.begin(), std::min(count, columns.size()), std::back_inserter(names));
  }
  return names;
}

std::size_t Confounds::unsteady_volumes() const {
  arma::vec marks(volumes_);
  for (const std::string& name : numbered("non_steady_state_outlier")) marks += *find(name);
  std::size_t count = 0;
  while (count < volumes_ && marks[count] > 0) ++count;
  return count;
}

void Confounds::refuse_unknown(const std::string& name) const {
  const std::string base = base_signal(name);
  std::string remedy = table_
                           ? fmt::format("Its columns are {}.", tables::list_some(table_->names()))
                           : "Pass a table with [[confounds_file]].";
  if (std::ranges::count(motion_names, base) > 0) {
    remedy =
        "Pass fMRIPrep's table with [[confounds_file]], or any other motion with [[motion_file]].";
  } else if (base == "white_matter" || base == "csf") {
    remedy =
        "Pass a table that has it, or take it from the scan with [[wm_mask]] and [[csf_mask]].";
  } else if (const auto near =
                 table_ ? tables::nearest_name(name, table_->names()) : std::nullopt) {
    remedy = fmt::format("Did you mean '{}'?", *near);
  }
  refuse(table_ ? file_ : scan_, fmt::format("there is no confound '{}'", name), remedy);
}

arma::mat Confounds::matrix(const std::vector<std::string>& names,
                            const arma::uvec& used_volumes) const {
  arma::mat columns(volumes_, names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::optional<arma::vec> values = find(names[i]);
    if (!values) refuse_unknown(names[i]);
    if (is_difference(names[i]) && std::isnan((*values)[0])) (*values)[0] = 0;
    const arma::uvec missing = arma::find_nonfinite((*values)(used_volumes));
    if (!missing.empty()) {
      refuse(table_ ? file_ : scan_,
             fmt::format("the confound '{}' is missing in {} volumes, the first being volume {}",
                         names[i], missing.n_elem, used_volumes[missing[0]] + 1),
             "Choose regressors without it, or mend the table.");
    }
    columns.col(i) = *values;
  }
  return columns;
}

std::vector<std::string> Confounds::notes() const {
  return table_ ? table_->notes() : std::vector<std::string>{};
}

}  // namespace numerus::imaging
