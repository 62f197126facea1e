// Structs and arrays as JSON, for results that are kept between runs.
#pragma once

#include <armadillo>
#include <nlohmann/json.hpp>
#include <type_traits>
#include "numerus/store/json.hpp"

namespace numerus {

/// Names the members of a struct that are stored, once for both writing and reading. It stands in
/// the struct's namespace.
#define NUMERUS_STORED_FIELD(member) field(#member, value.member);
#define NUMERUS_STORED(Type, ...)                                                \
  inline void fields(Type& value, const auto& field) {                           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NUMERUS_STORED_FIELD, __VA_ARGS__)) \
  }

/// A number, text, vector, matrix (as a list of rows), list, or a struct that has fields().
template <class T>
[[nodiscard]] Json encoded(const T& value) {
  Json json = Json::array();
  if constexpr (arma::is_Col<T>::value || arma::is_Row<T>::value) {
    for (const auto item : value) json.push_back(item);
  } else if constexpr (arma::is_Mat<T>::value) {
    for (arma::uword row = 0; row < value.n_rows; ++row)
      json.push_back(encoded(arma::rowvec(value.row(row))));
  } else if constexpr (arma::is_arma_type<T>::value) {
    json = encoded(std::conditional_t<T::is_col, arma::vec, arma::mat>(value));
  } else if constexpr (requires(T list) { list.emplace_back(); }) {
    for (const auto& item : value) json.push_back(encoded(item));
  } else if constexpr (std::is_constructible_v<Json, T>) {
    json = value;
  } else {
    json = Json::object();
    // fields() only reads here.
    fields(const_cast<T&>(value),
           [&](const char* key, auto& member) { json[key] = encoded(member); });
  }
  return json;
}

/// The reverse, in which null is NaN. Throws the JSON library's errors.
template <class T>
[[nodiscard]] T decoded(const Json& json) {
  T value{};
  if constexpr (std::is_same_v<T, double>) {
    value = json.is_null() ? arma::datum::nan : json.get<double>();
  } else if constexpr (arma::is_Col<T>::value) {
    value.set_size(json.size());
    for (arma::uword k = 0; k < value.n_elem; ++k)
      value[k] = decoded<typename T::elem_type>(json.at(k));
  } else if constexpr (arma::is_Mat<T>::value) {
    value.set_size(json.size(), json.empty() ? 0 : json.front().size());
    for (arma::uword row = 0; row < value.n_rows; ++row)
      value.row(row) = decoded<arma::vec>(json.at(row)).t();
  } else if constexpr (requires { value.emplace_back(); }) {
    for (const Json& item : json) value.push_back(decoded<typename T::value_type>(item));
  } else if constexpr (std::is_constructible_v<Json, T>) {
    json.get_to(value);
  } else {
    fields(value, [&]<class Member>(const char* key, Member& member) {
      member = decoded<Member>(json.at(key));
    });
  }
  return value;
}

}  // namespace numerus
