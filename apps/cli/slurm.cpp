#include "cli/slurm.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <sstream>
#include <string_view>

#include <fmt/format.h>
#include <boost/tokenizer.hpp>
#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "numerus/core/error.hpp"
#include "numerus/store/provenance.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::app {

namespace fs = std::filesystem;

namespace {

using Words = std::vector<std::string>;

std::string shell_line(Words words) {
  std::ranges::transform(words, words.begin(), shell_quoted);
  return joined(words, " ");
}

Words user_arguments(const SlurmPlan& plan) {
  Words words;
  try {
    const boost::escaped_list_separator<char> separator("\\", " \t\n", "\"'");
    for (const std::string& word : boost::tokenizer(plan.sbatch_args, separator)) {
      if (!word.empty()) words.push_back(word);
    }
  } catch (const boost::escaped_list_error&) {
    throw UsageError("[[sbatch_args]] has a stray backslash.");
  }
  for (const std::string& word : words) {
    // sbatch takes any unambiguous start of a long option.
    if (word.starts_with("--ar") || word.starts_with("-a") || word.starts_with("--wr")) {
      throw UsageError(fmt::format("[[sbatch_args]] cannot have {}; see [[array_size]].", word));
    }
  }
  return words;
}

/// sbatch stops reading #SBATCH lines at the first command, so no argument can pass for one.
std::string batch_script(const SlurmPlan& plan, const Words& settings, const std::string& command) {
  std::string text = "#!/bin/sh\n";
  for (const std::string& setting : settings) text += fmt::format("#SBATCH {}\n", setting);
  text += fmt::format("#SBATCH --nodes=1\n#SBATCH --cpus-per-task={}\n", plan.cpus);
  // sbatch refuses --mem beside --mem-per-cpu or --mem-per-gpu. --mem-bind asks for no memory.
  const auto sets_memory = [](const std::string& word) {
    return word.starts_with("--mem") && !word.starts_with("--mem-b");
  };
  if (plan.memory_bytes > 0 && std::ranges::none_of(user_arguments(plan), sets_memory)) {
    text += fmt::format("#SBATCH --mem={}M\n", ((plan.memory_bytes - 1) >> 20) + 1);
  }
  return text + fmt::format("cd {} || exit\nexec {}\n", shell_quoted(fs::current_path()), command);
}

/// Named by its text, so that a later submission never changes the record of an earlier one.
fs::path script_file(const SlurmPlan& plan, std::string_view kind, const std::string& text) {
  return fs::absolute(plan.folder) /
         fmt::format("{}-{}-{:.8}.sh", plan.name, kind, tables::hash_bytes(text));
}

/// Slurm fills in patterns such as %j, unless the path has a backslash.
std::string log_option(const SlurmPlan& plan, std::string_view pattern) {
  std::string folder;
  for (const char letter : fs::absolute(plan.folder).string()) {
    if (letter == '\\') {
      throw InputError({.file = plan.folder,
                        .cause = "Slurm cannot write logs to a path with a backslash",
                        .remedy = "Choose another output folder."});
    }
    folder.append(letter == '%' ? 2 : 1, letter);
  }
  return fmt::format("--output={}/{}-{}.log", folder, plan.name, pattern);
}

/// Later options win, so the user may move the logs but cannot unlink the two jobs.
Words sbatch_call(const SlurmPlan& plan, std::string_view log_pattern, const Words& last) {
  Words words{"sbatch", "--parsable", log_option(plan, log_pattern)};
  append(words, user_arguments(plan));
  append(words, last);
  return words;
}

Words array_call(const SlurmPlan& plan) {
  return sbatch_call(plan, "%A_%a", {script_file(plan, "array", array_script(plan))});
}

struct QueuedJob {
  std::string id;
  std::string cluster;  ///< Given if sbatch was left a choice of clusters.
};

/// A job's number holds on its own cluster alone, so the final job follows the array there.
Words final_call(const SlurmPlan& plan, const QueuedJob& array) {
  Words last{"--dependency=afterany:" + array.id, script_file(plan, "final", final_script(plan))};
  if (!array.cluster.empty()) last.insert(last.end() - 1, "--clusters=" + array.cluster);
  return sbatch_call(plan, "%j", last);
}

/// What sbatch has to say goes straight to standard error.
QueuedJob call_sbatch(const Words& call, const std::string& remedy) {
  const auto [status, output] = output_of(call);
  QueuedJob job;
  std::istringstream lines(output);
  // The answer is "NUMBER[;CLUSTER]", which some sites print after a banner.
  for (std::string text; std::getline(lines, text);) {
    const std::string id = text.substr(0, text.find(';'));
    if (id.empty() || id.find_first_not_of("0123456789") != id.npos) continue;
    job = {id, text.substr(std::min(id.size() + 1, text.size()))};
  }

  if (status == 127) {
    throw InputError({.cause = "sbatch was not found",
                      .remedy = "Use [[slurm]] on a cluster's login node, or leave it out."});
  }
  if (status != 0 || job.id.empty()) {
    throw InputError({.file = call.back(), .cause = "sbatch did not accept it", .remedy = remedy});
  }
  return job;
}

}  // namespace

std::pair<int, std::string> output_of(const std::vector<std::string>& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  FILE* pipe = popen(shell_line(command).c_str(), "r");
  if (pipe == nullptr) throw InputError({.cause = "cannot start " + command[0]});
  std::string text;
  std::array<char, 4096> line{};
  while (std::fgets(line.data(), line.size(), pipe) != nullptr) text += line.data();
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text};
}

std::string array_script(const SlurmPlan& plan) {
  return batch_script(plan, {"--job-name=" + plan.name, fmt::format("--array=1-{}", plan.shards)},
                      fmt::format("{} --shard \"$SLURM_ARRAY_TASK_ID/{}\"",
                                  shell_line(plan.shard_command), plan.shards));
}

std::string final_script(const SlurmPlan& plan) {
  return batch_script(plan, {"--job-name=" + plan.name + "-final"}, shell_line(plan.final_command));
}

std::string describe(const SlurmPlan& plan) {
  return fmt::format("{}\n\n{}\n{}\n\n{}", shell_line(array_call(plan)), array_script(plan),
                     shell_line(final_call(plan, {.id = "ARRAY_JOB"})), final_script(plan));
}

SlurmJobs submit(const SlurmPlan& plan) {
  const Words first_call = array_call(plan);
  fs::create_directories(plan.folder);
  tables::write_file(first_call.back(), array_script(plan));
  tables::write_file(script_file(plan, "final", final_script(plan)), final_script(plan));

  const QueuedJob array = call_sbatch(
      first_call, "Nothing was submitted. [[sbatch_args]] passes an account, partition or time.");
  const QueuedJob last =
      call_sbatch(final_call(plan, array),
                  fmt::format("The array is in the queue as job {}. When it has ended, run: {}",
                              array.id, shell_line(plan.final_command)));
  return {.array_id = array.id, .final_id = last.id};
}

void submit_and_print(const SlurmPlan& plan, const char* final_key, const char* final_purpose,
                      bool json) {
  const SlurmJobs jobs = submit(plan);
  give_summary({{"array_job", jobs.array_id}, {final_key, jobs.final_id}, {"tasks", plan.shards}},
               json);
  if (json) return;
  print("Submitted job {}, an array of {}, and job {} {}.\nLogs: {}\n", jobs.array_id,
        counted(plan.shards, "task"), jobs.final_id, final_purpose, plan.folder.string());
}

}  // namespace numerus::app
