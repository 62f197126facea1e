// An ANOVA of a table, by formula.
#include <cstdio>
#include <filesystem>

#include <numerus/analysis/statistics.hpp>
#include <numerus/tables/files.hpp>

int main() try {
  using namespace numerus;
  tables::write_file("example_doses.csv",
                     "dose,recall\nlow,4\nlow,5\nlow,6\nhigh,7\nhigh,9\nhigh,8\n");
  const tables::Table table = tables::read_table("example_doses.csv");
  std::filesystem::remove("example_doses.csv");

  analysis::AnovaOptions options;
  options.formula = "recall ~ dose";
  const analysis::Anova found = analysis::anova(table, options);
  std::printf("F = %.1f\n%s", found.test.terms[0].f, found.sections[1].table().text().c_str());
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
