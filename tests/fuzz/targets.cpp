#include <array>
#include <stdexcept>

#include <zip.h>

#include "neuromarker/study/plan.hpp"
#include "numerus/analysis/connectomes.hpp"
#include "numerus/analysis/cpm_model.hpp"
#include "numerus/analysis/cpm_shards.hpp"
#include "numerus/analysis/nodes.hpp"
#include "numerus/imaging/bids.hpp"
#include "numerus/imaging/cohort.hpp"
#include "numerus/imaging/connectome.hpp"
#include "numerus/stats/formula.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/npy_rows.hpp"
#include "numerus/tables/table.hpp"
#include "targets.hpp"

namespace numerus::fuzz {
namespace {

/// Goes on to the next reader of the same bytes if this one refuses them.
template <class Read>
void attempt(Read read) {
  try {
    static_cast<void>(read());
  } catch (const InputError&) {
    return;
  }
}

void as_table(const std::string& source, tables::TableOptions options = {}) {
  options.threads = 1;
  const tables::Table table = tables::read_table(source, options);
  for (std::size_t column = 0; column < std::min<std::size_t>(table.column_count(), 6); ++column) {
    attempt([&] { return table.scores(column); });
    attempt([&] { return table.categories(column); });
    attempt([&] { return table.column(table.name(column) + "x"); });
  }
  static_cast<void>(table.line(table.row_count() - 1));
}

void as_anything(const std::string& source) {
  attempt([&] { as_table(source); });
  attempt([&] { return tables::read_array(source, 1); });
  attempt([&] { return analysis::ConnectomeStack(source, {.threads = 1}).read({0}); });
}

void text(std::string_view bytes) {
  const std::string file = saved("table.csv", bytes);
  as_anything(file);
  attempt([&] { return analysis::read_node_table(file, {"1", "2"}); });
  attempt([&] { return imaging::load_atlas("seeds/image/atlas.nii", {.names_file = file}); });
  attempt([&] { return imaging::read_motion(file, imaging::MotionFormat::afni); });
  attempt(
      [&] { return analysis::read_connectomes({{{file}}}, {.timeseries = true, .threads = 1}); });
}

void expression(std::string_view bytes) {
  const std::vector<std::string> parts = pieces(bytes, 3);
  const std::string left = saved("left.csv", parts[1]);
  attempt([&] { as_table(left, {.derive = {parts[0]}}); });
  as_table(left, {.where = {parts[0]}, .join = {saved("right.csv", parts[2])}, .id = "id"});
}

/// The XML is zipped here, since a changed archive would seldom pass its checksums.
void xlsx(std::string_view bytes) {
  static constexpr std::array names = {"_rels/.rels",     "xl/_rels/workbook.xml.rels",
                                       "xl/workbook.xml", "xl/sharedStrings.xml",
                                       "xl/styles.xml",   "xl/worksheets/sheet1.xml"};
  const std::vector<std::string> parts = pieces(bytes, names.size());
  zip_t* const archive = zip_open("book.xlsx", ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (std::size_t k = 0; k < names.size(); ++k) {
    zip_file_add(archive, names[k], zip_source_buffer(archive, parts[k].data(), parts[k].size(), 0),
                 0);
    zip_set_file_compression(archive, k, ZIP_CM_STORE, 0);
  }
  zip_close(archive);
  as_table("book.xlsx");
}

void npy(std::string_view bytes) {
  const std::string file = saved("array.npy", bytes);
  as_anything(file);
  const tables::NpyRows rows(file);
  if (rows.row_count() == 0 || rows.column_count() == 0) return;
  arma::fmat piece;
  rows.read({rows.row_count() - 1}, rows.column_count() / 2, 1, piece);
}

void mat(std::string_view bytes) {
  const std::vector<std::string> parts = pieces(bytes, 2);
  // Version 7.3 is parsed by the HDF5 library.
  if (parts[1].size() > 125 && (parts[1][124] == 2 || parts[1][125] == 2)) return;
  as_anything(saved("data.mat", parts[1]) + ":" + parts[0]);
}

void image(std::string_view bytes) {
  const std::string file = saved("image.nii", bytes);
  attempt([&] { return imaging::load_atlas(file); });
  attempt([&] { return imaging::read_transform({file})({1, 2, 3}); });
}

void scan(std::string_view bytes) {
  static const imaging::Atlas volume = imaging::load_atlas("seeds/image/atlas.nii");
  static const imaging::Atlas dense = imaging::load_atlas("seeds/image/atlas.dlabel.nii");
  const std::string file = saved("scan.nii", bytes);
  const imaging::Atlas& atlas = imaging::read_header(file).is_cifti() ? dense : volume;
  static_cast<void>(imaging::run_connectome({.scan = file}, atlas, {.threads = 1}));
}

void confounds(std::string_view bytes) {
  imaging::check_run({.scan = "seeds/scan/scan.nii", .confounds = saved("confounds.tsv", bytes)},
                     {.strategy = "none", .confounds = {"all"}});
}

void transform(std::string_view bytes) {
  for (const char* name : {"affine.txt", "affine.mat"}) {
    attempt([&] { return imaging::read_transform({saved(name, bytes)})({1, 2, 3}); });
  }
}

void formula(std::string_view bytes) {
  static_cast<void>(stats::parse_formula(bytes, {"y", "a", "b", "x", "odd name"}));
}

void names(std::string_view bytes) {
  const std::vector<std::string> parts = pieces(bytes, 4);
  if (const auto name = imaging::parse_bids_name(parts[0])) {
    if (name->text() != std::filesystem::path(parts[0]).filename().string())
      throw std::logic_error("a BIDS name changed");
  }
  attempt([&] { return imaging::find_run_files("data/" + parts[0]); });
  attempt([&] { return tables::ids_in_paths({parts[0], parts[1]}); });
  attempt([&] { return tables::match_files({parts[0], parts[1]}, {parts[2], parts[2] + "0"}); });
  attempt([&] { return imaging::select_labels({1, 2, 3, 9}, " " + parts[3], "atlas.nii"); });
}

/// A raw run's sidecar, and then the name and the sidecar of an image that may be its field map.
void sidecar(std::string_view bytes) {
  const std::vector<std::string> parts = pieces(bytes, 3);
  std::filesystem::remove_all("raw");
  for (const char* kind : {"anat", "fmap", "func"})
    std::filesystem::create_directories(std::string("raw/sub-1/") + kind);
  saved("raw/sub-1/anat/sub-1_T1w.nii", "");
  const std::string run = saved("raw/sub-1/func/sub-1_task-a_bold.nii", "");
  saved("raw/sub-1/func/sub-1_task-a_bold.json", parts[0]);
  if (parts[1].size() < 200 && parts[1].find('/') == std::string::npos) {
    saved("raw/sub-1/fmap/sub-1_" + parts[1] + ".nii", "");
    saved("raw/sub-1/fmap/sub-1_" + parts[1] + ".json", parts[2]);
  }
  attempt([] { return imaging::find_cohort("raw", {.raw = true}); });
  const imaging::Sidecar values(run);
  attempt([&] { return values.number("RepetitionTime"); });
  attempt([&] { return values.numbers("SliceTiming"); });
  attempt([&] { return values.text("SliceEncodingDirection"); });
}

void model(std::string_view bytes) {
  static_cast<void>(analysis::read_model_file(saved("model.json", bytes)));
}

void mask(std::string_view bytes) {
  static_cast<void>(analysis::read_masks(saved("mask.tsv", bytes), ""));
}

void shard(std::string_view bytes) {
  std::filesystem::create_directory("shards");
  saved("shards/1-of-1.json", bytes);
  static_cast<void>(analysis::find_sharded_run("."));
}

void study(std::string_view bytes) {
  static_cast<void>(neuromarker::study::read_plan(saved("study.toml", bytes)));
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all = {{"text", text},
                                                    {"expression", expression},
                                                    {"xlsx", xlsx},
                                                    {"npy", npy},
                                                    {"mat", mat},
                                                    {"image", image},
                                                    {"scan", scan},
                                                    {"confounds", confounds},
                                                    {"transform", transform},
                                                    {"formula", formula},
                                                    {"names", names},
                                                    {"sidecar", sidecar},
                                                    {"model", model},
                                                    {"mask", mask},
                                                    {"shard", shard},
                                                    {"study", study},
                                                    {"safetensors", safetensors}};
  return all;
}

}  // namespace numerus::fuzz
