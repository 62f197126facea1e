#include "workflows/fmri/preprocess/target.hpp"

#include <algorithm>
#include <cctype>

#include "workflows/fmri/resources.hpp"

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

Target::Target(const PreprocessOptions& options) : space(options.template_space) {
  if (!std::ranges::all_of(space, [](unsigned char letter) { return std::isalnum(letter) != 0; })) {
    throw UsageError("--template-space goes into file names, and takes only letters and digits.");
  }
  const bool is_default = options.template_image.empty();
  image_file = find_named(is_default ? "mni152" : options.template_image, "template");
  mask_file = find_named(is_default ? "mni152-mask" : options.template_mask, "mask");
  if (space.empty()) space = imaging::space_in_name(image_file);
  if (space.empty() && image_file.filename().string().starts_with("MNI152_T1_")) {
    space = imaging::fsl_mni152_space;
  }
  loaded = preprocess::load_template(image_file, mask_file);
}

}  // namespace numerus::app
