#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerus/tables/array.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/npy_rows.hpp"

namespace numerus::tables {
namespace {

std::string_view npy_data(const arma::mat& values) {
  return {reinterpret_cast<const char*>(values.memptr()), values.n_elem * sizeof(double)};
}

}  // namespace

std::string npy_header(std::string_view type, const std::vector<std::size_t>& shape,
                       bool fortran_order) {
  // In Python, a tuple of one needs its comma.
  std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                                       type, fortran_order ? "True" : "False",
                                       fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The format asks that the data start at a multiple of 64 bytes, after 10 of them and this text.
  const std::size_t length = (10 + dictionary.size() + 64) / 64 * 64 - 10;
  dictionary.resize(length - 1, ' ');
  return fmt::format("\x93NUMPY\x01{}{}{}{}\n", '\0', static_cast<char>(length % 256),
                     static_cast<char>(length / 256), dictionary);
}

std::string npy_bytes(const arma::mat& values) {
  return npy_header("<f8", {values.n_rows, values.n_cols}, true).append(npy_data(values));
}

void write_npy(const std::filesystem::path& file, const arma::mat& values) {
  AtomicFile output(file);
  output.write(npy_header("<f8", {values.n_rows, values.n_cols}, true));
  output.write(npy_data(values));
  output.commit();
}

}  // namespace numerus::tables
