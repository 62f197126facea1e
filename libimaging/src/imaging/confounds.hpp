#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/imaging/connectome.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::imaging {

inline constexpr std::array<const char*, 6> motion_names = {"trans_x", "trans_y", "trans_z",
                                                            "rot_x",   "rot_y",   "rot_z"};

/// The six motion parameters of a table, by today's or older fMRIPrep names. Empty if it lacks one.
[[nodiscard]] arma::mat motion_columns(const tables::Table& table);

/// The nuisance signals of a run by fMRIPrep's names, each with a value for every volume.
class Confounds {
 public:
  /// Reads the table and the motion and signal files, and checks their lengths.
  Confounds(const RunFiles& files, std::size_t volumes);

  /// Adds a signal, which outranks the table's. If it is short, it lacks the first volumes.
  void set(const std::string& name, const arma::vec& values);
  /// Also makes NAME_derivative1 and NAME_power2 from NAME.
  [[nodiscard]] std::optional<arma::vec> find(const std::string& name) const;

  [[nodiscard]] const arma::mat& motion() const { return motion_; }
  [[nodiscard]] std::vector<std::string> table_columns() const;
  /// The columns of the table that are `prefix` and a number, such as cosine00.
  [[nodiscard]] std::vector<std::string> numbered(std::string_view prefix) const;
  /// The first `count` aCompCor columns of white matter, then of CSF.
  [[nodiscard]] std::vector<std::string> compcor_columns(std::size_t count) const;
  /// How many of the first volumes fMRIPrep marks as not steady.
  [[nodiscard]] std::size_t unsteady_volumes() const;

  /// Volumes x names. Throws InputError if one is unknown, or is missing in one of `used_volumes`.
  [[nodiscard]] arma::mat matrix(const std::vector<std::string>& names,
                                 const arma::uvec& used_volumes) const;
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  void check_length(const std::filesystem::path& file, std::size_t rows) const;
  void read_signal(const std::string& name, const std::filesystem::path& file);
  [[noreturn]] void refuse_unknown(const std::string& name) const;

  std::filesystem::path scan_;
  std::filesystem::path file_;
  std::size_t volumes_;
  std::optional<tables::Table> table_;
  arma::mat motion_;
  std::map<std::string, arma::vec> signals_;
};

/// `name` without the endings _derivative1 and _power2.
[[nodiscard]] std::string base_signal(std::string name);

}  // namespace numerus::imaging
