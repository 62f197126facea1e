#pragma once

#include <filesystem>
#include <string>

#include "workflows/fmri/resources.hpp"

namespace numerus::app {

/// Makes sure that `cache` has the resource with the right checksum, and returns whether that took
/// a download. `mirror`, if not empty, is the address of a folder with the makers' files.
///
/// Throws InputError, and leaves the cache as it was, if the download fails or is not the file.
bool fetch(const Resource& resource, const std::filesystem::path& cache,
           const std::string& mirror = "");

}  // namespace numerus::app
