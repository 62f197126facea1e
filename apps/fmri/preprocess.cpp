// numerus fmri preprocess

#include <fmt/format.h>

#include "commands.hpp"
#include "workflows/fmri/preprocess/one_scan.hpp"

namespace numerus::app {

void add_fmri_preprocess(Command& root) {
  Command& command = root.subcommand("preprocess", "Bring one raw run into a template's space");
  auto& options = command.make<OneScanOptions>();
  command.option("BOLD", options.bold, "The raw BOLD run").required();
  command.option("--t1", options.t1, "The same person's T1-weighted scan")
      .value_name("FILE")
      .required();
  add_preprocess_options(command, options.preprocess);
  command.option("--drop-volumes", options.drop_volumes,
                 "First volumes to leave out of the results");
  command.option("--tr", options.tr_seconds, "The repetition time")
      .value_name("SECONDS")
      .above(0)
      .default_text("the sidecar's, or the header's");
  command.flag("--force-tr", options.force_tr, "Use --tr even if the sidecar or header disagrees")
      .needs("--tr");
  add_out(command, options.out).required();
  add_json(command, options.json);
  add_threads(command, options.threads);

  command.example("numerus fmri preprocess raw.nii.gz --t1 t1.nii.gz --save-bold --out run1");
  command.example(
      "numerus fmri preprocess raw.nii.gz --t1 t1.nii.gz --template MNI152_T1_2mm.nii.gz "
      "--template-mask MNI152_T1_2mm_brain_mask.nii.gz --out run2");
  command.on_run([&options](const Invocation& invocation) {
    fmt::print("{}", preprocess_scan(options, invocation));
  });
}

}  // namespace numerus::app
