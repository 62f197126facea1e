#include "numerus/cohort/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/core/threads.hpp"
#include "numerus/core/version.hpp"
#include "numerus/imaging/nifti.hpp"
#include "numerus/imaging/simulate.hpp"
#include "numerus/preprocess/simulate.hpp"
#include "numerus/store/json.hpp"
#include "numerus/tables/tsv.hpp"

#include "numerus/core/lists.hpp"

namespace numerus::cohort {

namespace {

using imaging::SimulatedBrain;

constexpr const char* raw_space = "Simulated";

struct Person {
  std::string id;
  double trait = 0;
  double restlessness = 1;
  std::uint64_t age = 0;
  const char* sex = "";
  double score = 0;
};

/// Motion, age and sex have nothing to do with the score.
Person simulate_person(const ScanSimulation& options, std::size_t index) {
  RandomStream random(options.seed, "person", index);
  Person person{.id = simulated_id(index, options.people_before + options.subjects),
                .trait = random.normal(),
                .restlessness = std::exp(0.45 * random.normal()),
                .age = 18 + random.below(23),
                .sex = random.below(2) == 0 ? "F" : "M"};
  person.score = std::round(1000 + 150 * (0.9 * person.trait + 0.44 * random.normal())) / 10;
  return person;
}

void write_atlas(const SimulatedBrain& brain, const ScanSimulation& options,
                 const OutputFolder& out) {
  imaging::write_volume(out.file(options.folder / "atlas.nii.gz"), brain.grid, brain.labels,
                        imaging::DataType::int16);
  out.write(options.folder / "atlas.json",
            json_text({{"Space", options.raw ? raw_space : options.space}}));
  tables::TsvWriter names({"index", "name"});
  for (std::size_t i = 0; i < brain.node_names.size(); ++i) names.row(i + 1, brain.node_names[i]);
  out.write(options.folder / "atlas.tsv", names.text());

  tables::TsvWriter edges({"node_1", "node_2", "tail"});
  for (const bool rising : {true, false}) {
    const std::vector<std::size_t>& nodes = rising ? brain.rising : brain.falling;
    for (std::size_t i = 0; options.effect != 0 && i < nodes.size(); ++i) {
      for (std::size_t j = i + 1; j < nodes.size(); ++j) {
        edges.row(nodes[i] + 1, nodes[j] + 1, rising ? "positive" : "negative");
      }
    }
  }
  out.write(options.folder / "planted_edges.tsv", edges.text());
}

/// The run's path, up to the entities that its files do not share.
std::string run_stem(const ScanSimulation& options, const Person& person, std::size_t scan) {
  const std::string session = fmt::format("ses-{}", scan / options.runs + 1);
  const std::string run = options.runs > 1 ? fmt::format("_run-{}", scan % options.runs + 1) : "";
  return options.sessions > 1
             ? fmt::format("{0}/{1}/func/{0}_{1}_task-rest{2}", person.id, session, run)
             : fmt::format("{0}/func/{0}_task-rest{1}", person.id, run);
}

void write_run(const SimulatedBrain& brain, const imaging::RunSimulation& run, RandomStream random,
               const std::string& stem, const std::string& space, const OutputFolder& out) {
  const std::string in_space = fmt::format("{}_space-{}", stem, space);
  imaging::NiftiWriter scan(
      out.file(in_space + "_desc-preproc_bold.nii.gz"), brain.grid,
      {.volumes = run.volumes, .tr_seconds = run.tr_seconds, .type = imaging::DataType::int16});
  const imaging::SimulatedConfounds confounds = imaging::simulate_run(
      brain, run, random, [&](std::span<const float> volume) { scan.write(volume); });
  scan.commit();
  out.write(in_space + "_desc-preproc_bold.json",
            json_text({{"RepetitionTime", run.tr_seconds}, {"TaskName", "rest"}}));
  out.write(stem + "_desc-confounds_timeseries.tsv",
            tables::tsv_text(confounds.names, confounds.values));

  auto mask = collect<float>(
      brain.tissues, [](imaging::Tissue tissue) { return tissue != imaging::Tissue::outside; });
  imaging::write_volume(out.file(in_space + "_desc-brain_mask.nii.gz"), brain.grid, mask,
                        imaging::DataType::uint8);
}

void save(const preprocess::Volume& volume, imaging::DataType type,
          const std::filesystem::path& name, const OutputFolder& out) {
  imaging::write_volume(out.file(name), volume.grid, volume.values, type);
}

void write_template(const std::filesystem::path& folder, const OutputFolder& out) {
  const preprocess::Template head = preprocess::simulated_template();
  const std::string stem = folder / fmt::format("tpl-{}", raw_space);
  save(head.image, imaging::DataType::float32, stem + "_T1w.nii.gz", out);
  save(preprocess::to_volume(head.image.grid, head.brain), imaging::DataType::uint8,
       stem + "_desc-brain_mask.nii.gz", out);
  out.write(folder / ".bidsignore", "atlas.*\nplanted_edges.tsv\ntpl-*\n");
}

void write_raw_anatomy(const preprocess::SimulatedHead& head, const std::filesystem::path& folder,
                       const std::string& id, const OutputFolder& out) {
  save(head.t1(), imaging::DataType::int16, folder / id / "anat" / (id + "_T1w.nii.gz"), out);
  const std::string field = folder / id / "fmap" / id;
  save(head.field_hz(), imaging::DataType::float32, field + "_fieldmap.nii.gz", out);
  save(head.magnitude(), imaging::DataType::int16, field + "_magnitude.nii.gz", out);
  out.write(field + "_fieldmap.json", json_text({{"Units", "Hz"}, {"B0FieldIdentifier", "field"}}));
}

void write_raw_run(const preprocess::SimulatedHead& head, const SimulatedBrain& brain,
                   const imaging::RunSimulation& run, RandomStream random, const std::string& stem,
                   const OutputFolder& out) {
  imaging::NiftiWriter scan(
      out.file(stem + "_bold.nii.gz"), preprocess::SimulatedHead::run_grid(),
      {.volumes = run.volumes, .tr_seconds = run.tr_seconds, .type = imaging::DataType::int16});
  head.run(brain, run, random, [&](std::span<const float> volume) { scan.write(volume); });
  scan.commit();
  out.write(stem + "_bold.json",
            json_text({{"RepetitionTime", run.tr_seconds},
                       {"TaskName", "rest"},
                       {"PhaseEncodingDirection", "j"},
                       {"TotalReadoutTime", preprocess::SimulatedHead::readout_seconds},
                       {"B0FieldSource", "field"}}));
}

}  // namespace

std::string simulated_id(std::size_t index, std::size_t people) {
  const std::size_t digits = std::max<std::size_t>(2, std::to_string(people).size());
  return fmt::format("sub-{:0{}}", index + 1, digits);
}

std::vector<double> simulate_scans(const ScanSimulation& options, const OutputFolder& out,
                                   const Progress& progress) {
  if (!std::ranges::all_of(options.space, [](unsigned char c) { return std::isalnum(c) != 0; }))
    throw UsageError("[[space]] goes into file names, and takes only letters and digits.");
  const SimulatedBrain brain =
      imaging::simulate_brain(options.nodes, options.voxel_mm, options.seed);
  write_atlas(brain, options, out);
  if (options.raw) write_template(options.folder, out);
  const Json generator = {{"Name", "numerus fmri simulate"}, {"Version", version()}};
  out.write(options.folder / "dataset_description.json",
            json_text({{"Name", "A simulated cohort"},
                       {"BIDSVersion", "1.9.0"},
                       {"DatasetType", options.raw ? "raw" : "derivative"},
                       {"GeneratedBy", Json::array({generator})}}));
  std::vector<Person> people;
  std::vector<double> traits;
  tables::TsvWriter participants({"participant_id", "age", "sex", "score"});
  for (std::size_t index = 0; index < options.subjects; ++index) {
    const Person& person =
        people.emplace_back(simulate_person(options, options.people_before + index));
    traits.push_back(person.trait);
    participants.row(person.id, person.age, person.sex, person.score);
  }
  out.write(options.folder / "participants.tsv", participants.text());

  const std::size_t scans = options.sessions * options.runs;
  const auto write_scan = [&](std::size_t index, unsigned) {
    const Person& person = people[index / scans];
    const imaging::RunSimulation run = {.volumes = options.volumes,
                                        .tr_seconds = options.tr_seconds,
                                        .trait = options.effect * person.trait,
                                        .restlessness = person.restlessness};
    const RandomStream random(options.seed, "run", options.people_before * scans + index);
    const std::string stem = options.folder / run_stem(options, person, index % scans);
    if (!options.raw) return write_run(brain, run, random, stem, options.space, out);
    const preprocess::SimulatedHead head(
        RandomStream(options.seed, "head", options.people_before + index / scans));
    if (index % scans == 0) write_raw_anatomy(head, options.folder, person.id, out);
    write_raw_run(head, brain, run, random, stem, out);
  };
  parallel_for(people.size() * scans, options.threads, write_scan, progress);
  return traits;
}

void declare(OptionSet& set, ScanSimulation& cohort) {
  set.option("subjects", cohort.subjects, "How many subjects to make").range(1, 100000);
  set.option("sessions", cohort.sessions, "Sessions of each").range(1, 100);
  set.option("runs", cohort.runs, "Runs in each session").range(1, 100);
  set.option("volumes", cohort.volumes, "Volumes in each run").range(20, 10000);
  set.option("tr", cohort.tr_seconds, "The repetition time", "SECONDS").range(0.3, 5);
  set.option("nodes", cohort.nodes, "How many nodes to make, an even number").range(20, 2000);
  set.option("voxel_size", cohort.voxel_mm, "Side of a voxel", "MM").range(2, 20);
  set.option("space", cohort.space, "The template space that the files name", "SPACE");
  set.flag("raw", cohort.raw, "Write raw BIDS, with T1 scans, field maps and a template")
      .excludes("space", "sessions");
  set.option("effect_scale", cohort.effect, "Multiplies the planted effect, by 0 (none) to 3")
      .range(0, 3);
  add_seed(set, cohort.seed);
  add_threads(set, cohort.threads);
}

}  // namespace numerus::cohort
