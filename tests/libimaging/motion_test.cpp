#include "numerus/imaging/motion.hpp"

#include <gmock/gmock.h>

#include "libimaging/phantom.hpp"
#include "numerus/tables/array.hpp"
#include "support/errors.hpp"

namespace numerus::imaging {
namespace {

using test::largest_difference;

arma::mat motion_in(const std::string& name, const std::string& text,
                    MotionFormat format = MotionFormat::automatic) {
  return read_motion(test::ScratchFolder().write(name, text), format);
}

std::filesystem::path real(const std::string& name) {
  return test::real_data() / "motion-and-confounds" / name;
}

TEST(Motion, EveryFormatGivesTheSameParameters) {
  constexpr double degree = 0.017453292519943295;
  const arma::mat expected = {{0, 0, 0, 0, 0, 0}, {1, 2, 3, degree, 2 * degree, 3 * degree}};
  const std::string zeros = "0 0 0 0 0 0\n";
  const std::string radians = "0.0174532925 0.034906585 0.0523598776";
  const std::vector<std::pair<std::string, std::string>> files = {
      {"mc.par", zeros + radians + " 1 2 3\n"},
      {"rp_bold.txt", zeros + "1 2 3 " + radians},
      {"dfile.1D", "# comment\n" + zeros + "3 -1 -2 3 -1 -2\n"},
      {"long.1D", "0 0 0 0 0 0 0 9 9\n1 3 -1 -2 3 -1 -2 9 9\n"},
      {"Movement_Regressors.txt", "0 0 0 0 0 0 " + zeros + "1 2 3 1 2 3 1 2 3 1 2 3\n"},
      {"a.tsv", "trans_x trans_y trans_z rot_x rot_y rot_z\n" + zeros + "1 2 3 " + radians}};
  for (const auto& [name, text] : files) {
    EXPECT_LT(largest_difference(motion_in(name, text).head_cols(6), expected), 1e-9) << name;
  }
}

TEST(Motion, NeverGuessesAFormatFromTheNumbers) {
  const std::string fsl = "0 0 0 0 0 0\n0.01 0 0 0 0 0.9\n";
  EXPECT_REFUSED(motion_in("motion.txt", fsl), "`motion_format");
  EXPECT_EQ(motion_in("motion.txt", fsl, MotionFormat::fsl)(1, 2), 0.9);
  EXPECT_REFUSED(motion_in("motion.txt", fsl, MotionFormat::spm), "52 degrees");
  EXPECT_REFUSED(motion_in("a.par", "0 0 0 0 0 0\n0 0 0 NaN 0 0\n"), "volume 2 is missing");
}

TEST(Motion, MeasuresAShiftAndATurn) {
  const arma::mat motion = {
      {0, 0, 0, 0, 0, 0}, {0.3, -0.4, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 0.01, 0}};
  const double nan = arma::datum::nan;
  EXPECT_LT(largest_difference(power_fd(motion), arma::vec{nan, 0.7, 0.7, 0.5}), 1e-12);
  // A turn moves a point by a chord, and the mean squared distance from an axis is 2 R^2 / 5.
  const double turned = 2 * std::sin(0.005) * 80 * std::sqrt(0.4);
  EXPECT_LT(largest_difference(relative_rms(motion), arma::vec{nan, 0.5, 0.5, turned}), 1e-12);
}

TEST(Motion, PowerFdMatchesFsl) {
  SKIP_WITHOUT_REAL_DATA();
  const arma::mat expected =
      tables::read_array(real("fsl/fsl_motion_outliers_fd.txt").string()).values;
  const arma::vec fd = power_fd(read_motion(real("fsl/fsl_mcflirt_movpar.txt")));
  EXPECT_LT(largest_difference(fd.tail(364), expected), 1e-6);
}

TEST(Motion, ReadsOrRefusesEveryRealFile) {
  SKIP_WITHOUT_REAL_DATA();
  // The mean Power FD, from NumPy.
  for (const auto& [name, mean] : std::vector<std::pair<std::string, double>>{
           {"fsl/mc_fsl.txt", 0.1599890496},
           {"spm/rp_sub-sid001567_task-pinel_acq-s1p2_run-03_bold.txt", 0.1279791370},
           {"fmriprep/sub-01_task-mixedgamblestask_run-01_desc-motion_timeseries.tsv",
            0.0720746976},
           {"afni/dfile.r01.1D", 0.1135757609},
           {"afni/dfile_rall.1D", 0.1140945051},
           {"afni/motion_demean.1D", 0.1141509365},
           {"hcp_format/dummy_ix_10_Movement_Regressors.txt", 0.1515988194},
           {"hcp_format/dummy_ix_11_Movement_Regressors.txt", 0.1621390879},
           {"hcp_format/dummy_ix_12_Movement_Regressors.txt", 0.1400914068},
           {"hcp_format/dummy_ix_13_Movement_Regressors.txt", 0.1380041394},
           {"hcp_format/dummy_ix_14_Movement_Regressors.txt", 0.1333308899},
       }) {
    const arma::vec fd = power_fd(read_motion(real(name)));
    EXPECT_NEAR(arma::mean(fd.tail(fd.n_elem - 1)), mean, 1e-9) << name;
  }
  EXPECT_REFUSED(read_motion(real("afni/mat.r01.vr.aff12.1D")), "affine matrices");
  EXPECT_REFUSED(read_motion(real("afni/motion_deriv.1D")), "differences");
  for (const char* name :
       {"afni/motion_sub-002_enorm.1D", "afni/motion_sub-002_censor.1D",
        "hcp_format/Movement_RelativeRMS.txt", "fsl/fsl_motion_outliers_fd.txt"}) {
    EXPECT_REFUSED(read_motion(real(name)), "has 1 column");
  }
}

}  // namespace
}  // namespace numerus::imaging
