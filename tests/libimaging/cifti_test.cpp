#include <gmock/gmock.h>

#include "libimaging/phantom.hpp"
#include "libimaging/raw_files.hpp"
#include "numerus/imaging/transform.hpp"
#include "numerus/tables/array.hpp"
#include "support/errors.hpp"

namespace numerus::imaging {
namespace {

using test::cifti_file;
using test::largest_difference;
using testing::ElementsAre;

const std::string series_map =
    R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_SERIES" SeriesExponent="-3" SeriesStep="720" SeriesUnit="SECOND">)";
const std::string label_map =
    R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_LABELS"><NamedMap><LabelTable>
    <Label Key="1">left</Label><Label Key="2">right</Label><Label Key="5">deep</Label>
    <Label Key="9">unused</Label></LabelTable></NamedMap>)";

std::string surface(const std::string& side, int offset, const std::string& vertices,
                    int mesh = 4) {
  return R"(<BrainModel ModelType="CIFTI_MODEL_TYPE_SURFACE" BrainStructure="CIFTI_STRUCTURE_CORTEX_)" +
         side + "\" IndexOffset=\"" + std::to_string(offset) + "\" IndexCount=\"" +
         std::to_string(vertices.size() / 2 + 1) + "\" SurfaceNumberOfVertices=\"" +
         std::to_string(mesh) + "\"><VertexIndices>" + vertices + "</VertexIndices></BrainModel>";
}

/// Two voxels of the thalamus, on a grid whose first row of the affine is `x_row`.
std::string models(const std::string& surfaces, int offset, const std::string& x_row) {
  return R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_BRAIN_MODELS"><Volume>
      <TransformationMatrixVoxelIndicesIJKtoXYZ MeterExponent="-3">)" +
         x_row + " 0 2 0 0 0 0 2 0 0 0 0 1</TransformationMatrixVoxelIndicesIJKtoXYZ></Volume>" +
         surfaces +
         R"(<BrainModel ModelType="CIFTI_MODEL_TYPE_VOXELS" BrainStructure="CIFTI_STRUCTURE_THALAMUS_LEFT"
      IndexCount="2" IndexOffset=")" +
         std::to_string(offset) +
         R"("><VoxelIndicesIJK>0 1 1 1 1 1</VoxelIndicesIJK></BrainModel>)";
}

class CiftiRun : public testing::Test {
 protected:
  CiftiRun() {
    arma::arma_rng::set_seed(1);
    values = 100 + arma::randn(30, 8);
    values.col(3).fill(100);
  }

  /// The scan has its hemispheres in the other order, lacks two vertices, and mirrors the voxels.
  RunResult run(const ConnectomeOptions& options = {}, int mesh = 4) {
    const std::string rows =
        models(surface("RIGHT", 0, "3 0") + surface("LEFT", 2, "0 1 2 3", mesh), 6, "-2 0 0 2");
    return run_connectome(
        {.scan = folder.write("a.dtseries.nii", cifti_file(values, series_map, rows))},
        load_atlas(dlabel), options);
  }

  test::ScratchFolder folder;
  std::filesystem::path dlabel = folder.write(
      "a.dlabel.nii",
      cifti_file(
          {1, 1, 1, 0, 2, 2, 0, 2, 5, 0}, label_map,
          models(surface("LEFT", 0, "0 1 2 3") + surface("RIGHT", 4, "0 1 2 3"), 8, "2 0 0 0")));
  arma::mat values;
};

TEST_F(CiftiRun, MatchesGrayordinatesByStructureVertexAndPlace) {
  const RunResult result = run({.drop_volumes = 2});
  const arma::mat kept = values.tail_rows(28);
  const arma::mat means = arma::join_rows((kept.col(2) + kept.col(4)) / 2,
                                          (kept.col(0) + kept.col(1)) / 2, kept.col(7));
  const double grand_mean = (arma::accu(kept) - arma::accu(kept.col(3))) / (28 * 7);
  EXPECT_LT(largest_difference(result.raw_series, means * 10000 / grand_mean), 1e-9);
  EXPECT_THAT(result.quality.coverage, ElementsAre(2.0 / 3, 2.0 / 3, 1));
  EXPECT_EQ(result.settings.tr_seconds, 0.72);
  EXPECT_THAT(load_atlas(dlabel).nodes[2].centroid, ElementsAre(0, 2, 2));
}

