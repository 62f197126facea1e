// The front door. Parts with heavy libraries are programs of their own, so this one starts fast.

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include <string_view>

#include <fmt/format.h>

#include "commands.hpp"

namespace {

using numerus::app::Part;

/// Becomes the program numerus-<part> that lies beside this one. Returns only if that fails.
int hand_over(const Part& part, char** arguments) {
  std::string program = numerus::app::part_program(part.name);
  arguments[0] = program.data();
  execvp(program.c_str(), arguments);
  const char* reason = std::strerror(errno);
  fmt::print(stderr, "numerus {}: cannot start {}: {}.\n{}\n", part.name, program, reason,
             numerus::app::build_advice(part.build_group));
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace numerus::app;
  for (const Part& part : parts) {
    if (argc > 1 && std::string_view(argv[1]) == part.name) return hand_over(part, argv + 1);
  }
  Command root("numerus", "Numerus: from trials and scans to a tested prediction");
  // The commands, in the order of the help.
  add_cpm(root);
  add_edges(root);
  add_simulate(root);
  add_quest(root);
  add_weber(root);
  add_psychometric(root);
  add_stats(root);
  for (const Part& part : parts) root.subcommand(part.name, part.summary);
  root.example("numerus simulate cohort --effect 0.4 --out simulated");
  root.example(
      "numerus cpm --connectomes simulated/connectomes --behavior simulated/scores.tsv --target "
      "score --out results");
  return run_program(root, argc, argv);
}
