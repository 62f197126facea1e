#include "numerus/stimuli/images.hpp"

#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "libnets/stimuli/plain_image.hpp"
#include "support/errors.hpp"

namespace numerus::stimuli {
namespace {

using plain::draw;
using plain::Image;

TEST(Images, ShowTheirNumberAndHaveTheCuesOfTheirPixels) {
  for (const SetInfo& info : all_sets()) {
    const std::size_t count = info.is_binary ? 330 : 31;
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t number = index % (info.most_objects + 1);
      SCOPED_TRACE(testing::Message() << info.name << ", image " << index);
      const Image image = draw({info.set, number}, index);
      ASSERT_EQ(image.side, info.side);
      ASSERT_EQ(plain::blobs(image).size(), number);
      const plain::Blob pixels = plain::object_pixels(image);
      const plain::Box box(pixels);
      EXPECT_GT(std::min(box.left, box.top), 0);
      EXPECT_LT(std::max(box.right, box.bottom), image.side - 1);
      EXPECT_EQ(image.cues.area, pixels.size());
      EXPECT_NEAR(image.cues.perimeter, plain::perimeter(image, !info.is_binary), 1e-9);
      EXPECT_EQ(image.cues.hull, plain::hull(image));
      EXPECT_EQ(image.cues.density, number == 0 ? 0 : number / image.cues.hull);
      EXPECT_NEAR(image.cues.intensity,
                  std::accumulate(image.values.begin(), image.values.end(), 0.0), 1e-6);
    }
  }
}

TEST(Images, AtAnotherSizeAreMeansOfTheFullSize) {
  for (const SetInfo& info : all_sets()) {
    if (info.is_binary) continue;
    const Stimulus stimulus = {info.set, info.most_objects};
    const Image full = draw(stimulus, 3);
    for (const int side : {8, 48, 64, 96, 224, 227, 300}) {
      SCOPED_TRACE(testing::Message() << info.name << " at " << side);
      const Image image = draw(stimulus, 3, {.side = static_cast<std::size_t>(side)});
      double worst = 0;
      for (int k = 0; k < side * side; ++k) {
        const double mean = plain::mean_under(full, side, {k % side, k / side});
        worst = std::max(worst, std::abs(image.values[k] - mean));
      }
      EXPECT_LT(worst, 1e-5);  // Sums of up to 900 floats.
      EXPECT_GE(std::ranges::min(image.values), 0);
      EXPECT_LE(std::ranges::max(image.values), 1);
      EXPECT_EQ(image.cues.hull, full.cues.hull);
      EXPECT_NEAR(image.cues.intensity / (side * side),
                  full.cues.intensity / (full.side * full.side), 1e-6);
    }
  }
}

TEST(Images, InABatchEqualThoseDrawnAloneForAnyThreadCount) {
  const std::vector<Stimulus> design =
      balanced_design({Set::same_area, Set::uniform_dots, Set::size_shape_contrast}, {0, 3, 8}, 6);
  ASSERT_EQ(design.size(), 54);
  EXPECT_EQ(design[13].set, Set::uniform_dots);
  EXPECT_EQ(design[13].number, 3);
  for (const unsigned threads : {1, 3}) {
    const ImageOptions options = {.seed = 7, .purpose = "test", .side = 48, .threads = threads};
    std::vector<float> pixels(design.size() * 48 * 48, NAN);
    std::vector<ImageCues> cues(design.size());
    render_batch(design, options, 100, pixels.data());
    render_batch(design, options, 100, nullptr, cues.data());
    for (std::size_t k = 0; k < design.size(); ++k) {
      const Image alone = draw(design[k], 100 + k, options);
      EXPECT_TRUE(std::equal(alone.values.begin(), alone.values.end(), &pixels[k * 48 * 48]));
      EXPECT_EQ(cues[k].intensity, alone.cues.intensity);
      EXPECT_EQ(cues[k].hull, alone.cues.hull);
    }
  }
}

TEST(Images, ShareNoObjectAcrossSeedsPurposesIndexesSetsOrNumbers) {
  const Overrides points = {.radius = 1};
  const Stimulus five = {Set::standard, 5, points};
  std::set<std::pair<int, int>> places;
  for (const Image& image :
       {draw(five, 0), draw(five, 1), draw(five, 0, {.seed = 2}),
        draw(five, 0, {.purpose = "test"}), draw({Set::standard, 6, points}, 0),
        draw({Set::same_area, 5, points}, 0)}) {
    for (const auto [x, y] : plain::object_pixels(image)) places.emplace(x, y);
  }
  EXPECT_EQ(places.size(), 31);
}

TEST(Images, ReportProgressAndCanBeCanceled) {
  const std::vector<Stimulus> design(50, {Set::squares, 3});
  std::vector<ImageCues> cues(design.size());
  std::pair<std::size_t, std::size_t> last;
  const Progress note = [&](std::size_t done, std::size_t total) {
    last = {done, total};
    return true;
  };
  render_batch(design, {.progress = note}, 0, nullptr, cues.data());
  EXPECT_THAT(last, testing::Pair(50, 50));
  const ImageOptions stopping = {.progress = [](std::size_t, std::size_t) { return false; }};
  EXPECT_THROW(render_batch(design, stopping, 0, nullptr, cues.data()), Canceled);
}

TEST(Overrides, OfIntensityAndInversionKeepTheLayout) {
  for (const Set set : {Set::size_shape_contrast, Set::dots_size_contrast, Set::standard}) {
    const Image usual = draw({set, 6}, 1);
    const Image dim = draw({set, 6, {.intensity = 0.25}}, 1);
    const Image inverted = draw({set, 6, {.inverted = true}}, 1);
    for (std::size_t k = 0; k < usual.values.size(); ++k) {
      ASSERT_EQ(dim.values[k], usual.values[k] > 0 ? 0.25F : 0);
      ASSERT_EQ(inverted.values[k], 1 - usual.values[k]);
    }
    EXPECT_EQ(inverted.cues.area, usual.cues.area);
    EXPECT_EQ(dim.cues.intensity, usual.cues.area / 4);
  }
  EXPECT_EQ(draw({Set::standard, 0, {.inverted = true}}, 0).cues.intensity, 227 * 227);
}

TEST(Overrides, GiveTheRadiusOrTheTotalArea) {
  for (const Set set : {Set::standard, Set::same_perimeter, Set::dots_size}) {
    const auto blobs = plain::blobs(draw({set, 30, {.radius = 5.5}}, 0));
    ASSERT_EQ(blobs.size(), 30);
    // The Gauss circle problem: 97 lattice points lie within 5.5 of the origin.
    for (const plain::Blob& blob : blobs) EXPECT_EQ(blob.size(), 97);
  }
  for (const SetInfo& info : all_sets()) {
    if (info.is_binary) continue;
    for (const double area : {2000.0, 5000.0}) {
      const std::size_t number = std::min<std::size_t>(info.most_objects, 12);
      const Image image = draw({info.set, number, {.total_area = area}}, 0);
      EXPECT_EQ(plain::blobs(image).size(), number) << info.name;
      // Hard edges round each object to whole pixels.
      EXPECT_NEAR(plain::object_pixels(image).size() / area, 1, 0.05) << info.name;
    }
  }
}

TEST(Images, ThatCannotBeDrawnAreRefused) {
  EXPECT_REFUSED(draw({Set::squares, 11}, 0), "squares: an image holds at most 10 objects, not 11");
  EXPECT_REFUSED(draw({Set::standard, 31}, 0), "at most 30");
  EXPECT_REFUSED(draw({Set::uniform_dots, 9}, 0), "at most 8");
  EXPECT_REFUSED(draw({Set::morphing_ellipse, 2, {.radius = 3}}, 0), "at most 1 object,");
  EXPECT_REFUSED(draw({Set::standard, 30, {.radius = 25}}, 0), "no room for all 30");
  EXPECT_REFUSED(draw({Set::standard, 1, {.radius = 1e300}}, 0), "wider than the image");
  EXPECT_REFUSED(draw({Set::uniform_dots, 1, {.radius = 90}}, 0), "wider than the image");
  EXPECT_REFUSED(draw({Set::same_area, 2, {.radius = 51}}, 0), "do not fit");
  EXPECT_REFUSED(draw({Set::standard, 30, {.total_area = 5}}, 0), "thinner than a pixel");
  EXPECT_REFUSED(draw({Set::standard, 1, {.radius = NAN}}, 0), "positive and finite");
  EXPECT_REFUSED(draw({Set::standard, 1, {.intensity = 0}}, 0), "above 0");
  EXPECT_REFUSED(draw({Set::standard, 1, {.radius = 3, .total_area = 99}}, 0), "both");
  EXPECT_REFUSED(draw({Set::standard, 1, {.elongation = 2}}, 0), "only the morphing ellipse");
  EXPECT_REFUSED(draw({Set::squares, 1, {.inverted = true}}, 0), "cannot be changed");
  EXPECT_REFUSED(draw({Set::squares, 1}, 0, {.side = 56}), "always 28");
  EXPECT_REFUSED(draw({Set::standard, 1}, 0, {.side = 7}), "from 8 to 1,024");
  float pixel = 0;
  EXPECT_REFUSED(render_batch({{Set::standard, 1}, {Set::dots_size, 1}}, {}, 0, &pixel),
                 "differ in size");
}

}  // namespace
}  // namespace numerus::stimuli
