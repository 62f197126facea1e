#pragma once

#include <optional>
#include <string>

#include "numerus/imaging/atlas.hpp"
#include "workflows/fmri/options.hpp"
#include "workflows/fmri/resources.hpp"

namespace numerus::app {

/// The atlas of the options, for scans in `space`, which may be unknown. A known atlas comes as
/// TemplateFlow's copy in that space. Any other in another standard space is carried over by a
/// registration of the two templates, which is kept in the cache.
///
/// `own_template` stands for that of `space`. Throws InputError if a template is not here.
[[nodiscard]] imaging::Atlas atlas_in_space(const FmriOptions& options, const std::string& space,
                                            unsigned threads,
                                            std::optional<TemplateFiles> own_template = {});

}  // namespace numerus::app
