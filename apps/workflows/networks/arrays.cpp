#include "workflows/networks/arrays.hpp"

#include <vector>

#include <nlohmann/json.hpp>

#include "numerus/stats/inference.hpp"

namespace numerus::networks {

app::Json vector_json(const arma::vec& values) {
  return std::vector<double>(values.begin(), values.end());
}

app::Json matrix_json(const arma::mat& values) {
  app::Json rows = app::Json::array();
  for (arma::uword i = 0; i < values.n_rows; ++i) rows.push_back(vector_json(values.row(i).t()));
  return rows;
}

double number_from(const app::Json& json) {
  return json.is_null() ? stats::undefined : json.get<double>();
}

arma::vec vector_from(const app::Json& json) {
  arma::vec values(json.size());
  for (arma::uword k = 0; k < values.n_elem; ++k) values(k) = number_from(json.at(k));
  return values;
}

arma::mat matrix_from(const app::Json& json) {
  arma::mat values(json.size(), json.empty() ? 0 : json.front().size());
  for (arma::uword i = 0; i < values.n_rows; ++i) values.row(i) = vector_from(json.at(i)).t();
  return values;
}

}  // namespace numerus::networks
