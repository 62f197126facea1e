// numerus fmri fetch, and numerus fmri nodes

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "commands.hpp"
#include "numerus/cohort/resources.hpp"
#include "numerus/core/error.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {

namespace {

using namespace cohort;

struct FetchOptions {
  std::vector<std::string> names;
  std::string mirror;
  bool list = false;
};

void list_resources() {
  TextTable table{.header = {"name", "space", "what", "where"}};
  for (const Resource& resource : resources())
    table.rows.push_back({resource.name, resource.space, resource.description,
                          locate(resource).value_or("not fetched")});
  print("{}", table.text());
}

void fetch_all(const FetchOptions& options) {
  if (options.list) return list_resources();
  const char* standing = std::getenv("NUMERUS_MIRROR");
  const std::string mirror =
      options.mirror.empty() && standing != nullptr ? standing : options.mirror;
  std::vector<std::string> failed;
  for (const Resource& resource : resources()) {
    const bool is_named = std::ranges::any_of(options.names, [&](auto& name) {
      return tables::equal_ignoring_case(name, resource.name);
    });
    if (!is_named && !options.names.empty()) continue;
    const std::filesystem::path cached = cache_folder() / resource.file;
    const std::filesystem::path file = is_named ? cached : locate(resource).value_or(cached);
    try {
      const bool downloaded = file == cached && fetch(resource, cache_folder(), mirror);
      print("{}: {} {}\n", resource.name, downloaded ? "saved as" : "already in", file.string());
    } catch (const InputError& error) {
      warn(error.what());
      if (failed.empty() || failed.back() != resource.name) failed.push_back(resource.name);
    }
  }
  if (!failed.empty())
    throw InputError(
        {.cause = fmt::format("{} could not be fetched", tables::list_some(failed, 20))});
}

}  // namespace

void add_fmri_fetch(Command& root) {
  Command& command = root.subcommand("fetch", "Download the atlases and the MNI templates");
  auto& options = command.make<FetchOptions>();
  command
      .option("NAME", options.names, "What to put in the cache, NUMERUS_CACHE or ~/.cache/numerus")
      .one_of(resource_names())
      .default_text("all that are not here");
  command.option("mirror", options.mirror, "A web folder with copies of the makers' files", "URL")
      .default_text("NUMERUS_MIRROR, if it is set");
  command.flag("list", options.list, "Show the names that [[atlas]] takes, and download nothing");
  command.example("numerus fmri fetch --list");
  command.example("numerus fmri fetch shen268  # needs a network");
  command.on_run([&options](const Invocation&) { fetch_all(options); });
}

void add_fmri_nodes(Command& root) {
  Command& command = root.subcommand("nodes", "Print an atlas's node table");
  auto& atlas = command.make<std::string>();
  auto& names = command.make<std::string>();
  command.option("ATLAS", atlas, "A label volume, a CIFTI dlabel, or a known atlas's name")
      .or_name()
      .required();
  command.file("atlas_names", names, "A table of labels and their names");
  command.example("numerus fmri nodes atlas.nii.gz");
  command.on_run([&](const Invocation&) { print("{}", atlas_nodes(atlas, names)); });
}

}  // namespace numerus::app
