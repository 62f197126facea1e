#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include <armadillo>

// Headers built byte by byte from the offsets in the standards, without our writer.
namespace numerus::test {

struct Bytes {
  std::string text;
  bool swapped = false;

  template <class T>
  Bytes& put(std::size_t offset, T value) {
    text.resize(std::max(text.size(), offset + sizeof value));
    std::memcpy(&text[offset], &value, sizeof value);
    if (swapped) std::reverse(&text[offset], &text[offset] + sizeof value);
    return *this;
  }
  template <class T>
  Bytes& append(T value) {
    return put(text.size(), value);
  }
};

/// The header of a 2 x 2 x 1 x 2 image with voxels of 2, 3 and 4 mm.
inline Bytes nifti1_header(std::int16_t datatype, bool swapped = false) {
  Bytes bytes{std::string(352, '\0'), swapped};
  bytes.put(0, 348).put(70, datatype).put(108, 352.0F);
  const std::array<std::int16_t, 5> dimensions = {4, 2, 2, 1, 2};
  for (std::size_t i = 0; i < 5; ++i) bytes.put(40 + 2 * i, dimensions[i]);
  bytes.put(80, 2.0F).put(84, 3.0F).put(88, 4.0F).text.replace(344, 3, "n+1");
  return bytes;
}

/// One matrix of a MAT file of version 4.
inline std::string mat4_variable(const std::string& name, const arma::mat& values,
                                 bool swapped = false) {
  Bytes bytes{.swapped = swapped};
  bytes.append(swapped ? 1000 : 0)
      .append(static_cast<int>(values.n_rows))
      .append(static_cast<int>(values.n_cols));
  bytes.append(0).append(static_cast<int>(name.size() + 1)).text += name + '\0';
  for (const double value : values) bytes.append(value);
  return bytes.text;
}

/// A CIFTI-2 file. Each column of `values` is one of its rows; the maps are for dimensions 0 and 1.
inline std::string cifti_file(const arma::mat& values, const std::string& column_map,
                              const std::string& row_map) {
  std::string xml =
      R"(<CIFTI Version="2"><Matrix><MatrixIndicesMap AppliesToMatrixDimension="0" )" + column_map +
      R"(</MatrixIndicesMap><MatrixIndicesMap AppliesToMatrixDimension="1" )" + row_map +
      "</MatrixIndicesMap></Matrix></CIFTI>";
  xml.resize(xml.size() / 16 * 16 + 24);
  Bytes bytes{std::string(544, '\0')};
  bytes.put(0, 540).put<std::int16_t>(12, 64).put(504, 3000).text.replace(4, 3, "n+2");
  const std::array<std::uint64_t, 8> dimensions = {6, 1, 1, 1, 1, values.n_rows, values.n_cols, 1};
  for (std::size_t i = 0; i < 8; ++i) bytes.put(16 + 8 * i, dimensions[i]);
  bytes.put(168, 552 + xml.size()).put<char>(540, 1);
  bytes.append(static_cast<std::int32_t>(xml.size() + 8)).append(32).text += xml;
  for (const double value : values) bytes.append(value);
  return bytes.text;
}

}  // namespace numerus::test
