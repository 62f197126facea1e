#include <fmt/format.h>

#include "commands.hpp"
#include "workflows/fmri/one_run.hpp"

namespace numerus::app {

void add_fmri_connectome(Command& root) {
  using imaging::MotionFormat;
  Command& command = root.subcommand("connectome", "Make the connectome of one preprocessed run");
  auto& options = command.make<OneRunOptions>();
  imaging::RunFiles& files = options.files;
  command.option("BOLD", files.scan, "The run: NIfTI, Analyze, or a CIFTI dtseries or ptseries")
      .required();

  command.heading("The run's files (those of fMRIPrep and HCP are found beside the scan)");
  command.option("--mask", files.mask, "The brain mask, or none").value_name("FILE");
  command.option("--confounds-file", files.confounds, "A table with a row for each volume, or none")
      .value_name("FILE");
  command
      .option("--motion-file", files.motion,
              "Motion parameters from FSL, SPM, AFNI, HCP or fMRIPrep")
      .value_name("FILE");
  command
      .choice("--motion-format", files.motion_format,
              {{"auto", MotionFormat::automatic},
               {"fsl", MotionFormat::fsl},
               {"spm", MotionFormat::spm},
               {"afni", MotionFormat::afni},
               {"hcp", MotionFormat::hcp},
               {"fmriprep", MotionFormat::fmriprep}},
              "Which program wrote it, if its name does not say")
      .needs("--motion-file");
  command.option("--wm-mask", files.white_matter.mask, "Take the white matter signal from here")
      .value_name("FILE");
  command.option("--csf-mask", files.csf.mask, "Take the CSF signal from here").value_name("FILE");
  command.option("--space", files.space, "The scan's template space, if its name does not say")
      .value_name("SPACE");

  add_fmri_options(command, options.fmri);
  add_out(command, options.out).required();
  add_json(command, options.json);
  add_threads(command, options.fmri.connectome.threads);

  command.example(
      "numerus fmri connectome bold.nii.gz --atlas atlas.nii.gz --band 0.01,0.08 --out plain");
  command.example(
      "numerus fmri connectome bold.nii.gz --atlas atlas.nii.gz --confounds-file confounds.tsv "
      "--strategy 24P --fd-threshold 0.5 --out denoised");
  command.on_run([&options](const Invocation& invocation) {
    fmt::print("{}", write_connectome(options, invocation));
  });
}

}  // namespace numerus::app
