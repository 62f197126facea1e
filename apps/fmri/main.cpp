// `numerus fmri`, which the front door hands over to.

#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace numerus::app;
  Command root("numerus fmri", "Turn scans into connectomes");
  add_fmri_commands(root);
  return run_program(root, argc, argv);
}
