#pragma once

#include <string_view>

namespace numerus {

/// The release, such as "0.1.0".
[[nodiscard]] std::string_view version();

}  // namespace numerus
