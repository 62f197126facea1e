#include "number-units/drawn_design.hpp"

#include <memory>
#include <set>

#include <fmt/format.h>

#include "networks/stimuli/command.hpp"
#include "number-units/results.hpp"
#include "numerus/core/threads.hpp"

namespace numerus::units {
namespace {

/// One image of each kind. Image k shows kind k modulo their count, as in the `stimuli` command.
std::vector<stimuli::Stimulus> round_of(const std::vector<std::size_t>& numbers) {
  std::vector<stimuli::Stimulus> round =
      stimuli::balanced_design(app::number_unit_sets, numbers, 1);
  for (const double elongation : stimuli::ellipse_elongations()) {
    round.push_back({stimuli::Set::morphing_ellipse, 1, {.elongation = elongation}});
  }
  return round;
}

}  // namespace

std::vector<std::size_t> chosen_numbers(const std::vector<std::string>& texts, bool all) {
  std::set<std::size_t> numbers;
  for (const std::string& text : texts) {
    const auto [low, high] = networks::number_range(text);
    if (low < 1 || high > thesis_numbers) {
      throw UsageError(
          fmt::format("[[numbers]] must be from 1 to {}, not '{}'.", thesis_numbers, text));
    }
    for (std::size_t n = low; n <= high; ++n) numbers.insert(n);
  }
  for (std::size_t n = 1; texts.empty() && n <= thesis_numbers; ++n) {
    if (all || n == 1 || n % 2 == 0) numbers.insert(n);
  }
  if (numbers.size() < 2) throw UsageError("[[numbers]] needs two or more different numbers");
  return {numbers.begin(), numbers.end()};
}

Protocol drawn_protocol(const std::vector<std::size_t>& numbers, std::size_t repeats,
                        double alpha) {
  Protocol protocol = {.cues = {"area", "perimeter", "hull"},
                       .elongations = stimuli::ellipse_elongations(),
                       .alpha = alpha};
  for (const stimuli::Set set : app::number_unit_sets)
    protocol.sets.emplace_back(stimuli::set_info(set).name);
  protocol.design = {arma::conv_to<arma::vec>::from(numbers),
                     arma::ucube(numbers.size(), app::number_unit_sets.size(), repeats), true};
  arma::ucube& images = protocol.design.images;
  const arma::uword cells = images.n_elem_slice;
  const arma::uword round = cells + protocol.elongations.n_elem;
  for (arma::uword k = 0; k < images.n_elem; ++k) images[k] = k / cells * round + k % cells;
  protocol.fresh = protocol.design;
  protocol.fresh.images += repeats * round;
  for (arma::uword kind = cells; kind < round; ++kind) {
    protocol.ellipses.emplace_back(kind + round * arma::regspace<arma::uvec>(0, repeats - 1));
  }
  return protocol;
}

Subject drawn_subject(const std::vector<std::size_t>& numbers, const stimuli::ImageOptions& drawing,
                      const Responder& respond) {
  const std::vector<stimuli::Stimulus> round = round_of(numbers);
  const auto pixels = std::make_shared<arma::fmat>();
  Subject subject;
  subject.source.read = [=](const arma::uvec& images, arma::uword first, arma::uword count,
                            arma::fmat& responses) {
    pixels->set_size(drawing.side * drawing.side, images.n_elem);
    parallel_for(images.n_elem, drawing.threads, [&](std::size_t k, unsigned) {
      stimuli::render_image(round[images[k] % round.size()], drawing, images[k], pixels->colptr(k));
    });
    respond(*pixels, first, count, responses);
  };
  subject.cues = [=](const arma::uvec& images) {
    arma::mat table(images.n_elem, 3);
    parallel_for(images.n_elem, drawing.threads, [&](std::size_t k, unsigned) {
      stimuli::ImageCues cues;
      stimuli::render_image(round[images[k] % round.size()], drawing, images[k], nullptr, &cues);
      table.row(k) = {cues.area, cues.perimeter, cues.hull};
    });
    return table;
  };
  return subject;
}

}  // namespace numerus::units
