// OUT/.numerus/claims has a file NAME.txt for each process, which holds NAME.lock while it lives.

#include <fstream>
#include <map>
#include <random>

#include <fmt/format.h>

#include "cohort/runner/levels.hpp"
#include "numerus/core/error.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::cohort {

namespace fs = std::filesystem;

namespace {

fs::path lock_of(fs::path claim) { return claim.replace_extension(".lock"); }

void withdraw(const fs::path& claim) {
  std::error_code ignored;
  fs::remove(claim, ignored);
  fs::remove(lock_of(claim), ignored);
}

}  // namespace

CohortClaim::CohortClaim(const fs::path& out, const imaging::Cohort& cohort,
                         const ConnectomeMaker& maker) {
  std::map<std::string, std::string> recipes;
  std::string text;
  for (const imaging::CohortSubject& subject : cohort.subjects) {
    for (const imaging::RunSet& set : subject.run_sets) {
      const std::string& recipe = recipes[set.name.stem()] = maker.recipe(set).fingerprint();
      text += fmt::format("{} {}\n", recipe, set.name.stem());
    }
  }
  const fs::path folder = out / ".numerus/claims";
  fs::create_directories(folder);
  const FileLock turn(out / ".numerus/claims.lock");
  for (const fs::path& other : fs::directory_iterator(folder)) {
    if (other.extension() != ".txt") continue;
    if (const FileLock abandoned(lock_of(other), /*wait=*/false); abandoned.held()) withdraw(other);
    std::ifstream lines(other);
    for (std::string recipe, set; std::getline(lines >> recipe >> std::ws, set);) {
      if (!recipes.contains(set) || recipes[set] == recipe) continue;
      throw InputError(
          {.file = out,
           .cause = fmt::format("another run is making {} here, with other options or inputs", set),
           .remedy = "Give each set of options an output folder of its own."});
    }
  }
  std::random_device random;
  file_ = folder / fmt::format("{:08x}{:08x}.txt", random(), random());
  lock_.emplace(lock_of(file_));
  tables::write_file(file_, text);
}

CohortClaim::~CohortClaim() { withdraw(file_); }

}  // namespace numerus::cohort
