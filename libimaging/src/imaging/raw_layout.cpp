#include "imaging/raw_layout.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <tuple>

#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {

namespace fs = std::filesystem;

namespace {

/// Nothing for an image of the phase, which scanners can save beside any scan.
std::optional<BidsName> image_name(const fs::path& file) {
  std::optional<BidsName> name = parse_bids_name(file);
  const bool is_image = name && (name->extension == ".nii.gz" || name->extension == ".nii") &&
                        !name->value("sub").empty() &&
                        (name->value("part").empty() || name->value("part") == "mag");
  return is_image ? name : std::nullopt;
}

bool is_raw(const BidsName& name) {
  return name.value("desc").empty() && name.value("space").empty();
}

/// Lower is better.
std::size_t t1_rank(const BidsName& name) {
  // Scouts and navigators are saved as T1w too, and show too little.
  static const std::regex scout("scout|locali[sz]er|loc$|survey|setter|^v?nav$", std::regex::icase);
  if (std::ranges::any_of(name.without({"sub", "ses"}).entities,
                          [](auto& entity) { return std::regex_search(entity.second, scout); }))
    return SIZE_MAX;
  return name.without({"sub", "ses", "run", "part"}).entities.size() +
         (name.suffix == "T1w" ? 0 : 100);
}

/// The kinds of field map, from the best on. Magnitudes are no kind.
int field_kind(const BidsName& name) {
  static const std::map<std::string, int> kinds = {{"epi", 0},       {"bold", 0},   {"sbref", 0},
                                                   {"phasediff", 1}, {"phase1", 2}, {"phase2", 2},
                                                   {"fieldmap", 3}};
  return kinds.contains(name.suffix) ? kinds.at(name.suffix) : -1;
}

/// The entities that all echoes and parts of one acquisition share.
std::string acquisition(const BidsName& name) { return name.without({"echo", "part"}).stem(); }

}  // namespace

std::optional<BidsName> raw_scan_name(const fs::path& file) {
  const std::optional<BidsName> name = image_name(file);
  return name && name->suffix == "bold" && is_raw(*name) && !name->value("task").empty()
             ? name
             : std::nullopt;
}

void join_echoes(std::vector<CohortRun>& scans) {
  std::vector<CohortRun> runs;
  std::map<std::string, std::size_t> places;
  for (CohortRun& scan : scans) {
    const BidsName joined = scan.name.without({"echo"});
    const bool is_echo = !scan.name.value("echo").empty();
    if (is_echo && !places.try_emplace(joined.text(), runs.size()).second) {
      CohortRun& run = runs[places.at(joined.text())];
      run.name = joined;
      run.other_echoes.push_back(scan.bold);
    } else {
      runs.push_back(std::move(scan));
    }
  }
  scans = std::move(runs);
}

RawSubject::RawSubject(const fs::path& folder) {
  std::vector<fs::path> sessions{folder};
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (entry.filename().string().starts_with("ses-")) sessions.push_back(entry);
  }
  for (const fs::path& session : sessions) {
    for (const char* kind : {"anat", "fmap", "func"}) {
      if (!fs::is_directory(session / kind)) continue;
      for (const fs::path& file : fs::directory_iterator(session / kind)) {
        const std::optional<BidsName> name = image_name(file);
        if (name && "sub-" + name->value("sub") == folder.filename())
          images_.push_back({file, *name});
      }
    }
  }
  std::ranges::sort(images_, tables::natural_less,
                    [](const Image& image) { return image.file.string(); });
}

void RawSubject::add_anatomy(const std::function<bool(const BidsName&)>& wanted,
                             CohortRun& run) const {
  std::vector<const Image*> t1s;
  for (const Image& image : images_) {
    if ((image.name.suffix == "T1w" || image.name.suffix == "UNIT1") && is_raw(image.name) &&
        wanted(image.name))
      t1s.push_back(&image);
  }
  if (t1s.empty()) return;
  // A mask fits only the scan that it was drawn on, so that scan comes first.
  const Image& first = *std::ranges::min(t1s, {}, [&](const Image* t1) {
    return std::pair(lesion_mask_of(*t1).empty(), t1_rank(t1->name));
  });
  run.t1 = first.file;
  run.lesion_mask = lesion_mask_of(first);
  for (const Image* t1 : t1s) {
    if (t1->name.value("run") != first.name.value("run") &&
        t1->name.without({"run"}).text() == first.name.without({"run"}).text())
      run.t1_repeats.push_back(t1->file);
  }
}

