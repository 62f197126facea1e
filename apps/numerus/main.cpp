// The front door. Parts with heavy libraries are programs of their own, so this one starts fast.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include <string_view>

#include <fmt/format.h>

#include "commands.hpp"

namespace {

struct Part {
  const char* name;
  const char* summary;
  const char* build_group;
};

constexpr std::array parts = {
    Part{"fmri", "Turn scans into connectomes", "fmri"},
    Part{"neuromarker", "Run the number acuity study of Zhang et al. (2021)", "fmri"},
    Part{"enumeration", "Train and probe the counting networks of Creatore et al. (2021)", "nets"},
    Part{"number-line", "Learn a number line from actions, after Rabiichuk (2022)", "nets"},
    Part{"number-units", "Test a network's units for tuning to number", "nets"},
};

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
  add_stats(root);
  for (const Part& part : parts) root.subcommand(part.name, part.summary);
  root.example("numerus simulate cohort --effect 0.4 --out simulated");
  root.example(
      "numerus cpm --connectomes simulated/connectomes --behavior simulated/scores.tsv --target "
      "score --out results");
  return run_program(root, argc, argv);
}
