// For stimuli.sh: microseconds an image on one thread, over all the numbers that a set holds.

#include <chrono>
#include <cstdio>
#include <numeric>

#include "numerus/stimuli/images.hpp"

namespace {

using namespace numerus::stimuli;

double microseconds(const SetInfo& info, std::size_t side, bool with_cues) {
  std::vector<std::size_t> numbers(info.most_objects);
  std::iota(numbers.begin(), numbers.end(), 1);
  const std::vector<Stimulus> design = balanced_design({info.set}, numbers, 120 / numbers.size());
  std::vector<float> pixels(design.size() * side * side);
  std::vector<ImageCues> cues(design.size());
  constexpr std::size_t batches = 10;
  const auto began = std::chrono::steady_clock::now();
  for (std::size_t batch = 0; batch < batches; ++batch) {
    render_batch(design, {.side = side, .threads = 1}, batch * design.size(), pixels.data(),
                 with_cues ? cues.data() : nullptr);
  }
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - began;
  return time.count() / static_cast<double>(batches * design.size());
}

}  // namespace

int main() {
  std::printf("%-22s %10s %10s %10s\n", "microseconds", "full size", "with cues", "96 pixels");
  for (const SetInfo& info : all_sets()) {
    std::printf("%-22s %10.1f %10.1f", std::string(info.name).c_str(),
                microseconds(info, info.side, false), microseconds(info, info.side, true));
    if (!info.is_binary) std::printf(" %10.1f", microseconds(info, 96, false));
    std::printf("\n");
  }
}
