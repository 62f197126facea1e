// Runs a simulated cohort, cancels it halfway, and resumes.
#include <cstdio>
#include <filesystem>

#include <numerus/cohort/run.hpp>
#include <numerus/cohort/simulate.hpp>

int main() try {
  using namespace numerus;
  OutputFolder scans("example_cohort", {.command = "example"});
  cohort::simulate_scans({.subjects = 4, .nodes = 20}, scans);
  scans.commit();

  cohort::CohortOptions options;
  options.bids_dir = scans.path();
  options.out_dir = scans.path() / "derivatives/numerus";
  options.fmri.atlas = scans.path() / "atlas.nii.gz";
  options.fmri.connectome.strategy = "24P";
  options.limits.threads = 1;
  try {
    (void)cohort::run_cohort(options, [](std::size_t done, std::size_t total) {
      std::printf("%zu of %zu\n", done, total);
      return done < 2;  // False cancels.
    });
  } catch (const Canceled&) {
    std::puts("canceled");
  }
  const cohort::CohortSummary summary = cohort::run_cohort(options);
  std::printf("%zu processed, %zu up to date\n%s", summary.processed, summary.up_to_date,
              summary.group->text().c_str());
  std::filesystem::remove_all(scans.path());
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
