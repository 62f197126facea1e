// `numerus neuromarker`, which the front door hands over to.

#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace numerus::app;
  Command root("numerus neuromarker", "Run the number acuity study of Zhang et al. (2021)");
  add_neuromarker_commands(root);
  return run_program(root, argc, argv);
}
