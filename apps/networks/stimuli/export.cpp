#include "networks/stimuli/export.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include <fmt/format.h>

#include "cli/progress.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/npy_rows.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::app {
namespace {

/// The images from `first` on that are in memory.
struct ImageChunk {
  std::size_t first = 0;
  std::vector<stimuli::Stimulus> design;
  std::vector<float> pixels;
  std::vector<stimuli::ImageCues> cues;
};

std::vector<std::uint8_t> gray_levels(std::span<const float> values) {
  std::vector<std::uint8_t> levels(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): no value is negative, and lround is slow.
    levels[k] = static_cast<std::uint8_t>(255 * values[k] + 0.5F);
  }
  return levels;
}

/// Such as png/standard/07/000123.png, as the image loaders of most frameworks expect. Empty for an
/// image that gets no file.
std::string png_name(const ExportPlan& plan, std::size_t index) {
  if (index >= plan.png_files) return "";
  const stimuli::Stimulus& stimulus = plan.stimulus(index);
  return fmt::format("png/{}/{:02}/{:06}.png", stimuli::set_info(stimulus.set).name,
                     stimulus.number, index + 1);
}

tables::AtomicFile start_array(const ExportPlan& plan, PixelType type, const OutputFolder& out) {
  const std::filesystem::path file = out.file("images.npy");
  const bool is_float = type == PixelType::float32;
  const double needed = 1e-9 * plan.images * plan.side * plan.side * (is_float ? sizeof(float) : 1);
  const double available = 1e-9 * std::filesystem::space(file.parent_path()).available;
  if (needed > available) {
    throw InputError(
        {.file = out.path() / "images.npy",
         .cause = fmt::format("it would take {:.1f} GB, and {:.1f} GB are free", needed, available),
         .remedy = "Lower [[images]], or pass [[dtype uint8]] or [[no_npy]]."});
  }
  tables::AtomicFile array(file);
  array.write(tables::npy_header(is_float ? "<f4" : "|u1", {plan.images, plan.side, plan.side}));
  return array;
}

void append_pixels(const std::vector<float>& pixels, PixelType type, tables::AtomicFile& array) {
  if (type == PixelType::float32) return array.write(pixels.data(), pixels.size() * sizeof(float));
  const std::vector<std::uint8_t> levels = gray_levels(pixels);
  array.write(levels.data(), levels.size());
}

void write_png_files(const ImageChunk& chunk, const ExportPlan& plan, unsigned threads,
                     const OutputFolder& out) {
  if (chunk.first >= plan.png_files) return;
  const std::size_t count = std::min(chunk.design.size(), plan.png_files - chunk.first);
  parallel_for(count, threads, [&](std::size_t k, unsigned) {
    stop_if_interrupted();
    out.write(png_name(plan, chunk.first + k),
              png_bytes(gray_picture(&chunk.pixels[k * plan.side * plan.side], plan.side)));
  });
}

void append_cues(const ImageChunk& chunk, const ExportPlan& plan, tables::AtomicFile& table) {
  const bool has_ellipses = std::ranges::count(plan.sets, stimuli::Set::morphing_ellipse) > 0;
  std::vector<std::string> names = {"image", "set", "number"};
  for (const CueColumn& column : cue_columns) names.emplace_back(column.name);
  if (has_ellipses) names.emplace_back("elongation");
  names.emplace_back("file");

  tables::TsvWriter tsv(names);
  const std::size_t start = chunk.first == 0 ? 0 : tsv.text().size();
  for (std::size_t k = 0; k < chunk.design.size(); ++k) {
    const stimuli::Stimulus& stimulus = chunk.design[k];
    tsv.row(chunk.first + k + 1, stimuli::set_info(stimulus.set).name, stimulus.number);
    for (const CueColumn& column : cue_columns) tsv.add(chunk.cues[k].*column.value);
    if (has_ellipses) {
      tsv.add(stimulus.overrides.elongation.value_or(std::numeric_limits<double>::quiet_NaN()));
    }
    tsv.add(png_name(plan, chunk.first + k));
  }
  table.write(std::string_view(tsv.text()).substr(start));
}

/// Replaces the chunk with the one after it.
void render_next(const ExportPlan& plan, const stimuli::ImageOptions& options, ImageChunk& chunk) {
  constexpr std::size_t pixels_at_once = 4'000'000;
  const std::size_t each = plan.side * plan.side;
  chunk.first += chunk.design.size();
  const std::size_t count = std::min(pixels_at_once / each, plan.images - chunk.first);
  chunk.design.resize(count);
  chunk.pixels.resize(count * each);
  chunk.cues.resize(count);
  for (std::size_t k = 0; k < count; ++k) chunk.design[k] = plan.stimulus(chunk.first + k);
  stimuli::render_batch(chunk.design, options, chunk.first, chunk.pixels.data(), chunk.cues.data());
}

}  // namespace

SetStatistics::SetStatistics(stimuli::Set of)
    : set(of),
      with_number(cue_columns.size()),
      by_number(stimuli::set_info(stimuli::Set::standard).most_objects + 1, cue_columns.size()) {}

void SetStatistics::add(std::size_t number, const stimuli::ImageCues& cues) {
  arma::vec values(cue_columns.size());
  for (std::size_t cue = 0; cue < cue_columns.size(); ++cue) {
    values(cue) = cues.*cue_columns[cue].value;
  }
  with_number.add(values, number);
  by_number.add(arma::conv_to<arma::fvec>::from(values), arma::uvec{number}, 1);
}

arma::vec SetStatistics::numbers() const {
  return arma::conv_to<arma::vec>::from(arma::find(by_number.counts()));
}

arma::vec SetStatistics::means(std::size_t cue) const {
  const arma::vec all = by_number.means().row(cue).t();
  return all(arma::find(by_number.counts()));
}

Picture gray_picture(const float* pixels, std::size_t side) {
  return {side, side, gray_levels({pixels, side * side})};
}

std::vector<SetStatistics> export_images(const ExportPlan& plan, const StimuliOptions& options,
                                         const OutputFolder& out) {
  std::optional<tables::AtomicFile> array;
  if (!options.no_npy) array = start_array(plan, options.type, out);
  tables::AtomicFile table(out.file("cues.tsv"));
  std::vector<SetStatistics> statistics(plan.sets.begin(), plan.sets.end());
  ProgressLine line("Images");
  ImageChunk chunk;
  while (chunk.first + chunk.design.size() < plan.images) {
    render_next(plan, options.image, chunk);
    if (array) append_pixels(chunk.pixels, options.type, *array);
    write_png_files(chunk, plan, options.image.threads, out);
    append_cues(chunk, plan, table);
    for (std::size_t k = 0; k < chunk.design.size(); ++k) {
      std::ranges::find(statistics, chunk.design[k].set, &SetStatistics::set)
          ->add(chunk.design[k].number, chunk.cues[k]);
    }
    if (!line.update(chunk.first + chunk.design.size(), plan.images)) throw Canceled();
  }
  if (array) array->commit();
  table.commit();
  return statistics;
}

}  // namespace numerus::app
