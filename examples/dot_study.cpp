// Writes a simulated study to the folder named (default: study). It has a PsychoPy-style CSV and a
// connectome for each of 40 people, and a table of participants.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <numerus/stats/weber.hpp>

namespace {

using numerus::RandomStream;
using Row = std::map<std::string, std::string>;

Row trial(const std::string& condition, double w, RandomStream& random) {
  const auto& ratios = numerus::stats::neuromarker_ratios;
  auto dots = ratios[random.below(ratios.size())];
  random.shuffle(dots);
  const bool correct = random.uniform() < numerus::stats::weber_p_correct(dots[0], dots[1], w);
  return {{"block", condition.empty() ? "practice" : "test"},
          {"condition", condition.empty() ? "congruent" : condition},
          {"n_blue", std::to_string(dots[0])},
          {"n_yellow", std::to_string(dots[1])},
          {"key_resp.corr", correct ? "1" : "0"},
          {"key_resp.rt", std::to_string(0.4 + random.uniform())}};
}

// Like PsychoPy's files, this has a byte-order mark, a comma after the last column, and a row for
// the instructions. Each file has its own order of columns.
void write_trials(std::ofstream file, const std::string& id, double w, RandomStream& random) {
  std::vector<Row> rows(1);
  rows.reserve(421);
  for (int i = 0; i < 20; ++i) rows.push_back(trial("", /*w=*/5, random));
  for (int i = 0; i < 200; ++i) {
    rows.push_back(trial("congruent", w, random));
    rows.push_back(trial("incongruent", 1.3 * w, random));
  }
  std::vector<std::string> columns = {"participant", "block",         "condition",  "n_blue",
                                      "n_yellow",    "key_resp.corr", "key_resp.rt"};
  random.shuffle(columns);
  file << "\xEF\xBB\xBF";
  for (const std::string& column : columns) file << column << ',';
  for (Row& row : rows) {
    row["participant"] = id;
    file << '\n';
    for (const std::string& column : columns) file << row[column] << ',';
  }
  file << '\n';
}

// The edges among the first 6 of 20 nodes rise with w.
void write_connectome(std::ofstream file, double w, RandomStream& random) {
  arma::mat z(20, 20);
  z.imbue([&] { return 0.1 * random.normal(); });
  z.submat(0, 0, 5, 5) += 2 * w;
  z = arma::symmatu(z);
  z.diag().zeros();
  z.save(file, arma::csv_ascii);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::filesystem::path folder = argc > 1 ? argv[1] : "study";
  std::filesystem::create_directories(folder / "trials");
  std::filesystem::create_directories(folder / "connectomes");
  std::ofstream participants(folder / "participants.tsv");
  participants << "participant_id\tgroup\ttrue_w\n";
  for (int person = 1; person <= 40; ++person) {
    RandomStream random(numerus::default_seed, "dot study", person);
    const std::string id = (person < 10 ? "sub-0" : "sub-") + std::to_string(person);
    const bool is_child = person % 2 == 0;
    const double w = (is_child ? 0.22 : 0.15) * std::exp(0.2 * random.normal());
    participants << id << '\t' << (is_child ? "child" : "adult") << '\t' << w << '\n';
    write_trials(std::ofstream(folder / "trials" / (id + "_dots.csv")), id, w, random);
    write_connectome(std::ofstream(folder / "connectomes" / (id + ".csv")), w, random);
  }
  std::cout << "Wrote 40 participants.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
