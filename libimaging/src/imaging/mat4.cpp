#include "imaging/mat4.hpp"

#include <array>
#include <span>

#include "numerus/imaging/nifti.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::imaging {

std::map<std::string, arma::mat> read_mat4(const std::filesystem::path& file) {
  const std::string text = tables::read_file(file);
  std::span<const std::byte> left = std::as_bytes(std::span(text));
  std::map<std::string, arma::mat> matrices;
  constexpr std::size_t header_bytes = 20;
  while (left.size() >= header_bytes) {
    std::array<double, 5> fields{};
    Encoding encoding{.type = DataType::uint32};
    encoding.decode(left.data(), fields);
    // A name is short, so a long one shows the other byte order.
    encoding.swapped = fields[4] > 0xffff;
    encoding.decode(left.data(), fields);
    const auto [type, rows, columns, is_complex, name_bytes] = fields;

    // The thousands of the type give the byte order, and its tens the precision.
    const double precision = type >= 1000 ? type - 1000 : type;
    encoding.type = precision == 0 ? DataType::float64 : DataType::float32;
    const auto value_bytes = static_cast<double>(encoding.bytes_per_value());
    const double size = header_bytes + name_bytes + rows * columns * value_bytes;
    if ((precision != 0 && precision != 10) || is_complex != 0 || name_bytes < 1 ||
        size > static_cast<double>(left.size())) {
      return {};
    }
    const auto name = left.subspan(header_bytes, static_cast<std::size_t>(name_bytes));
    arma::mat& values = matrices[{reinterpret_cast<const char*>(name.data()), name.size() - 1}];
    values.set_size(static_cast<arma::uword>(rows), static_cast<arma::uword>(columns));
    encoding.decode(name.data() + name.size(), {values.memptr(), values.n_elem});
    left = left.subspan(static_cast<std::size_t>(size));
  }
  return matrices;
}

}  // namespace numerus::imaging
