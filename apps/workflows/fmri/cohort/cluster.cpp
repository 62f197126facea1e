#include "workflows/fmri/cohort/cluster.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/json.hpp"
#include "common/text.hpp"

namespace numerus::app {

SlurmPlan slurm_plan(const CohortOptions& options, Invocation invocation,
                     const imaging::Cohort& cohort, const ConnectomeMaker& maker) {
  // One core inflates a scan while another reads it.
  const unsigned cpus = options.jobs.threads > 0 ? options.jobs.threads : 2;
  std::size_t largest = 0;
  for (const imaging::CohortSubject& subject : cohort.subjects) {
    for (const imaging::RunSet& set : subject.run_sets) {
      largest = std::max(largest, memory_of({.memory = [&] { return maker.memory(set); }}));
    }
  }
  const std::size_t asked = options.jobs.limits().memory_bytes;
  const std::size_t for_jobs = asked > 0 ? std::max(asked, largest) : cpus * largest;
  constexpr std::size_t for_program = std::size_t{512} << 20;
  SlurmPlan plan{.name = "numerus-fmri",
                 .shard_command = local_command(invocation),
                 .shards = std::min(cohort.subjects.size(), options.jobs.array_size),
                 .cpus = cpus,
                 .memory_bytes = for_jobs / 3 * 4 + for_program,
                 .sbatch_args = options.jobs.sbatch_args,
                 .folder = options.out_dir / "logs"};
  std::ranges::find(invocation.options, "LEVEL", &ResolvedOption::name)->values = {
      std::string("group")};
  plan.final_command = local_command(invocation);
  return plan;
}

void submit_to_slurm(const SlurmPlan& plan, const CohortFolder& folder,
                     const std::filesystem::path& source, bool json) {
  (void)describe(plan);  // Refuses bad --sbatch-args before anything is written.
  folder.create(source);
  const SlurmJobs jobs = submit(plan);
  if (json) {
    return fmt::print("{}", json_text({{"array_job", jobs.array_id},
                                       {"group_job", jobs.final_id},
                                       {"tasks", plan.shards}}));
  }
  fmt::print("Submitted job {}, an array of {}, and job {} for the group step.\nLogs: {}\n",
             jobs.array_id, counted(plan.shards, "task"), jobs.final_id, plan.folder.string());
}

}  // namespace numerus::app