fs::path RawSubject::lesion_mask_of(const Image& t1) const {
  const auto found = std::ranges::find_if(images_, [&](const Image& image) {
    const BidsName& name = image.name;
    const auto is_lesion = [&](const char* key) {
      return tables::equal_ignoring_case(name.value(key), "lesion");
    };
    const std::string space = name.value("space");
    return (name.suffix == "roi" || name.suffix == "mask") &&
           (is_lesion("label") || is_lesion("desc")) &&
           (space.empty() || space == "T1w" || space == "orig") &&
           std::ranges::all_of(
               name.without({"label", "desc", "space"}).entities,
               [&](auto& entity) { return t1.name.value(entity.first) == entity.second; });
  });
  return found == images_.end() ? fs::path() : found->file;
}

void RawSubject::add_sbref(CohortRun& run) const {
  const auto is_own = [&](const Image& image) {
    const std::string echo = run.name.value("echo");
    return image.name.suffix == "sbref" && acquisition(image.name) == acquisition(run.name) &&
           (echo.empty() || image.name.value("echo") == echo);
  };
  const auto found = std::ranges::find_if(images_, is_own);
  if (found != images_.end()) run.sbref = found->file;
}

bool RawSubject::Image::lists(const std::string& key,
                              const std::function<bool(const std::string&)>& matches) {
  if (!sidecar) sidecar.emplace(file);
  return std::ranges::any_of(sidecar->texts(key), matches);
}

bool RawSubject::add_field_map(CohortRun& run) {
  const auto find = [&](const std::string& key,
                        const std::function<bool(const std::string&)>& matches) {
    std::vector<const Image*> chosen;
    for (Image& image : images_) {
      const bool is_own = acquisition(image.name) == acquisition(run.name);
      if (field_kind(image.name) >= 0 && !is_own && image.lists(key, matches))
        chosen.push_back(&image);
    }
    if (!chosen.empty()) run.field_map = one_map(chosen, run);
    return !chosen.empty();
  };
  const std::vector<std::string> sources = Sidecar(run.bold).texts("B0FieldSource");
  for (const std::string& source : sources) {
    if (find("B0FieldIdentifier", [&](const std::string& own) { return own == source; }))
      return true;
  }
  // A file's name is unique in a dataset, whichever of BIDS's two kinds of path leads to it.
  const bool is_intended = find("IntendedFor", [&](const std::string& path) {
    const std::optional<BidsName> name =
        parse_bids_name(path.substr(path.find_last_of("/\\:") + 1));
    return name && name->suffix == "bold" && acquisition(*name) == acquisition(run.name);
  });
  return is_intended ||
         (sources.empty() && std::ranges::none_of(images_, [&](const Image& image) {
            return image.file.parent_path() == run.bold.parent_path().parent_path() / "fmap";
          }));
}

std::vector<fs::path> RawSubject::one_map(std::vector<const Image*> chosen,
                                          const CohortRun& run) const {
  std::set directions = {Sidecar(run.bold).text("PhaseEncodingDirection")};
  for (const Image* image : chosen) {
    if (field_kind(image->name) == 0)
      directions.insert(Sidecar(image->file).text("PhaseEncodingDirection"));
  }
  // Converters give the maps of all sessions one identifier.
  const Image& best = *std::ranges::min(chosen, {}, [&](const Image* image) {
    const int kind = field_kind(image->name);
    return std::tuple(kind == 0 && directions.size() == 1,
                      image->name.value("ses") != run.name.value("ses"), kind);
  });
  const int kind = field_kind(best.name);
  std::vector<fs::path> files;
  for (const Image& image : images_) {
    const bool is_part =
        kind == 0
            ? std::ranges::count(chosen, &image) > 0 && field_kind(image.name) == 0 &&
                  image.name.value("ses") == best.name.value("ses")
            : image.name.stem() == best.name.stem() &&
                  (field_kind(image.name) == kind || image.name.suffix.starts_with("magnitude"));
    if (is_part) files.push_back(image.file);
  }
  return files;
}

}  // namespace numerus::imaging
