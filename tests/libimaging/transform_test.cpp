#include "numerus/imaging/transform.hpp"

#include <gmock/gmock.h>
#include <hdf5.h>

#include "libimaging/phantom.hpp"
#include "libimaging/raw_files.hpp"
#include "support/errors.hpp"

// The files here have the layout that ITK 5.4 writes, and the expected points are its own results.
namespace numerus::imaging {
namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<double>;

const Numbers affine_parameters = {1.1, 0.1, 0, -0.2, 0.9, 0.05, 0, 0.1, 1, 3, -2, 1};
const Numbers center = {10, 20, -5};
const Grid field_grid{
    .shape = {6, 5, 4},
    .world_from_voxel = {{0, 5, 0, -12}, {-4, 0, 0, 9}, {0, 0, 6, -8}, {0, 0, 0, 1}}};

double lps_shift(std::size_t voxel, std::size_t axis) {
  const auto [i, j, k] = field_grid.indices(voxel);
  const Point shift = {0.25 * static_cast<double>(i * j),
                       static_cast<double>(k) - 0.5 * static_cast<double>(i),
                       1 + 0.125 * static_cast<double>(j * k)};
  return shift[axis];
}

/// The points lie inside the field, in its outer half voxel, and outside it.
void expect_moves(const std::vector<fs::path>& files, const std::array<Point, 3>& expected) {
  const Transform transform = read_transform(files);
  const std::array<Point, 3> points = {{{-3, -2, 1}, {-13.5, 10, 11}, {60, 0, 0}}};
  for (std::size_t i = 0; i < points.size(); ++i) {
    EXPECT_THAT(transform(points[i]), testing::Pointwise(testing::DoubleNear(1e-9), expected[i]));
  }
}
constexpr std::array<Point, 3> by_affine = {
    {{-3.5, -3.5, 0.2}, {-13.85, 8.9, 9}, {66, -14.25, -1}}};
constexpr std::array<Point, 3> by_field = {{{-4.2375, -2.125, 2.3375}, {-13.5, 7, 12}, {60, 0, 0}}};
constexpr std::array<Point, 3> by_both = {
    {{-4.87375, -3.431875, 1.55}, {-14.15, 6.15, 10.3}, {66, -14.25, -1}}};

fs::path write_text_affine(test::ScratchFolder& folder) {
  return folder.write(
      "a.txt",
      "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\n"
      "Parameters: 1.1 0.1 0 -0.2 0.9 0.05 0 0.1 1 3 -2 1\nFixedParameters: 10 20 -5\n");
}

fs::path write_field(test::ScratchFolder& folder) {
  test::Bytes bytes{
      test::file_text(test::write_image(folder / "f.nii", field_grid, lps_shift, {.volumes = 3}))};
  bytes.put<std::int16_t>(40, 5)
      .put<std::int16_t>(48, 1)
      .put<std::int16_t>(50, 3)
      .put<std::int16_t>(68, 1007);
  return folder.write("field.nii", bytes.text);
}

void add_to_hdf5(hid_t file, int index, const char* type, const Numbers& parameters = {},
                 const Numbers& fixed = {}) {
  const hid_t links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(links, 1);
  const hid_t text = H5Tcopy(H5T_C_S1);
  H5Tset_size(text, H5T_VARIABLE);
  const auto add = [&](const char* name, hid_t kind, hsize_t count, const void* values) {
    if (count == 0) return;
    const std::string path = "TransformGroup/" + std::to_string(index) + "/Transform" + name;
    const hid_t space = H5Screate_simple(1, &count, nullptr);
    const hid_t data = H5Dcreate2(file, path.c_str(), kind, space, links, H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(data, kind, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(data);
    H5Sclose(space);
  };
  add("Type", text, 1, static_cast<const void*>(&type));
  add("Parameters", H5T_NATIVE_DOUBLE, parameters.size(), parameters.data());
  add("FixedParameters", H5T_NATIVE_DOUBLE, fixed.size(), fixed.data());
  H5Tclose(text);
  H5Pclose(links);
}

TEST(Transform, ReadsAffinesAsTextAndMat) {
  test::ScratchFolder folder;
  expect_moves({write_text_affine(folder)}, by_affine);
  for (const bool swapped : {false, true}) {
    const std::string bytes =
        test::mat4_variable("AffineTransform_double_3_3", arma::vec(affine_parameters), swapped) +
        test::mat4_variable("fixed", arma::vec(center), swapped);
    expect_moves({folder.write("a.mat", bytes)}, by_affine);
    EXPECT_REFUSED(read_transform({folder.write("a.mat", bytes.substr(0, 190))}), "no ITK affine");
  }
}

TEST(Transform, ReadsAFieldAndChainsFilesAsAntsDoes) {
  test::ScratchFolder folder;
  expect_moves({write_field(folder)}, by_field);
  expect_moves({write_field(folder), write_text_affine(folder)}, by_both);
}

TEST(Transform, ReadsAnHdf5Composite) {
  const test::ScratchFolder folder;
  Numbers shifts;
  for (std::size_t i = 0; i < 3 * field_grid.voxels(); ++i)
    shifts.push_back(lps_shift(i / 3, i % 3));
  const hid_t file = H5Fcreate((folder / "c.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  add_to_hdf5(file, 0, "CompositeTransform_double_3_3");
  add_to_hdf5(file, 1, "AffineTransform_double_3_3", affine_parameters, center);
  add_to_hdf5(file, 2, "DisplacementFieldTransform_double_3_3", shifts,
              {6, 5, 4, 12, -9, -8, 4, 5, 6, 0, -1, 0, 1, 0, 0, 0, 0, 1});
  H5Fclose(file);
  expect_moves({folder / "c.h5"}, by_both);
}

TEST(Transform, RefusesWhatItCannotApply) {
  test::ScratchFolder folder;
  EXPECT_REFUSED(read_transform({folder.write("flirt.mat", "1 0 0 0\n0 1 0 0\n")}), "FSL");
  EXPECT_REFUSED(
      read_transform({folder.write("b.txt", "Transform: BSplineTransform_double_3_3\n")}),
      "BSpline");
  EXPECT_REFUSED(read_transform({folder.write("c.h5", "text")}), "HDF5");
  EXPECT_REFUSED(
      read_transform({test::write_image(folder / "w.nii", field_grid, lps_shift, {.volumes = 3})}),
      "FSL's warps");
}

}  // namespace
}  // namespace numerus::imaging
