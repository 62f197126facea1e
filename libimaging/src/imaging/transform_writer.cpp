// ITK's transform files, written without ITK. They are in LPS.

#include <ranges>
#include <stdexcept>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "imaging/itk_format.hpp"
#include "numerus/imaging/transform.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::imaging {
namespace {

/// The matrix row by row, then the translation.
std::vector<double> affine_parameters(const arma::mat44& affine) {
  const arma::mat44 lps = ras_from_lps * affine * ras_from_lps;
  std::vector<double> parameters(12);
  for (arma::uword row = 0; row < 3; ++row) {
    for (arma::uword column = 0; column < 3; ++column)
      parameters[3 * row + column] = lps(row, column);
    parameters[9 + row] = lps(row, 3);
  }
  return parameters;
}

/// Size, origin, spacing, then directions row by row.
std::vector<double> grid_parameters(const Grid& grid) {
  const arma::mat44 lps = ras_from_lps * grid.world_from_voxel;
  const Point spacing = grid.voxel_size_mm();
  std::vector<double> parameters(18);
  for (arma::uword row = 0; row < 3; ++row) {
    parameters[row] = static_cast<double>(grid.shape[row]);
    parameters[3 + row] = lps(row, 3);
    parameters[6 + row] = spacing[row];
    for (arma::uword column = 0; column < 3; ++column) {
      parameters[9 + 3 * row + column] = lps(row, column) / spacing[column];
    }
  }
  return parameters;
}

template <class Status>
Status checked(Status status) {
  if (status < 0) throw std::runtime_error("HDF5 could not build a transform file");
  return status;
}

/// An HDF5 file in memory, so that only AtomicFile meets the disk.
class CompositeFile {
 public:
  CompositeFile() : file_(create()), transforms_(add_group(file_.id(), "TransformGroup")) {
    add_type(Handle(add_group(transforms_.id(), "0")).id(), "CompositeTransform_float_3_3");
  }

  template <class Number>
  void add(const char* type, const std::vector<Number>& parameters,
           const std::vector<double>& fixed) {
    const Handle group(add_group(transforms_.id(), std::to_string(++count_)));
    add_type(group.id(), type);
    add_data(group.id(), "TransformFixedParameters", H5T_NATIVE_DOUBLE, fixed.data(), fixed.size());
    add_data(group.id(), "TransformParameters",
             std::is_same_v<Number, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
             parameters.data(), parameters.size());
  }

  [[nodiscard]] std::string bytes() const {
    checked(H5Fflush(file_.id(), H5F_SCOPE_GLOBAL));
    std::string image(checked(H5Fget_file_image(file_.id(), nullptr, 0)), '\0');
    checked(H5Fget_file_image(file_.id(), image.data(), image.size()));
    return image;
  }

 private:
  static hid_t create() {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    checked(H5Pset_fapl_core(access.id(), 1 << 22, false));
    return checked(H5Fcreate("transform in memory", H5F_ACC_TRUNC, H5P_DEFAULT, access.id()));
  }
  static hid_t add_group(hid_t parent, const std::string& name) {
    return checked(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  }
  static void add_data(hid_t group, const char* name, hid_t type, const void* values,
                       hsize_t count) {
    const Handle space(H5Screate_simple(1, &count, nullptr));
    // Without time stamps, equal transforms make equal files.
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    checked(H5Pset_obj_track_times(creation.id(), false));
    const Handle data(
        H5Dcreate2(group, name, type, space.id(), H5P_DEFAULT, creation.id(), H5P_DEFAULT));
    checked(H5Dwrite(data.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  }
  static void add_type(hid_t group, const char* type) {
    const Handle text(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(text.id(), H5T_VARIABLE));
    add_data(group, "TransformType", text.id(), static_cast<const void*>(&type), 1);
  }

  Handle file_;
  Handle transforms_;
  int count_ = 0;
};

std::string composite_bytes(const Transform& transform) {
  const std::scoped_lock lock(hdf5_mutex);
  CompositeFile file;
  // Within a composite, ITK applies the last transform first.
  for (const auto& step : std::views::reverse(transform.steps)) {
    if (const auto* affine = std::get_if<arma::mat44>(&step)) {
      file.add("AffineTransform_float_3_3", affine_parameters(*affine), {0, 0, 0});
      continue;
    }
    const auto& field = std::get<DisplacementField>(step);
    std::vector<float> shifts = field.shifts();
    for (std::size_t i = 0; i < shifts.size(); ++i) {
      if (i % 3 != 2) shifts[i] = -shifts[i];
    }
    file.add("DisplacementFieldTransform_float_3_3", shifts, grid_parameters(field.grid()));
  }
  return file.bytes();
}

}  // namespace

void write_transform(const std::filesystem::path& file, const Transform& transform) {
  tables::write_file(file, composite_bytes(transform));
}

void write_affines(const std::filesystem::path& file, const std::vector<arma::mat44>& affines) {
  std::string text = "#Insight Transform File V1.0\n";
  for (std::size_t i = 0; i < affines.size(); ++i) {
    text += fmt::format(
        "#Transform {}\nTransform: AffineTransform_double_3_3\nParameters: {}\n"
        "FixedParameters: 0 0 0\n",
        i, fmt::join(affine_parameters(affines[i]), " "));
  }
  tables::write_file(file, text);
}

}  // namespace numerus::imaging
