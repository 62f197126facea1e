#include "numerus/core/version.hpp"

namespace numerus {

std::string_view version() { return NUMERUS_VERSION; }

}  // namespace numerus
