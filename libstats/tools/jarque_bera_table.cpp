// Simulates the null distribution of the Jarque-Bera statistic and prints the table that
// src/stats/jarque_bera.cpp includes. The output is the same for any number of threads.
//
//   cmake --build build --target jarque_bera_table
//   build/bin/jarque_bera_table > libstats/src/stats/jarque_bera_table.inc

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/core/threads.hpp"

namespace {

constexpr std::array sizes = {4,  5,   6,   7,   8,   9,   10,  11,  12,  13,  14,   15,   16,  17,
                              18, 19,  20,  22,  25,  28,  32,  36,  40,  45,  50,   60,   70,  80,
                              90, 100, 125, 150, 200, 250, 300, 400, 500, 700, 1000, 1400, 2000};

// Every sample grows to `small_size`, and one in `thinning` goes on to the largest size.
constexpr std::size_t batches = 1000;
constexpr std::size_t batch_size = 10'000;
constexpr int small_size = 100;
constexpr std::size_t thinning = 5;

// Tail chances are evenly spaced in log odds, from 0.999 to just under 0.0001.
constexpr double first_log_odds = 7;
constexpr double log_odds_step = -0.25;
constexpr int columns = 66;

// Statistics are counted in narrow bins of their logarithm, so no sample is kept.
constexpr int bins = 1 << 16;
constexpr double lowest_log = -10;
constexpr double bin_width = 18.0 / bins;

using Histograms = std::vector<std::uint32_t>;  // sizes x bins

/// Grows one normal sample, and counts its statistic at each size on the way.
void grow_sample(numerus::RandomStream& random, int last_size, Histograms& counts) {
  std::array<double, 4> sums{};  // Of the first four powers.
  int n = 0;
  for (std::size_t row = 0; n < last_size; ++row) {
    for (; n < sizes[row]; ++n) {
      const double x = random.normal();
      sums = {sums[0] + x, sums[1] + x * x, sums[2] + x * x * x, sums[3] + x * x * (x * x)};
    }
    const double mean = sums[0] / n;
    const double square = mean * mean;
    const double m2 = sums[1] / n - square;
    const double m3 = sums[2] / n - mean * (3 * m2 + square);
    const double m4 = sums[3] / n - 4 * mean * m3 - square * (6 * m2 + square);
    const double excess = m4 / (m2 * m2) - 3;
    const double statistic = n * (m3 * m3 / (m2 * m2 * m2) + excess * excess / 4) / 6;
    const double bin = std::clamp((std::log(statistic) - lowest_log) / bin_width, 0.0, bins - 1.0);
    ++counts[row * bins + static_cast<std::size_t>(bin)];
  }
}

Histograms simulate() {
  std::vector<Histograms> counts(numerus::thread_count(), Histograms(sizes.size() * bins));
  numerus::parallel_for(batches, 0, [&](std::size_t batch, unsigned worker) {
    numerus::RandomStream random(numerus::default_seed, "jarque-bera table", batch);
    for (std::size_t i = 0; i < batch_size; ++i) {
      grow_sample(random, i % thinning == 0 ? sizes.back() : small_size, counts[worker]);
    }
  });
  for (std::size_t worker = 1; worker < counts.size(); ++worker) {
    for (std::size_t i = 0; i < counts[0].size(); ++i) counts[0][i] += counts[worker][i];
  }
  return counts[0];
}

void print_row(int size, const std::uint32_t* counts) {
  double total = 0;
  for (int bin = 0; bin < bins; ++bin) total += counts[bin];
  std::printf("  {%d, {", size);
  double below = 0;
  for (int column = 0, bin = 0; column < columns; ++column) {
    const double wanted = total / (1 + std::exp(first_log_odds + column * log_odds_step));
    while (below + counts[bin] < wanted) below += counts[bin++];
    const double position = bin + (wanted - below) / counts[bin];
    std::printf("%s%.6g,", column % 9 == 0 ? "\n    " : " ",
                std::exp(lowest_log + position * bin_width));
  }
  std::printf("}},\n");
}

}  // namespace

int main() {
  const Histograms counts = simulate();
  std::printf(
      "// Written by libstats/tools/jarque_bera_table.cpp from %zu normal samples of each size\n"
      "// up to %d, and %zu of each larger size. Do not edit.\n"
      "constexpr double first_log_odds = %g;\n"
      "constexpr double log_odds_step = %g;\n"
      "struct NullQuantiles {\n  int size;\n  std::array<double, %d> statistics;\n};\n"
      "constexpr std::array<NullQuantiles, %zu> null_quantiles = {{\n",
      batches * batch_size, small_size, batches * batch_size / thinning, first_log_odds,
      log_odds_step, columns, sizes.size());
  for (std::size_t row = 0; row < sizes.size(); ++row) print_row(sizes[row], &counts[row * bins]);
  std::printf("}};\n");
}
