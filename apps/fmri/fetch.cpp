// numerus fmri fetch

#include "workflows/fmri/fetch.hpp"

#include <fmt/format.h>

#include "commands.hpp"
#include "common/text.hpp"

namespace numerus::app {

namespace {

struct FetchOptions {
  std::vector<std::string> names;
  std::string mirror;
  bool list = false;
};

void list_resources() {
  TextTable table{.header = {"name", "what", "where"}};
  for (const Resource& resource : resources()) {
    const char* absent = resource.url.empty() ? "not found; TemplateFlow has it" : "not fetched";
    table.rows.push_back({resource.name, resource.description, locate(resource).value_or(absent)});
  }
  fmt::print("{}", table.text());
}

void fetch_all(const FetchOptions& options) {
  if (options.list) return list_resources();
  for (const std::string& name : options.names) {
    const Resource& resource = *find_resource(name);
    const bool downloaded = fetch(resource, cache_folder(), options.mirror);
    fmt::print("{}: {} {}\n", name, downloaded ? "saved as" : "already in",
               (cache_folder() / resource.file).string());
  }
}

}  // namespace

void add_fmri_fetch(Command& root) {
  Command& command = root.subcommand("fetch", "Download the Shen atlas and the MNI template");
  auto& options = command.make<FetchOptions>();
  for (const Resource& resource : resources()) {
    if (!resource.url.empty()) options.names.push_back(resource.name);
  }
  command
      .option("NAME", options.names, "What to put in the cache, NUMERUS_CACHE or ~/.cache/numerus")
      .one_of(options.names);
  command.option("--mirror", options.mirror, "A web folder with copies of the makers' files")
      .value_name("URL");
  command.flag("--list", options.list, "Show the names that --atlas takes, and download nothing");
  command.example("numerus fmri fetch --list");
  command.example("numerus fmri fetch shen268  # needs a network");
  command.on_run([&options](const Invocation&) { fetch_all(options); });
}

}  // namespace numerus::app
