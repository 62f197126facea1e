#include "fmri/commands.hpp"

#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {

void print_some(const std::vector<std::string>& messages) {
  constexpr std::size_t most_messages = 20;

  for (std::size_t i = 0; i < std::min(messages.size(), most_messages); ++i) warn(messages[i]);
  if (messages.size() <= most_messages) return;
  warn(fmt::format("And {} more, which the group's tables list.", messages.size() - most_messages));
}

Json participant_level(const cohort::CohortJob& job, const std::filesystem::path& out, bool quiet) {
  ProgressLine progress("Connectomes");
  cohort::CohortSummary result;
  try {
    result = job.run(progress.callback());
  } catch (const Canceled&) {
    warn("Interrupted. Run the same command to go on from here.");
    resume_interrupt();
    throw;
  }
  progress.erase();
  Json summary = {{"processed", result.processed},
                  {"up_to_date", result.up_to_date},
                  {"failed", Json::array()}};
  std::vector<std::string> messages;
  for (const auto& [name, error] : result.failures) {
    summary["failed"].push_back({{"name", name}, {"error", error}});
    messages.push_back(fmt::format("{} failed: {}", name, error));
  }
  print_some(result.notes);
  print_some(messages);
  if (!quiet)
    print("{} processed, {} up to date, {} failed.\n", grouped(result.processed),
          grouped(result.up_to_date), grouped(messages.size()));
  job.finish(result);
  if (result.group) {
    print_group(*result.group, out, quiet);
    summary.update(result.group->json());
  } else if (!quiet) {
    print("When every subject is done, run the group level for the tables and the report.\n");
  }
  return summary;
}

void refuse_failures(const Json& summary) {
  auto names = collect<std::string>(summary.at("failed"),
                                    [&](const Json& failure) { return failure.at("name"); });
  if (names.empty()) return;
  throw InputError({.cause = fmt::format("{} failed", tables::list_some(names)),
                    .remedy = "Mend the cause and run the same command: it redoes only these."});
}

void print_group(const Result& group, const std::filesystem::path& out, bool quiet) {
  print_some(group.notes);
  if (!quiet) print("{}\nReport: {}\n", joined(group.prose, "\n"), (out / "report.html").string());
}

}  // namespace numerus::app