TEST_F(CiftiRun, RefusesAnotherMeshSmoothingAndAVolume) {
  EXPECT_REFUSED(run({}, 5), "has 5 vertices");
  EXPECT_REFUSED(run({.fwhm_mm = 6}), "`smooth = 0");
  const test::Phantom phantom;
  EXPECT_REFUSED(run_connectome(phantom.files, load_atlas(dlabel)), "the atlas is a CIFTI file");
}

TEST_F(CiftiRun, APtseriesIsItsOwnAtlasOrMatchesOneByName) {
  const RunFiles files{
      .scan = folder.write(
          "a.ptseries.nii",
          cifti_file(
              values.head_cols(3), series_map,
              R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_PARCELS"><Parcel Name="right"/><Parcel Name="other"/><Parcel Name="left"/>)"))};
  const arma::mat own = run_connectome(files, load_atlas(files.scan)).raw_series;
  EXPECT_LT(largest_difference(
                own, values.head_cols(3) * 10000 / arma::mean(values.head_cols(3).as_col())),
            1e-9);
  const arma::mat named = run_connectome(files, load_atlas(dlabel)).raw_series;
  EXPECT_EQ(largest_difference(named.head_cols(2), own.cols(arma::uvec{2, 0})), 0);
  EXPECT_TRUE(named.col(2).has_nan());
}

TEST_F(CiftiRun, RefusesADescriptionThatDoesNotFitItsRows) {
  const auto run_with = [&](const std::string& columns, const std::string& surfaces) {
    const std::string file = cifti_file(values, columns, models(surfaces, 6, "2 0 0 0"));
    return run_connectome({.scan = folder.write("b.dtseries.nii", file)}, load_atlas(dlabel));
  };
  const std::string left = surface("LEFT", 2, "0 1 2 3");
  EXPECT_EQ(largest_difference(run_with(series_map, left + surface("RIGHT", 0, "3 0")).raw_series,
                               run_with(series_map, surface("RIGHT", 0, "3 0") + left).raw_series),
            0);
  EXPECT_REFUSED(run_with(series_map, left + surface("RIGHT", 1, "3 0")), "overlap");
  EXPECT_REFUSED(run_with(series_map, left + surface("RIGHT", 0, "4 1")), "past its mesh");
  EXPECT_REFUSED(run_with(series_map, left + surface("RIGHT", 0, "1 1")), "a vertex twice");
  EXPECT_REFUSED(
      run_with(R"(NumberOfSeriesPoints="8" )" + series_map, left + surface("RIGHT", 0, "3 0")),
      "numbers of frames");
}

TEST_F(CiftiRun, VoxelsOnAnotherGridServeOnlyAnAtlasOfSurfaces) {
  for (const char* x_row : {"2 0 0 1", "4 0 0 0"}) {
    const std::string rows =
        models(surface("RIGHT", 0, "3 0") + surface("LEFT", 2, "0 1 2 3"), 6, x_row);
    const RunFiles files{.scan = folder.write("b.nii", cifti_file(values, series_map, rows))};
    EXPECT_REFUSED(run_connectome(files, load_atlas(dlabel)), "another grid");
    EXPECT_TRUE(run_connectome(files, load_atlas(dlabel, {.nodes = "1,2"})).series.is_finite());
  }
}

TEST_F(CiftiRun, TheBackgroundIsTheLabelWithNoName) {
  const auto load = [&](int unlabeled, double first, double last) {
    std::string labels = label_map;
    labels.insert(labels.find("<Label K"), R"(<Label Key="0">first</Label><Label Key=")" +
                                               std::to_string(unlabeled) + R"(">???</Label>)");
    const std::string rows = models(surface("LEFT", 0, "0 1"), 2, "2 0 0 0");
    return load_atlas(folder.write("b.nii", cifti_file({first, 1, 2, last}, labels, rows)));
  };
  EXPECT_REFUSED(load(7, 0, 7), "'first' has the key 0");
  EXPECT_REFUSED(load(-1, 0, 2), "'first' has the key 0");
  EXPECT_EQ(load(7, 0, 2).nodes.size(), 2);
  EXPECT_THAT(load(7, 1, 7).node_at, ElementsAre(0, 0, 1, no_node));
}

