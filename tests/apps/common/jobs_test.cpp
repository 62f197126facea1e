#include <atomic>
#include <chrono>
#include <latch>
#include <mutex>
#include <thread>

#include <gmock/gmock.h>

#include "cli/job_options.hpp"
#include "cli/slurm.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/store/jobs.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace numerus::app {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Shards, TakeEachItemOnce) {
  for (std::size_t item = 0; item < 20; ++item) {
    int takers = 0;
    for (const char* text : {"1/3", "2/3", "3/3"}) takers += parse_shard(text)->takes(item) ? 1 : 0;
    EXPECT_EQ(takers, 1);
  }
  for (const char* text : {"0/3", "4/3", "1/0", "3", "/3", "1/", "-1/3", "1/3x", "1.5/3"}) {
    EXPECT_FALSE(parse_shard(text)) << text;
  }
}

TEST(Jobs, AFailureDoesNotStopTheRest) {
  std::atomic<int> finished = 0;
  std::vector<Job> jobs(9, {.work = [&](unsigned) { ++finished; }});
  jobs[6].work = [](unsigned) { throw std::bad_alloc(); };
  jobs[2].work = [](unsigned) { throw InputError({.cause = "bad scan"}); };
  jobs[4].memory = []() -> std::size_t { throw InputError({.cause = "bad header"}); };

  const std::vector<JobFailure> failures = run_jobs(jobs, {.threads = 3});

  EXPECT_EQ(finished, 7);
  ASSERT_EQ(failures.size(), 2U);
  EXPECT_EQ(failures[0].job, 2U);
  EXPECT_THAT(failures[0].error, HasSubstr("bad scan"));
  EXPECT_THAT(failures[1].error, HasSubstr("memory`"));
}

TEST(Jobs, StayWithinTheMemoryBudget) {
  std::mutex mutex;
  std::size_t held = 0;
  std::size_t running = 0;
  std::vector<Job> jobs;
  for (const std::size_t bytes : {40, 40, 40, 250, 10, 70, 30, 40, 100, 10}) {
    const auto work = [&, bytes](unsigned) {
      std::unique_lock lock(mutex);
      held += bytes;
      EXPECT_TRUE(++running == 1 || held <= 100) << held;
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(3));
      lock.lock();
      held -= bytes;
      --running;
    };
    jobs.push_back({.work = work, .memory = [bytes] { return bytes; }});
  }
  EXPECT_TRUE(run_jobs(jobs, {.threads = 4, .memory_bytes = 100}).empty());
}

TEST(Jobs, ShareOutAllThreads) {
  // Ends only if two jobs run at once, each on two threads of its own.
  std::latch all_running(4);
  const auto work = [&](unsigned threads) {
    parallel_for(2, threads, [&](std::size_t, unsigned) { all_running.arrive_and_wait(); });
  };
  EXPECT_TRUE(run_jobs({{.work = work}, {.work = work}}, {.threads = 4}).empty());
}

TEST(Jobs, StopWhenProgressSaysSo) {
  int started = 0;
  const std::vector<Job> jobs(9, {.work = [&](unsigned) { ++started; }});
  const auto until_two = [](std::size_t done, std::size_t) { return done < 2; };
  EXPECT_THROW((void)run_jobs(jobs, {.threads = 1}, until_two), Canceled);
  EXPECT_EQ(started, 2);
}

TEST(Memory, IsTheLeastOfTheMachineAndEveryCgroupAbove) {
  test::ScratchFolder root;
  root.write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   800 kB\n");
  EXPECT_EQ(available_memory(root.path()), 800U * 1024);

  root.write("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
  root.write("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
  root.write("sys/fs/cgroup/slurm/job_7/memory.max", "500000\n");
  root.write("sys/fs/cgroup/slurm/job_7/memory.stat", "anon 100000\nfile 350000\n");
  EXPECT_EQ(available_memory(root.path()), 400000U);

  // Version 1, in a container that sees its own cgroup at the top.
  root.write("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
  root.write("sys/fs/cgroup/memory/memory.stat", "cache 7\ntotal_rss 50000\n");
  EXPECT_EQ(available_memory(root.path()), 250000U);
}

TEST(Memory, SizesNeedAUnit) {
  EXPECT_EQ(parse_memory_size("500M"), 500U << 20);
  EXPECT_EQ(parse_memory_size("1.5GB"), 1536U << 20);
  EXPECT_EQ(parse_memory_size("2gib"), 2048U << 20);
  for (const char* text : {"", "8", "G", "-1G", "0M", "b", "infG", "1e30T"}) {
    EXPECT_FALSE(parse_memory_size(text)) << text;
  }
}

TEST(Slurm, ScriptsPassHostileTextAsPlainArguments) {
  const test::ScratchFolder folder;
  const std::string marker = folder / "ran";
  const std::vector<std::string> labels{"a b'; touch " + marker, "$(touch " + marker + ")",
                                        "`touch " + marker + "`", "x\n#SBATCH --time=1\ny", "*"};
  SlurmPlan plan{.name = "test", .shard_command = {"printf", "[%s]"}, .shards = 3};
  std::string expected;
  for (const std::string& label : labels) {
    plan.shard_command.push_back(label);
    expected += "[" + label + "]";
  }
  const std::string script = array_script(plan);

  const test::Outcome outcome =
      test::Process({"env", "SLURM_ARRAY_TASK_ID=2", "sh"}, script).wait();

  EXPECT_EQ(outcome.out, expected + "[--shard][2/3]");
  EXPECT_FALSE(std::filesystem::exists(marker));
  EXPECT_THAT(script.substr(0, script.find("\ncd ")), Not(HasSubstr("--time")));
}

TEST(Slurm, TheUsersArgumentsAreSplitButCannotUndoThePlan) {
  SlurmPlan plan{.name = "test", .shards = 3, .memory_bytes = 700U << 20, .folder = "/a/100%j"};
  EXPECT_THAT(describe(plan), HasSubstr("#SBATCH --mem=700M\n"));
  EXPECT_THAT(describe(plan), HasSubstr("--output=/a/100%%j/test-%A_%a.log"));

  plan.sbatch_args = "-A lab  --comment='two $words' --mem-per-cpu=1G";
  EXPECT_THAT(describe(plan), HasSubstr("-A lab '--comment=two $words' --mem-per-cpu=1G "
                                        "--dependency=afterany:"));
  EXPECT_THAT(describe(plan), Not(HasSubstr("--mem=")));
  plan.sbatch_args = "--array=1-2";
  EXPECT_THROW((void)describe(plan), UsageError);
}

TEST(Slurm, TheRepeatedCommandDropsOnlyTheClusterOptions) {
  const Invocation invocation{
      .command = "numerus fmri run",
      .options = {{.key = "label",
                   .name = "label",
                   .values = {std::string("a"), std::string("-b")},
                   .given = true},
                  {.key = "DIR", .name = "DIR", .values = {std::string("in")}, .given = true},
                  {.key = "tr", .name = "tr", .values = {0.72}, .given = true},
                  {.key = "smooth", .name = "smooth", .values = {6.0}},
                  {.key = "force", .name = "force", .values = {true}, .given = true},
                  {.key = "slurm", .name = "slurm", .values = {true}, .given = true}}};
  EXPECT_THAT(local_command(invocation),
              ElementsAre(testing::EndsWith("/numerus"), "fmri", "run", "in", "--label", "a",
                          "--label=-b", "--tr", "0.72", "--force"));
}

}  // namespace
}  // namespace numerus::app
