#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/program.hpp"

namespace numerus::test {

/// Runs `numerus` with 700 MB of address space and 5 s of processor time.
inline Outcome run_capped(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"sh", "-c", R"(ulimit -v 716800; ulimit -t 5; OMP_NUM_THREADS=1 exec "$@")",
                    "sh", program_path()});
  arguments.insert(arguments.end(), {"--threads", "1"});
  return Process(arguments).wait();
}

inline void expect_refused_quickly(const std::vector<std::string>& arguments,
                                   const std::string& cause) {
  const Outcome outcome = run_capped(arguments);
  EXPECT_EQ(outcome.status, 1) << cause;
  EXPECT_THAT(outcome.err, testing::HasSubstr(cause));
}

/// Lengthens a file with zeros that take no room on the disk.
inline std::string padded(const std::filesystem::path& file, std::uintmax_t bytes) {
  std::filesystem::resize_file(file, std::filesystem::file_size(file) + bytes);
  return file;
}

}  // namespace numerus::test
