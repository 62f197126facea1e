// `numerus fmri`, which the front door hands over to.

#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace numerus::app;
  Command root("numerus fmri", "Turn scans into connectomes");
  add_fmri_connectome(root);
  add_fmri_preprocess(root);
  add_fmri_unwarp(root);
  add_fmri_run(root);
  add_fmri_fetch(root);
  add_fmri_nodes(root);
  add_fmri_simulate(root);
  return run_program(root, argc, argv);
}
