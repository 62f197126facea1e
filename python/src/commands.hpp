// The commands that need no LibTorch, and their declarations as Python reads them.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "numerus/store/json.hpp"

namespace numerus::python {

/// Declares the command that `words` name, such as {"stats", "anova"}, under `root`.
[[nodiscard]] app::Command& find_command(app::Command& root, const std::vector<std::string>& words);

/// The tree of commands with their options, and those of the masker.
[[nodiscard]] Json declarations();

/// The Spelling of Python: force_tr, fisher="yes", tr=SECONDS.
[[nodiscard]] std::string as_keyword(const std::string& key, const std::string& value);

}  // namespace numerus::python
