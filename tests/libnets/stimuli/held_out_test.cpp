#include <set>
#include <vector>

#include <gmock/gmock.h>

#include "numerus/stimuli/images.hpp"

namespace numerus::stimuli {
namespace {

std::set<std::vector<float>> distinct_images(Set set, std::size_t number, const char* purpose) {
  std::set<std::vector<float>> images;
  std::vector<float> pixels(784);
  for (std::uint64_t index = 0; index < 4000; ++index) {
    render_image({set, number}, {.purpose = purpose}, index, pixels.data());
    images.insert(pixels);
  }
  return images;
}

TEST(HeldOutImages, AreNeverDrawnForAnotherPurpose) {
  for (const Set set :
       {Set::squares, Set::equal_squares, Set::rectangles, Set::equal_area_rectangles}) {
    for (const std::size_t number : {1, 2}) {
      const auto held_out = distinct_images(set, number, "test");
      for (const char* purpose : {"training", "validation"}) {
        for (const auto& image : distinct_images(set, number, purpose)) {
          ASSERT_FALSE(held_out.contains(image)) << set_info(set).name << " " << purpose;
        }
      }
    }
  }
}

TEST(HeldOutImages, AreAQuarterOfAll) {
  // A square of 3 has 22 x 22 places; the binomial SD is 9.5.
  const std::size_t held_out = distinct_images(Set::equal_squares, 1, "test").size();
  EXPECT_NEAR(held_out, 121, 30);
  EXPECT_NEAR(held_out + distinct_images(Set::equal_squares, 1, "training").size(), 484, 1);
}

}  // namespace
}  // namespace numerus::stimuli
