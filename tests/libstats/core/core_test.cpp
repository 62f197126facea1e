#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <map>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/core/threads.hpp"
#include "support/errors.hpp"

namespace numerus {
namespace {

TEST(InputError, JoinsThePartsThatAreGiven) {
  EXPECT_STREQ(InputError({"a.tsv", "line 2", "'x' is not a number", "Correct it."}).what(),
               "a.tsv: line 2: 'x' is not a number.\nCorrect it.");
  EXPECT_STREQ(InputError({.cause = "no subjects"}).what(), "no subjects.");
}

TEST(ParallelFor, RunsEachIndexOnceOnAWorkerInRange) {
  std::vector<std::atomic<int>> runs(1000);
  parallel_for(runs.size(), 3, [&](std::size_t index, unsigned worker) {
    ++runs[index];
    EXPECT_LT(worker, 3U);
  });
  EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), 1000);
}

TEST(ParallelFor, RethrowsTheLowestFailure) {
  const auto task = [](std::size_t index, unsigned) {
    if (index >= 40) throw InputError({.cause = "index " + std::to_string(index)});
  };
  for (const unsigned threads : {1, 2, 7}) {
    EXPECT_REFUSED(parallel_for(500, threads, task), "index 40.");
  }
}

TEST(ParallelFor, StopsWhenProgressSaysSo) {
  int runs = 0;
  const auto until_five = [](std::size_t done, std::size_t) { return done < 5; };
  EXPECT_THROW(parallel_for(100, 1, [&](std::size_t, unsigned) { ++runs; }, until_five), Canceled);
  EXPECT_EQ(runs, 5);
}

TEST(ParallelFor, LeavesTheCallersThreadCountAlone) {
  const unsigned before = thread_count();
  for (const unsigned threads : {1, 3}) parallel_for(4, threads, [](std::size_t, unsigned) {});
  EXPECT_EQ(thread_count(), before);
}

TEST(RandomStream, DependsOnEachPartOfItsKey) {
  const std::uint64_t first = RandomStream(1, "folds", 0).bits();
  EXPECT_EQ(RandomStream(1, "folds", 0).bits(), first);
  EXPECT_NE(RandomStream(2, "folds", 0).bits(), first);
  EXPECT_NE(RandomStream(1, "noise", 0).bits(), first);
  EXPECT_NE(RandomStream(1, "folds", 1).bits(), first);
}

TEST(RandomStream, ShufflesUniformlyAcrossStreams) {
  std::map<std::array<int, 4>, int> counts;
  for (unsigned index = 0; index < 24'000; ++index) {
    std::array order = {0, 1, 2, 3};
    RandomStream(1, "test", index).shuffle(order);
    ++counts[order];
  }
  ASSERT_EQ(counts.size(), 24U);
  // A count has an SD of 31.
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 125);
}

TEST(RandomStream, DrawsTheStandardNormal) {
  RandomStream stream(1, "test");
  std::vector<double> draws(100'000);
  for (double& draw : draws) draw = stream.normal();
  for (const double z : {-2.5, -1.0, 0.0, 0.5, 2.0}) {
    const double share = std::ranges::count_if(draws, [&](double x) { return x < z; }) / 1e5;
    // A share has an SD of at most 0.0016.
    EXPECT_NEAR(share, std::erfc(-z / std::sqrt(2.0)) / 2, 0.005) << z;
  }
}

}  // namespace
}  // namespace numerus
