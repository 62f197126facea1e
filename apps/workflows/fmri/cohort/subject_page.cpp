#include "workflows/fmri/cohort/subject_page.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "numerus/tables/files.hpp"
#include "workflows/fmri/cohort/raw_scans.hpp"

namespace numerus::app {

namespace {

void add_figures(Report& page, const CohortFolder& folder,
                 const std::vector<SavedFigure>& figures) {
  for (const SavedFigure& figure : figures) {
    page.figure(std::filesystem::path(figure.file).stem(),
                tables::read_file(folder.path() / figure.file), figure.caption);
  }
}

void add_set(Report& page, const CohortFolder& folder, const SetResult& set) {
  const std::string title = set.name.without({"sub"}).stem();
  page.section(title);
  if (!set.kept()) page.warning(fmt::format("No connectome ({})", set.reason()));
  for (const std::filesystem::path& file : folder.failure_stage(set.name).status().files) {
    page.figure(file.stem(), tables::read_file(file), FailedFit::caption);
  }
  add_figures(page, folder, set.summary.figures);
  for (const RunSummary& run : set.summary.runs) {
    if (set.summary.runs.size() > 1) page.section(run.name.substr(run.name.find('_') + 1));
    if (set.kept() && !run.exclusion.empty()) {
      page.warning(fmt::format("This run is excluded: {}.", run.exclusion));
    }
    page.key_figures(run.key_figures);
    if (!run.notes.empty()) page.bullets(run.notes);
    add_figures(page, folder, run.figures);
  }
}

void add_anatomy(Report& page, const CohortFolder& folder, const AnatomySummary& anatomy) {
  if (anatomy.figures.empty()) return;
  page.section("Anatomy").key_figures(anatomy.key_figures).bullets(anatomy.notes);
  add_figures(page, folder, anatomy.figures);
}

std::string page_html(const CohortFolder& folder, const std::string& subject,
                      const std::vector<SetResult>& sets) {
  const auto kept = static_cast<std::size_t>(std::ranges::count_if(sets, &SetResult::kept));
  Report page("sub-" + subject, counted(kept, "connectome"));
  add_anatomy(page, folder, folder.read_anatomy(subject));
  std::vector<std::string> methods;
  for (const SetResult& set : sets) {
    add_set(page, folder, set);
    for (const RunSummary& run : set.summary.runs) {
      if (!run.methods.empty() && std::ranges::count(methods, run.methods) == 0)
        methods.push_back(run.methods);
    }
  }
  if (!methods.empty()) page.section("Methods");
  for (const std::string& paragraph : methods) page.paragraph(paragraph);
  return page.html();
}

}  // namespace

void update_subject_page(const CohortFolder& folder, const std::string& subject,
                         const std::vector<imaging::BidsName>& sets) {
  std::vector<SetResult> results;
  Recipe recipe{.inputs = folder.anatomy_stage(subject).status().files};
  for (const imaging::BidsName& set : sets) {
    const SetResult& result = results.emplace_back(folder.read(set));
    std::ranges::copy(result.status.files, std::back_inserter(recipe.inputs));
    std::ranges::copy(folder.failure_stage(set).status().files, std::back_inserter(recipe.inputs));
    recipe.options += set.stem() + result.reason();
  }
  folder.page_stage(subject).run(recipe, [&](StageOutput& output) {
    if (!results.empty()) output.write(page_name(subject), page_html(folder, subject, results));
  });
}

}  // namespace numerus::app
