// `numerus neuromarker`, which the front door hands over to.

#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace numerus::app;
  Command root("numerus neuromarker", "Run the number acuity study of Zhang et al. (2021)");
  // The commands, in the order of the help.
  add_neuromarker_task(root);
  add_neuromarker_init(root);
  add_neuromarker_run(root);
  add_neuromarker_simulate(root);
  add_neuromarker_reproduce(root);
  return run_program(root, argc, argv);
}
