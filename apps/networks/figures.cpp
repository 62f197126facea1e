#include "networks/figures.hpp"

#include <algorithm>
#include <numeric>

#include "report/picture.hpp"

#include "numerus/core/lists.hpp"

namespace numerus::networks {
namespace {

void add_curve(app::Plot& plot, const nets::History& history, double nets::Epoch::* figure,
               double scale, const app::Style& style) {
  std::vector<double> epochs(history.size());
  std::iota(epochs.begin(), epochs.end(), 1.0);
  auto values =
      collect<double>(history, [&](const nets::Epoch& epoch) { return scale * (epoch.*figure); });
  if (history.size() == 1) {
    plot.points(epochs, values, style);
  } else {
    plot.line(epochs, values, style);
  }
}

}  // namespace

app::Plot loss_curves(const std::vector<NamedHistory>& models, const std::string& loss,
                      app::Size size) {
  app::Plot plot({.label = "Epoch", .whole_numbers = true}, {.label = loss, .log = true}, size);
  for (std::size_t k = 0; k < models.size(); ++k) {
    const std::string color = app::color::series(k);
    add_curve(plot, models[k].history, &nets::Epoch::training_loss, 1,
              {.color = color, .dashed = true, .size = 0.6});
    add_curve(plot, models[k].history, &nets::Epoch::validation_loss, 1,
              {.label = models[k].label, .color = color});
  }
  return plot;
}

app::Plot accuracy_curves(const std::vector<NamedHistory>& models, app::Size size) {
  app::Plot plot({.label = "Epoch", .whole_numbers = true},
                 {.label = "Validation accuracy (%)", .high = 100}, size);
  for (std::size_t k = 0; k < models.size(); ++k) {
    add_curve(plot, models[k].history, &nets::Epoch::validation_accuracy, 100,
              {.label = models[k].label, .color = app::color::series(k), .size = 0.8});
  }
  return plot;
}

std::string ordered_color(std::size_t index, std::size_t count) {
  // Lightness rises all the way, so the order survives gray print and color blindness.
  const std::vector<app::Rgb> ramp = {
      {20, 20, 120}, {106, 10, 168}, {177, 42, 144}, {225, 100, 98}, {250, 176, 50}};
  return app::hex_color(app::ramp_color(ramp, index, count));
}

}  // namespace numerus::networks
