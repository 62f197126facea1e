#include "workflows/fmri/cohort/raw_scans.hpp"

#include "numerus/core/error.hpp"

namespace numerus::app {

void add_preprocess_options(Command& command, PreprocessOptions& options) {
  command
      .option("--template", options.template_image, "The T1 template, whose grid the results get")
      .value_name("FILE")
      .default_text("mni152")
      .needs("--template-mask");
  command.option("--template-mask", options.template_mask, "Its brain mask")
      .value_name("FILE")
      .default_text("mni152-mask")
      .needs("--template");
  command.option("--template-space", options.template_space, "Its space, if its name does not say")
      .value_name("SPACE");
  command.flag("--no-slice-timing", options.no_slice_timing,
               "Leave the slices' times as they are, even if the sidecar gives them");
  command.flag("--save-bold", options.save_bold, "Also write each run in the template's space");
}

void refuse_without_preprocessing() {
  throw InputError({.cause = "raw scans need preprocessing, which this build of Numerus left out",
                    .remedy = "Build it with './run build', or with -DNUMERUS_PREPROCESS=ON."});
}

}  // namespace numerus::app
