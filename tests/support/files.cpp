#include "support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace numerus::test {

namespace fs = std::filesystem;

fs::path source_folder() { return NUMERUS_SOURCE_DIR; }

fs::path build_folder() { return NUMERUS_BUILD_DIR; }

fs::path real_data() {
  const char* folder = std::getenv("NUMERUS_TEST_DATA");
  return folder != nullptr ? folder : source_folder().parent_path() / "shared/data";
}

std::string file_text(const fs::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot open " + file.string());
  return (std::ostringstream() << stream.rdbuf()).str();
}

ScratchFolder::ScratchFolder() {
  std::string name = fs::temp_directory_path() / "numerus-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchFolder::write(const fs::path& name, std::string_view bytes) {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}  // namespace numerus::test
