#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <armadillo>

namespace numerus::imaging {

/// The matrices of a MAT file of version 4, in which ITK and early SPM keep affines. Empty if the
/// file is of another kind.
[[nodiscard]] std::map<std::string, arma::mat> read_mat4(const std::filesystem::path& file);

}  // namespace numerus::imaging
