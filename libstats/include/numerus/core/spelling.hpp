#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace numerus {

/// Text for users names an option by its key in double brackets, with or without a value:
/// "Pass [[tr SECONDS]], or add [[force_tr]]." A Spelling writes that as a front end's users type
/// it.
using Spelling = std::function<std::string(const std::string& key, const std::string& value)>;

/// For a front end to call as it starts. Until then, options read as `force_tr` and `tr = SECONDS`.
/// Returns the one that it replaces.
Spelling spell_options_with(Spelling spelling);

[[nodiscard]] std::string spelled(std::string_view text);
[[nodiscard]] std::string spelled(std::string_view text, const Spelling& spelling);

}  // namespace numerus
