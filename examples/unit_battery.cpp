// Puts a toy network through the number-unit battery. Its first unit counts, and its second sums
// the area.
#include <cstdio>

#include <armadillo>
#include <numerus/probes/battery.hpp>
#include <numerus/stimuli/images.hpp>

int main() try {
  using namespace numerus;
  // Image k shows kind k modulo 8: four numbers in each of two sets.
  const auto kinds =
      stimuli::balanced_design({stimuli::Set::standard, stimuli::Set::same_area}, {2, 4, 8, 16}, 1);
  const auto area_of = [&](arma::uword image) {
    stimuli::ImageCues cues;
    stimuli::render_image(kinds[image % 8], {}, image, nullptr, &cues);
    return cues.area;
  };
  probes::Protocol protocol = {.layers = {"toy"}, .cues = {"area"}};
  protocol.design = {{2, 4, 8, 16}, arma::ucube(4, 2, 20)};
  for (arma::uword k = 0; k < 160; ++k) protocol.design.images[k] = k;
  protocol.fresh = {protocol.design.numbers, protocol.design.images + 160};

  probes::Subject network = {{.layers = {2}}};
  network.source.read = [&](const arma::uvec& images, arma::uword first, arma::uword count,
                            arma::fmat& responses) {
    arma::fmat all(2, images.n_elem);
    for (arma::uword k = 0; k < images.n_elem; ++k) {
      all(0, k) = kinds[images[k] % 8].number + RandomStream(1, "noise", images[k]).normal();
      all(1, k) = area_of(images[k]);
    }
    responses = all.rows(first, first + count - 1);
  };
  network.cues = [&](const arma::uvec& images) {
    arma::mat areas(images.n_elem, 1);
    for (arma::uword k = 0; k < images.n_elem; ++k) areas[k] = area_of(images[k]);
    return areas;
  };
  const probes::Measures found = run_battery(protocol, network);
  for (const arma::uword unit : found.units[0].selective.units)
    std::printf("unit %d is selective for number\n", static_cast<int>(unit));
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
