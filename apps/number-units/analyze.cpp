#include "number-units/run.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/progress.hpp"
#include "number-units/live_network.hpp"
#include "number-units/results.hpp"
#include "numerus/core/error.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/loan.hpp"
#include "numerus/tables/npy_rows.hpp"

namespace numerus::units {
namespace {

// In the design of the thesis, each layer keeps 37 MB of responses for its readouts.
constexpr std::size_t most_layers = 12;

struct AnalyzeOptions {
  networks::StudyOptions study;
  /// One for each layer, which is named after its file.
  std::vector<std::filesystem::path> activations;
  std::string cues;
  LiveOptions live;
  double alpha = probes::default_alpha;
};

struct SavedLayer {
  std::filesystem::path file;
  tables::NpyRows array;
};

/// "conv5" for conv5.npy or conv5.npy.gz.
std::string layer_name(std::filesystem::path file) {
  if (const auto lent = tables::find_loan(file); lent && !lent->key.value_or("").empty())
    return *lent->key;
  if (file.extension() == ".gz") file.replace_extension();
  return file.stem();
}

SavedLayer open_layer(const std::filesystem::path& file, const std::string& cues,
                      std::size_t images) {
  SavedLayer layer = {file, tables::NpyRows(file)};
  const std::vector<std::size_t>& shape = layer.array.shape();
  if (shape.front() == images) return layer;
  const auto axis = std::ranges::find(shape, images);
  throw InputError(
      {.file = file,
       .cause = fmt::format("its shape is ({}), so it holds responses to {}, but {} lists {}",
                            fmt::join(shape, ", "), counted(shape.front(), "image"), cues,
                            grouped(images)),
       .remedy = axis == shape.end()
                     ? "Save one response for each row of the cue table, in its order."
                     : fmt::format("Put the images first: numpy.moveaxis(array, {}, 0).",
                                   axis - shape.begin())});
}

void read_finite(const SavedLayer& layer, const arma::uvec& images, arma::uword first,
                 arma::uword count, arma::fmat& responses) {
  layer.array.read(images, first, count, responses);
  if (responses.is_finite()) return;
  const auto place = static_cast<arma::uword>(
      std::ranges::find_if(responses, [](float value) { return !std::isfinite(value); }) -
      responses.begin());
  throw InputError({.file = layer.file,
                    .place = fmt::format("image {} (counted from 1), unit {} (from 0)",
                                         images[place / count] + 1, first + place % count),
                    .cause = "the response is not a finite 32-bit number",
                    .remedy = "If the network overflowed, run it and save it in float32."});
}

/// A file in Fortran order or gzipped is costly to come back to, so few units are read at once,
/// with all their images.
probes::UnitSource saved_source(const std::shared_ptr<const std::vector<SavedLayer>>& layers,
                                arma::uword images) {
  constexpr arma::uword most_values = 40'000'000;
  probes::UnitSource source = {.images_at_once = std::min<arma::uword>(images, most_values / 1024)};
  source.units_at_once = most_values / source.images_at_once;
  for (const SavedLayer& layer : *layers) source.layers.push_back(layer.array.column_count());
  source.read = [layers](const arma::uvec& rows, arma::uword first, arma::uword count,
                         arma::fmat& responses) {
    responses.set_size(count, rows.n_elem);
    arma::uword start = 0;
    for (const SavedLayer& layer : *layers) {
      const arma::uword low = std::max(first, start);
      const arma::uword end =
          std::min<arma::uword>(first + count, start + layer.array.column_count());
      if (low + count == end) return read_finite(layer, rows, low - start, count, responses);
      if (low < end) {
        arma::fmat part;
        read_finite(layer, rows, low - start, end - low, part);
        responses.rows(low - first, end - first - 1) = part;
      }
      start += layer.array.column_count();
    }
  };
  return source;
}

/// The right count of rows in the wrong order looks like a network that sees nothing.
void note_unrelated_layers(Results& results) {
  for (std::size_t k = 0; k < results.protocol.layers.size(); ++k) {
    const probes::LayerUnits& layer = results.shown().units[k];
    const double by_chance = results.protocol.alpha * (layer.units - layer.constant);
    if (layer.with_number_effect > 3 * by_chance) continue;
    results.notes.push_back(
        fmt::format("In {}, hardly more units respond to number than chance would give. Check that "
                    "its rows are in the order of the cue table.",
                    results.protocol.layers[k]));
  }
}

/// Sets the protocol, network, notes and inputs of `results`.
Subject saved_subject(const AnalyzeOptions& options, Results& results) {
  const auto table = std::make_shared<CueTable>(read_cue_table(options.cues));
  table->protocol.alpha = options.alpha;
  results = {.protocol = table->protocol, .notes = table->notes, .inputs = options.activations};
  results.inputs.push_back(tables::source_file(options.cues));
  const auto layers = std::make_shared<std::vector<SavedLayer>>();
  for (const std::filesystem::path& file : options.activations) {
    const std::string name = layer_name(file);
    if (std::ranges::count(results.protocol.layers, name) > 0) {
      throw UsageError("[[activations]] names each layer after its file, and two are " + name);
    }
    results.protocol.layers.push_back(name);
    layers->push_back(open_layer(file, options.cues, table->cues.n_rows));
  }
  results.network =
      "We read a network's saved responses to " + counted(table->cues.n_rows, "image");
  return {saved_source(layers, table->protocol.design.images.n_elem),
          [table](const arma::uvec& images) { return arma::mat(table->cues.rows(images)); }};
}

void analyze(const AnalyzeOptions& options, const Invocation& invocation) {
  const bool is_live = !options.live.responses.empty();
  if (!is_live && (options.activations.empty() || options.cues.empty())) {
    throw UsageError("Give [[responses]], or both [[activations]] and [[cues]].");
  }
  Results results = {.protocol = {.alpha = options.alpha}};
  const Subject subject = is_live ? live_subject(options.live, options.study, results)
                                  : saved_subject(options, results);
  const std::vector<std::string>& layers = results.protocol.layers;
  if (layers.size() > most_layers) {
    throw UsageError(fmt::format("[[{}]] takes at most {} layers",
                                 is_live ? "responses" : "activations", most_layers));
  }
  results.network += fmt::format(", and tested the {} {}.", layers.size() == 1 ? "layer" : "layers",
                                 fmt::join(layers, ", "));

  networks::Study study("numerus number-units analyze", options.study, invocation);
  app::ProgressLine line("Responses");
  results.main.seeds = {run_battery(results.protocol, subject,
                                    {.seed = options.study.seed,
                                     .threads = options.study.compute.threads,
                                     .progress = line.callback()})};
  line.erase();
  if (!is_live) note_unrelated_layers(results);
  publish(study, results);
}

}  // namespace

void add_alpha(app::Command& command, double& alpha) {
  command.option("alpha", alpha, "The level of each of the ANOVA's three tests").above(0).below(1);
}

void add_analyze(app::Command& root, bool takes_functions) {
  app::Command& command =
      root.subcommand("analyze", "Run the same tests on any network's responses");
  auto& options = command.make<AnalyzeOptions>();
  Option activations =
      command.file("activations", options.activations,
                   "A .npy file for each layer, with the images along its first axis");
  Option cues = command.file("cues", options.cues, "The cues.tsv that came with the images");
  if (takes_functions) {
    LiveOptions& live = options.live;
    command
        .option("responses", live.responses,
                "In place of those two: a function from an array of images x side x side to an "
                "array of responses, or to a dict of one for each layer",
                "FUNCTION")
        .or_name()
        .excludes("activations", "cues");
    networks::add_numbers(command, live.numbers).default_text("1,2,4,...,30").needs("responses");
    command.option("images", live.images, "Images for each set and number. As many again are fresh")
        .range(2, 10'000)
        .needs("responses");
    command.option("side", live.side, "Pixels along an image").range(8, 1024).needs("responses");
    command.option("batch", live.batch, "Images in each call of the function")
        .range(1, 1024)
        .needs("responses");
    command.flag("noisy", live.noisy, "The responses are random on purpose, so do not check them")
        .needs("responses");
  } else {
    activations.required();
    cues.required();
    options.study.out = "number-units-analysis";
  }
  networks::add_output_options(command, options.study);
  add_seed(command, options.study.seed);
  add_alpha(command, options.alpha);
  command.example(
      "numerus number-units stimuli --numbers 1,4,16 --images 8 --side 32 --out pixels");
  command.example(
      "numerus number-units analyze --activations pixels/images.npy --cues pixels/cues.tsv");
  command.on_run([&options](const Invocation& invocation) { analyze(options, invocation); });
}

}  // namespace numerus::units
