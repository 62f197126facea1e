#include "workflows/stats/commands.hpp"

#include "commands.hpp"

namespace numerus::app {

void add_stats(Command& parent) {
  Command& stats = parent.subcommand("stats", "Describe and test the columns of a table");
  add_describe(stats);
  add_jarque_bera(stats);
  add_correlate(stats);
  add_steiger(stats);
  add_t_test(stats);
  add_chi_square(stats);
  add_regress(stats);
  add_anova(stats);
}

}  // namespace numerus::app
