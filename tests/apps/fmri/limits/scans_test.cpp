#include <nlohmann/json.hpp>

#include "apps/limits/capped.hpp"
#include "apps/limits/labels.hpp"
#include "libimaging/phantom.hpp"
#include "libimaging/raw_files.hpp"
#include "numerus/imaging/bids.hpp"
#include "numerus/tables/files.hpp"
#include "support/errors.hpp"

namespace numerus::test {
namespace {

struct ScanLimits : testing::Test {
  /// The header of a scan of bytes, with a TR of 2 s.
  std::string scan(const std::string& name, const std::array<std::int16_t, 4>& sizes,
                   float voxel_mm = 3) {
    Bytes bytes = nifti1_header(2).put(92, 2.0F).put<std::int16_t>(252, 1);
    for (std::size_t axis = 0; axis < 4; ++axis) bytes.put(42 + 2 * axis, sizes[axis]);
    for (std::size_t axis = 0; axis < 3; ++axis) bytes.put(80 + 4 * axis, voxel_mm);
    tables::write_file(phantom.folder / name, bytes.text);
    return phantom.folder / name;
  }

  [[nodiscard]] std::vector<std::string> connectome(const std::string& file) const {
    return {"fmri", "connectome", file, "--atlas", phantom.atlas_file, "--out", parent / "out"};
  }

  Phantom phantom;
  ScratchFolder parent;
};

TEST_F(ScanLimits, AHeaderThatClaimsMoreThanItsFileHoldsIsRefused) {
  for (const char* name : {"a.nii", "a.nii.gz"}) {
    expect_refused_quickly(connectome(scan(name, {500, 500, 500, 9000})), "truncated");
  }
  Bytes cifti{cifti_file(arma::mat(20, 2),
                         R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_SERIES" SeriesUnit="SECOND" )"
                         R"(SeriesStep="2">)",
                         R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_PARCELS"><Parcel Name="10"/>)"
                         R"(<Parcel Name="20"/>)")};
  cifti.put<std::int64_t>(56, 1LL << 34);
  expect_refused_quickly(connectome(phantom.folder.write("a.ptseries.nii", cifti.text)),
                         "truncated");
}

TEST_F(ScanLimits, AScanPastThemOrPastTheMemoryIsRefusedUnread) {
  expect_refused_quickly(connectome(padded(scan("a.nii", {9, 9, 9, 10001}), 8'000'000)),
                         "10001 volumes are past the limit of 10000");
  expect_refused_quickly(connectome(padded(scan("a.nii", {400, 400, 400, 20}), 1'280'000'000)),
                         "not enough memory for its connectome");
  expect_refused_quickly(connectome(padded(scan("a.nii", {9, 9, 9, 20}, 0.05F), 20'000)),
                         "in millimeters");
}

TEST_F(ScanLimits, ABlankVolumeIsNamedUnlessItIsLeftOut) {
  const auto blank_at = [&](std::size_t blank) {
    write_image(phantom.files.scan, Phantom::grid,
                [&](std::size_t voxel, std::size_t t) {
                  return t == blank ? 0 : Phantom::signal(voxel, t);
                },
                {.volumes = Phantom::volumes, .tr_seconds = 2});
  };
  blank_at(77);
  EXPECT_REFUSED(phantom.run({.drop_volumes = 3}), "volume 78 is blank");
  EXPECT_TRUE(phantom.run({.censor_above = imaging::MotionLimit{0.9}}).connectome.is_finite());
  blank_at(0);
  EXPECT_TRUE(phantom.run({.drop_volumes = 1}).connectome.is_finite());
}

TEST_F(ScanLimits, ValuesTooSmallToRescaleCauseNoInternalError) {
  write_image(phantom.files.scan, Phantom::grid, Phantom::signal,
              {.volumes = Phantom::volumes, .tr_seconds = 2});
  const std::string floats = tables::read_file(phantom.files.scan);
  Bytes doubles{floats.substr(0, 352)};
  doubles.put<std::int16_t>(70, 64).put<std::int16_t>(72, 64);
  for (std::size_t at = 352; at < floats.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &floats[at], sizeof value);
    doubles.append(value * 1e-312);
  }
  tables::write_file(phantom.files.scan, doubles.text);
  EXPECT_THAT([&] { (void)phantom.run({}); }, testing::Not(testing::Throws<std::logic_error>()));
}

TEST_F(ScanLimits, VolumeTimingGivesTheTrOnlyIfItIsEven) {
  phantom.folder.write("bold.json", R"({"VolumeTiming": [1, 3.5, 6, 8.5]})");
  EXPECT_EQ(imaging::Sidecar(phantom.files.scan).number("RepetitionTime"), 2.5);
  phantom.folder.write("bold.json", R"({"VolumeTiming": [0, 2, 10, 12]})");
  expect_refused_quickly(connectome(phantom.files.scan), "not evenly spaced");
}

TEST_F(ScanLimits, NamesJoinByLabelDespiteABackgroundRow) {
  phantom.folder.write("atlas.tsv",
                       "index\tname\n0\tbackground\n60\tf\n10\ta\n20\tb\n40\td\n30\tc\n50\te\n");
  std::string names;
  for (const imaging::Node& node : imaging::load_atlas(phantom.atlas_file).nodes)
    names += node.name;
  EXPECT_EQ(names, "abcdef");
}

TEST_F(ScanLimits, ASkewedSformIsTakenAsItIs) {
  Bytes bytes{file_text(padded(scan("a.nii", {2, 2, 2, 1}), 8))};
  bytes.put<std::int16_t>(254, 1).put(280, 2.0F).put(284, 0.125F).put(300, 2.0F).put(320, 2.0F);
  const imaging::Grid grid = imaging::read_header(phantom.folder.write("a.nii", bytes.text)).grid;
  EXPECT_THAT(grid.position(7), testing::ElementsAre(2.125, 2, 2));
}

TEST_F(ScanLimits, TheBandOnRecordIsTheOneThatWasUsed) {
  std::vector<std::string> arguments = connectome(phantom.files.scan);
  arguments.insert(arguments.end(), {"--strategy", "24P", "--confounds-file",
                                     phantom.files.confounds, "--band", "0.02,0.2", "--json"});
  EXPECT_EQ(nlohmann::json::parse(run_numerus(arguments).out)["band_hz"],
            nlohmann::json({0.02, 0.2}));
  EXPECT_THAT(file_text(parent / "out/report.html"), testing::HasSubstr("outside 0.02–0.2 Hz"));
}

TEST_F(ScanLimits, HostileNodeNamesStayText) {
  std::string names = "index\tname\n60\tplain\n";
  for (std::size_t k = 0; k < 5; ++k)
    names += std::to_string(10 * (k + 1)) + "\t" + hostile_labels[k] + "\n";
  phantom.folder.write("atlas.tsv", names);
  // The report names the nodes that the mask cuts into.
  std::vector<std::string> arguments = connectome(phantom.files.scan);
  arguments.insert(arguments.end(), {"--mask", phantom.files.mask, "--min-coverage", "0.9"});
  EXPECT_EQ(run_numerus(arguments).status, 0);
  expect_labels_stay_text(parent / "out");
}

}  // namespace
}  // namespace numerus::test
