#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "numerus/core/error.hpp"

namespace numerus::imaging {

[[noreturn]] inline void refuse(const std::filesystem::path& file, std::string cause,
                                std::string remedy = {}) {
  throw InputError({.file = file.string(), .cause = std::move(cause), .remedy = std::move(remedy)});
}

}  // namespace numerus::imaging
