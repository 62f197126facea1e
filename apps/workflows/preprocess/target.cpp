#include "workflows/preprocess/target.hpp"

#include <algorithm>
#include <cctype>

#include "workflows/fmri/resources.hpp"

namespace numerus::app {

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
