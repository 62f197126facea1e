#pragma once

#include <armadillo>

#include "common/json.hpp"

// Arrays in the results that a study keeps. NaN is stored as null.
namespace numerus::networks {

[[nodiscard]] app::Json vector_json(const arma::vec& values);
/// A list of rows.
[[nodiscard]] app::Json matrix_json(const arma::mat& values);

[[nodiscard]] double number_from(const app::Json& json);
[[nodiscard]] arma::vec vector_from(const app::Json& json);
[[nodiscard]] arma::mat matrix_from(const app::Json& json);

}  // namespace numerus::networks
