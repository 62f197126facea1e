// The programs that lie beside this one.
#include <fmt/format.h>
#include <filesystem>
#include "cli/slurm.hpp"
#include "commands.hpp"
#include "numerus/core/error.hpp"

namespace numerus::app {

std::string part_program(const std::string& part) { return program_folder() / ("numerus-" + part); }

std::string build_advice(const std::string& build_group) {
  return fmt::format(
      "This part is built separately: run './run build {}' in the source folder, and install it "
      "beside numerus.",
      build_group);
}

std::string ask_for_atlas_nodes(const std::string& atlas) {
  if (Capture::current != nullptr) return Capture::current->atlas_nodes(atlas);
  const std::string program = part_program("fmri");
  if (!std::filesystem::exists(program))
    throw InputError({.cause = "[[atlas]] needs numerus fmri", .remedy = build_advice("fmri")});
  const auto [status, text] = output_of({program, "nodes", "--", atlas});
  if (status != 0) throw InputError({.file = atlas, .cause = "the atlas gave no node table"});
  return text;
}

}  // namespace numerus::app
