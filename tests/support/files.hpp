#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace numerus::test {

std::filesystem::path source_folder();
std::filesystem::path build_folder();
/// The folder of real data, which a checkout may lack.
std::filesystem::path real_data();

std::string file_text(const std::filesystem::path& file);

/// A new folder that is removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Writes a file, with any folders on the way, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes);

 private:
  std::filesystem::path path_;
};

}  // namespace numerus::test

#define SKIP_WITHOUT_REAL_DATA()                                  \
  if (!std::filesystem::is_directory(numerus::test::real_data())) \
  GTEST_SKIP() << "Set NUMERUS_TEST_DATA to the folder of real data."
