// The programs that lie beside this one.
#include <fmt/format.h>
#include <filesystem>
#include "cli/slurm.hpp"
#include "commands.hpp"
#include "numerus/core/error.hpp"

namespace numerus::app {

std::string part_program(const std::string& part) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored)
      .replace_filename("numerus-" + part);
}

std::string build_advice(const std::string& build_group) {
  return fmt::format(
      "This part is built separately: run './run build {}' in the source folder, and install it "
      "beside numerus.",
      build_group);
}

std::string ask_for_atlas_nodes(const std::string& atlas) {
  const std::string program = part_program("fmri");
  if (!std::filesystem::exists(program))
    throw InputError({.cause = "[[atlas]] needs numerus fmri", .remedy = build_advice("fmri")});
  const auto [status, text] = output_of({program, "nodes", "--", atlas});
  if (status != 0) throw InputError({.file = atlas, .cause = "the atlas gave no node table"});
  return text;
}

}  // namespace numerus::app
