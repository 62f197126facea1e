// Makes the connectome of one simulated scan.
#include <cstdio>
#include <filesystem>

#include <armadillo>
#include <numerus/cohort/one_run.hpp>
#include <numerus/cohort/simulate.hpp>

int main() try {
  using namespace numerus;
  OutputFolder scans("example_scan", {.command = "example"});
  cohort::simulate_scans({.subjects = 1, .nodes = 20}, scans);
  scans.commit();

  cohort::OneRunOptions options;
  options.files.scan = scans.path() / "sub-01/func" /
                       "sub-01_task-rest_space-MNI152NLin6Asym_desc-preproc_bold.nii.gz";
  options.fmri.atlas = scans.path() / "atlas.nii.gz";
  options.fmri.connectome.strategy = "24P";
  const arma::mat z = cohort::make_connectome(options).run.connectome;
  std::printf("%d nodes, z(1, 2) = %.2f\n", static_cast<int>(z.n_rows), z(0, 1));
  std::filesystem::remove_all(scans.path());
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
