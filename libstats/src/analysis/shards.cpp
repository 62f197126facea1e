#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "numerus/analysis/shards.hpp"
#include "numerus/store/stage.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

namespace fs = std::filesystem;

constexpr int shard_format_version = 1;
/// Rises when null statistics are made another way, so that two ways never mix in one test.
constexpr int null_method = 2;

/// A merge looks for each shard in turn.
void check_count(const ShardedRun& run, const fs::path& out) {
  constexpr std::size_t most_shards = 100'000;
  if (run.count <= most_shards) return;
  throw InputError({.file = out,
                    .cause = fmt::format("{} are past the limit of {}", counted(run.count, "shard"),
                                         grouped(most_shards))});
}

fs::path shard_file(std::size_t number, std::size_t count) {
  return fmt::format("shards/{}-of-{}.json", number, count);
}

std::string shard_text(const ShardedRun& run, const Json& targets) {
  return json_text({{"format_version", shard_format_version},
                    {"analysis", run.analysis},
                    {"count", run.count},
                    {"fingerprint", run.fingerprint},
                    {"directory", run.directory.string()},
                    {"arguments", run.arguments},
                    {"options", run.options},
                    {"contents", run.contents},
                    {"targets", targets}});
}

/// Calls `read(json)`, and names the file if anything in it is amiss.
template <class Read>
auto read_shard(const fs::path& file, Read read) {
  try {
    const Json json = Json::parse(tables::read_file(file));
    if (whole_number(json.at("format_version")) <= shard_format_version) return read(json);
  } catch (const Json::exception&) {
    throw InputError(
        {.file = file, .cause = "it is damaged", .remedy = "Remove it, and run that shard again."});
  }
  throw InputError({.file = file,
                    .cause = "its format is newer than this Numerus reads",
                    .remedy = "Update Numerus."});
}

ShardedRun run_of(const fs::path& file) {
  return read_shard(file, [](const Json& json) {
    return ShardedRun{json.at("arguments"),        json.at("directory").get<std::string>(),
                      json.at("fingerprint"),      whole_number(json.at("count")),
                      json.value("options", "{}"), json.value("analysis", "cpm"),
                      json.value("contents", "")};
  });
}

}  // namespace

ShardedRun plan_shards(const std::string& analysis, const Invocation& invocation,
                       const Dataset& data, std::size_t count, unsigned threads) {
  const Json origin = provenance(invocation, data.files, threads);
  Json contents = {origin["version"], null_method};
  for (const Json& input : origin["inputs"]) {
    if (!input.contains("xxh3"))
      throw UsageError("shards read their inputs again, so each must be a file.");
    contents.push_back(input["xxh3"]);
  }
  return {.directory = fs::current_path(),
          .fingerprint = tables::hash_bytes(
              json_text({origin["version"], null_method, origin["options"], origin["inputs"]})),
          .count = count,
          .options = json_text(origin["options"]),
          .analysis = analysis,
          .contents = tables::hash_bytes(json_text(contents))};
}

std::string ShardedRun::base() const {
  // On another machine that folder may be gone, and the inputs are then sought from here.
  return fs::is_directory(directory) && !fs::equivalent(directory, ".") ? directory / "." / "" : "";
}

void restore_options(const ShardedRun& run, OptionSet& set, const std::string& base) {
  const Json stored = Json::parse(run.options, nullptr, false);
  if (!stored.is_object() || stored.empty())
    throw InputError({.cause = "another version of Numerus made these shards",
                      .remedy = "Run the shards again."});
  for (const OptionSpec& spec : set.specs()) {
    std::vector<std::string> texts;
    for (const Json& value : stored.value(spec.name, Json())) {
      texts.push_back(value.is_string() ? value.get<std::string>() : value.dump());
      const bool is_path =
          spec.is_path() || (spec.may_be_name && fs::is_regular_file(base + texts.back()));
      if (is_path && fs::path(texts.back()).is_relative()) texts.back().insert(0, base);
    }
    if (!texts.empty()) set.set(spec.key, texts);
  }
}

