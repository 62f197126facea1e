#pragma once

#include <fmt/format.h>

#include "apps/numerus/cpm_support.hpp"
#include "numerus/stats/cpm.hpp"
#include "numerus/stats/simulate.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::test {

/// A simulated cohort of 48 with 14 nodes, and a table of all that a lab would know of them.
struct CpmLab : testing::Test {
  static constexpr arma::uword size = 48;
  static constexpr arma::uword nodes = 14;

  void SetUp() override {
    RandomStream random(1, "lab");
    std::string text = "participant_id,score,other,motion,sex,site,family,diagnosis\n";
    for (arma::uword k = 0; k < size; ++k) {
      const double score = cohort.scores()[k];
      motion[k] = std::exp(0.02 * (score - 100) + 0.3 * random.normal());
      text += fmt::format("sub-{:02},{},{},{},{},site{},f{},{}\n", k + 1, score, random.normal(),
                          motion[k], k % 2 == 0 ? "F" : "M", k % 3, k / 2,
                          score > 103 ? "patient" : "control");
      write_connectome(fmt::format("scans/sub-{:02}.tsv", k + 1), cohort.connectome(k), labels());
    }
    table = scratch.write("people.csv", text);
  }

  static std::vector<std::string> labels() {
    std::vector<std::string> names;
    for (arma::uword node = 1; node <= nodes; ++node) names.push_back(fmt::format("n{}", node));
    return names;
  }

  void write_connectome(const std::string& name, const arma::mat& z,
                        const std::vector<std::string>& header) {
    scratch.write(name, tables::tsv_text(header, z));
  }

  [[nodiscard]] Arguments cpm(const std::string& target, const Arguments& more = {}) const {
    return Arguments{"cpm",      "--connectomes", scratch / "scans", "--behavior", table,
                     "--target", target,          "--out",           out} +
           more;
  }

  [[nodiscard]] arma::vec numbers(const std::string& file, const std::string& column) const {
    const tables::Table results = tables::read_table(out / file);
    return results.numbers(results.column(column));
  }

  static void expect_failure(const Arguments& arguments, const std::string& message,
                             int status = 1) {
    const Outcome outcome = run_numerus(arguments);
    EXPECT_EQ(outcome.status, status) << message;
    EXPECT_THAT(outcome.err, testing::HasSubstr(message));
  }

  stats::SimulatedCohort cohort{{.subjects = size, .nodes = nodes, .effect = 0.7}};
  arma::vec motion = arma::vec(size);
  ScratchFolder scratch;
  std::filesystem::path table;
  std::filesystem::path out = scratch / "out";
  Arguments quick = {"--permutations", "49"};
};

}  // namespace numerus::test