/// A file that fixtures/make_fixtures.py wrote.
std::filesystem::path cifti_fixture(const char* name) {
  return test::source_folder() / "tests/libimaging/fixtures" / name;
}

TEST(Cifti, GivesTheParcelMeansOfWorkbench) {
  // Its background was moved to the key 99, which Workbench then dropped from the table.
  EXPECT_REFUSED(load_atlas(cifti_fixture("parcels.dlabel.nii")), "the key 99");
  const Atlas atlas = load_atlas(cifti_fixture("parcels.dlabel.nii"), {.nodes = "3,7,200"});
  EXPECT_EQ(atlas.nodes[0].name, "V1 <left> & é");
  EXPECT_THAT(atlas.nodes[2].centroid,
              testing::Pointwise(testing::DoubleNear(1e-12),
                                 Point{90 - 4.0 / 3, -126 + 2.0 / 3, -72 + 2.0 / 3}));
  const arma::mat means = tables::read_array(cifti_fixture("means.txt")).values.t();
  for (const char* name : {"scaled.dtseries.nii", "swapped.dtseries.nii", "means.ptseries.nii"}) {
    const RunResult result = run_connectome({.scan = cifti_fixture(name)}, atlas);
    EXPECT_EQ(result.settings.tr_seconds, 0.72) << name;
    // Workbench prints six digits, and does not scale to a grand mean.
    const double scale = arma::accu(means) / arma::accu(result.raw_series);
    EXPECT_LT(largest_difference(result.raw_series * scale, means), 1e-3) << name;
  }
  EXPECT_REFUSED(
      run_connectome({.scan = cifti_fixture("hertz.dtseries.nii")}, atlas, {.tr_seconds = 2}),
      "'HERTZ'");
  EXPECT_REFUSED(run_connectome({.scan = cifti_fixture("transposed.tdense.nii")}, atlas),
                 "-cifti-transpose");
}

TEST(Cifti, ThreeFramesAreNoDisplacementField) {
  test::ScratchFolder folder;
  std::string bytes = test::file_text(cifti_fixture("means.ptseries.nii"));
  bytes[56] = 3;  // dim[5], which in a field counts the components.
  EXPECT_REFUSED(read_transform({folder.write("field.nii", bytes)}),
                 "not an ITK displacement field");
}

TEST(Cifti, ReadsOrRefusesEveryRealFile) {
  SKIP_WITHOUT_REAL_DATA();
  const std::filesystem::path folder = test::real_data() / "formats/cifti";
  const auto myelin = [&](const char* kind) {
    return folder / "Conte69.MyelinAndCorrThickness.32k_fs_LR." += kind;
  };
  const auto dlabel = folder / "Conte69.parcellations_VGD11b.32k_fs_LR.dlabel.nii";
  EXPECT_REFUSED(load_atlas(dlabel), "3 maps");
  // The counts and names are nibabel's.
  EXPECT_EQ(load_atlas(dlabel, {.map = "2"}).nodes.size(), 42);
  const Atlas atlas = load_atlas(dlabel, {.map = "1"});
  EXPECT_EQ(atlas.nodes.size(), 54);
  EXPECT_EQ(atlas.nodes[0].name, "MEDIAL.WALL");
  EXPECT_EQ(load_atlas(myelin("ptseries.nii")).nodes.at(1).name, "BA2_FRB08");
  EXPECT_REFUSED(run_connectome({.scan = myelin("dtseries.nii")}, atlas), "its 2 volumes");
  EXPECT_REFUSED(run_connectome({.scan = myelin("dscalar.nii")}, atlas), "scalars by brain_models");
  EXPECT_REFUSED(load_atlas(folder / "ones.dscalar.nii"), "scalars by brain_models");
  EXPECT_REFUSED(load_atlas(folder / "row_major.dconn.nii"), "brain_models by brain_models");
}

}  // namespace
}  // namespace numerus::imaging
