#include "apps/limits/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerus/core/random.hpp"
#include "numerus/tables/array.hpp"
#include "support/program.hpp"

namespace numerus::test {
namespace {

/// Thirty people and ten nodes, with such a label wherever one can stand.
struct HostileLabels : testing::Test {
  static constexpr std::size_t people = 30;
  static const std::string& label(std::size_t k) { return hostile_labels[k % 5]; }

  void SetUp() override {
    RandomStream random(1, "labels");
    std::string scores = fmt::format("participant_id\t{}\n", fmt::join(hostile_labels, "\t"));
    std::string trials = "participant_id\tcondition\ta\tb\thit\n";
    arma::mat edges(people, 45);
    for (std::size_t k = 0; k < people; ++k) {
      const double score = random.normal();
      scores += fmt::format("{}{}\t{}\t{}\t{}\t{}\t{}\n", label(k), k, score, label(k % 2),
                            random.normal(), score + random.normal(), label(k % 3));
      for (std::size_t edge = 0; edge < edges.n_cols; ++edge)
        edges(k, edge) = (edge % 3 - 1.0) * score + random.normal();
      for (std::size_t trial = 0; trial < 20; ++trial) {
        trials += fmt::format("{}\t{}\t10\t{}\t{:d}\n", label(k), label(k / 15), 11 + trial,
                              trial > 4 || trial % 2 == 0);
      }
    }
    std::string nodes = "node\tname\tx\ty\tz\tlobe\tnetwork\n";
    for (int node = 1; node <= 10; ++node) {
      nodes +=
          fmt::format("{0}\t{1}{0}\t{2}\t{0}\t{0}\t{1}\t{1}\n", node, label(node), 9 * node - 50);
    }
    table = inputs.write("scores.tsv", scores);
    trial_table = inputs.write("trials.tsv", trials);
    node_table = inputs.write("nodes.tsv", nodes);
    stack = inputs.write("<script>x'; y.npy", tables::npy_bytes(edges));
  }

  void run(std::vector<std::string> arguments, const std::string& folder) const {
    arguments.insert(arguments.end(), {"--out", out / folder});
    const Outcome outcome = run_numerus(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }

  ScratchFolder inputs;
  ScratchFolder parent;
  std::filesystem::path out = parent / "out";
  std::string table;
  std::string trial_table;
  std::string node_table;
  std::string stack;
};

TEST_F(HostileLabels, StayTextInCpm) {
  run({"cpm", "--connectomes", stack, "--behavior", table, "--target",
       label(0) + "," + label(1) + "," + label(3), "--confounds", label(2), "--site", label(4),
       "--node-table", node_table, "--folds", "3", "--threshold", "0.05", "--permutations", "19"},
      "several");
  run({"cpm", "--connectomes", stack, "--behavior", table, "--target", label(0), "--permutations",
       "19"},
      "one");
  run({"cpm", "apply", "--model", out / "one/model.json", "--connectomes", stack, "--behavior",
       table},
      "applied");
  expect_labels_stay_text(out);
}

TEST_F(HostileLabels, StayTextInPsychophysicsAndStatistics) {
  run({"weber", "fit", trial_table, "--n1", "a", "--n2", "b", "--correct", "hit", "--by",
       "condition"},
      "weber");
  run({"quest", "fit", trial_table, "--intensity", "b", "--scale", "linear", "--guess", "1",
       "--correct", "hit"},
      "quest");
  EXPECT_EQ(run_numerus({"stats", "describe", table, "--by", label(4), "--save", out / "kept.tsv",
                         "--plot", out / "boxes.svg"})
                .status,
            0);
  expect_labels_stay_text(out);
}

}  // namespace
}  // namespace numerus::test