void announce_shards(const ShardedRun& run, const fs::path& out) {
  check_count(run, out);
  std::error_code reported_below;
  fs::create_directories(out / "shards", reported_below);
  tables::write_file(out / fmt::format("shards/plan-of-{}.json", run.count), shard_text(run, {}));
}

bool save_shard(const ShardedRun& run, std::size_t number, const fs::path& out,
                const std::function<Json()>& compute) {
  const std::size_t count = run.count;
  if (number < 1 || number > count)
    throw UsageError(fmt::format("there is no shard {} of {}.", number, count));
  announce_shards(run, out);
  const Stage stage(out, fmt::format("{}-shard-{}-of-{}", run.analysis, number, count));
  return stage.run({.options = run.fingerprint}, [&](StageOutput& output) {
    output.write(shard_file(number, run.count), shard_text(run, compute()));
  });
}

ShardedRun find_sharded_run(const fs::path& out, const std::string& analysis) {
  fs::path newest;
  std::map<std::string, fs::path> newest_by_count;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(out / "shards", no_folder)) {
    const std::string name = entry.path().filename();
    if (entry.path().extension() != ".json" || name.find("-of-") == std::string::npos) continue;
    for (fs::path* latest : {&newest, &newest_by_count[name.substr(name.find("-of-"))]}) {
      if (latest->empty() || entry.last_write_time() > fs::last_write_time(*latest))
        *latest = entry;
    }
  }
  if (newest.empty()) {
    throw InputError(
        {.file = out,
         .cause = "it holds no shards",
         .remedy = fmt::format(
             "Run numerus {} with [[shard I/N]] and this [[out]], for each I from 1 to N.",
             analysis)});
  }
  ShardedRun run = run_of(newest);
  check_count(run, newest);
  if (run.analysis != analysis) {
    throw InputError({.file = out,
                      .cause = "its shards are of numerus " + run.analysis,
                      .remedy = fmt::format("Run numerus {} merge.", run.analysis)});
  }
  // A merge that was queued for the other must not publish this one.
  for (const auto& [ending, file] : newest_by_count) {
    const ShardedRun other = run_of(file);
    if (other.fingerprint == run.fingerprint) continue;
    throw InputError(
        {.file = out,
         .cause = fmt::format("it holds the shards of two analyses: {} of '{}', and {} of '{}'",
                              run.count, fmt::join(run.arguments, " "), other.count,
                              fmt::join(other.arguments, " ")),
         .remedy = fmt::format("Remove shards/*-of-{}.json or shards/*{}, and merge again.",
                               run.count, ending)});
  }
  std::vector<std::string> missing;
  std::vector<std::string> others;
  for (std::size_t number = 1; number <= run.count; ++number) {
    const fs::path file = out / shard_file(number, run.count);
    if (!fs::exists(file)) {
      missing.push_back(std::to_string(number));
    } else if (run_of(file).fingerprint != run.fingerprint) {
      others.push_back(std::to_string(number));
    }
  }
  if (missing.empty() && others.empty()) return run;
  const std::string cause =
      missing.empty() ? "were made with other options or inputs than the last that was started"
                      : "are missing";
  throw InputError(
      {.file = out,
       .cause = fmt::format("of {}, these {}: {}", counted(run.count, "shard"), cause,
                            tables::list_some(missing.empty() ? others : missing, 20)),
       .remedy = fmt::format("Run each with [[shard I]]/{}, then merge again.", run.count)});
}

void read_shards(const ShardedRun& run, const fs::path& out,
                 const std::function<void(const Json&)>& take) {
  for (std::size_t number = 1; number <= run.count; ++number)
    read_shard(out / shard_file(number, run.count),
               [&](const Json& json) { take(json.at("targets")); });
}

void check_unchanged(const ShardedRun& run, const ShardedRun& now, const fs::path& out) {
  if (now.contents == run.contents) return;
  throw InputError({.file = out,
                    .cause = "an input or the version of Numerus has changed since the shards ran",
                    .remedy = "Run the shards again."});
}

}  // namespace numerus::analysis
