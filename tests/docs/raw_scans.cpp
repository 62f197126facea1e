// Writes a raw run, an opposite pair, a T1 and a template of the formula head into the folder
// named, for the commands of the docs.

#include <cstdio>

#include "libimaging/preprocess/head.hpp"

int main(int argc, char** argv) try {
  using namespace numerus;
  using namespace numerus::test;
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const preprocess::Template target = head_template();
  saved(folder / "MNI152_T1_2mm.nii.gz", target.image);
  saved(folder / "MNI152_T1_2mm_brain_mask.nii.gz",
        preprocess::to_volume(template_grid, target.brain));
  saved(folder / "t1.nii.gz", t1_scan(undoing(pose({7, 0, -4}, {4, -3, 2}))));

  // The band and the regressors of --strategy neuromarker need about this many volumes.
  std::vector<arma::mat44> poses(110);
  RandomStream random(1, "head motion");
  const auto jitter = [&] {
    return Point{0.1 * random.uniform(), 0.1 * random.uniform(), 0.1 * random.uniform()};
  };
  for (arma::mat44& moved : poses) {
    const Point degrees = jitter();
    moved = pose(degrees, jitter());
  }
  const Grid grid = box_grid({46, 52, 34}, {4, 4, 4}, {0, -15, 12});
  write_distorted(folder / "AP.nii.gz", "j-", grid);
  write_distorted(folder / "PA.nii.gz", "j", grid);
  std::filesystem::copy_file(folder / "AP.json", folder / "raw.json",
                             std::filesystem::copy_options::overwrite_existing);
  write_epi_run(folder / "raw.nii.gz", poses, {}, grid);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
