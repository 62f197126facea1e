#include "numerus/stimuli/sets.hpp"

#include <map>
#include <numeric>
#include <set>

#include <gmock/gmock.h>
#include <armadillo>

#include "libnets/stimuli/plain_image.hpp"
#include "support/errors.hpp"

namespace numerus::stimuli {
namespace {

using plain::Blob;
using plain::Box;
using plain::draw;
using plain::Image;
using std::numbers::pi;
using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::Le;

std::vector<Box> boxes_of(const Image& image) {
  const std::vector<Blob> blobs = plain::blobs(image);
  return {blobs.begin(), blobs.end()};
}

double mean_distance(const std::vector<Box>& boxes) {
  double sum = 0;
  for (const Box& a : boxes) {
    for (const Box& b : boxes) sum += std::hypot(a.x() - b.x(), a.y() - b.y());
  }
  return sum / (boxes.size() * (boxes.size() - 1));
}

/// Each object's radius, from its area as if it were a disc, and its intensity.
std::pair<arma::vec, arma::vec> radii_and_intensities(const Stimulus& stimulus, int images) {
  std::vector<double> radii;
  std::vector<double> intensities;
  for (int index = 0; index < images; ++index) {
    const Image image = draw(stimulus, index);
    for (const Blob& blob : plain::blobs(image)) {
      radii.push_back(std::sqrt(blob.size() / pi));
      intensities.push_back(image.at(blob[0].x, blob[0].y));
    }
  }
  return {arma::vec(radii), arma::vec(intensities)};
}

TEST(Sets, AreFoundByName) {
  ASSERT_EQ(all_sets().size(), 14);
  for (const SetInfo& info : all_sets()) EXPECT_EQ(set_info(set_named(info.name)).set, info.set);
  EXPECT_REFUSED(set_named("circles"), "The sets are squares, equal-squares");
}

TEST(Sets, AlwaysHoldTheirLargestNumber) {
  for (const SetInfo& info : all_sets()) {
    const std::vector<Stimulus> design(500, {info.set, info.most_objects});
    std::vector<ImageCues> cues(design.size());
    EXPECT_NO_THROW(render_batch(design, {}, 0, nullptr, cues.data())) << info.name;
  }
}

TEST(EnumerationSets, AreWhiteRectanglesOfTheirSizesTwoPixelsApart) {
  std::map<Set, std::set<int>> sides;
  for (const Set set :
       {Set::squares, Set::equal_squares, Set::rectangles, Set::equal_area_rectangles}) {
    int least_gap = 28;
    int least_border = 28;
    for (std::size_t index = 0; index < 500; ++index) {
      const Image image = draw({set, 1 + index % 10}, index);
      const std::vector<Box> boxes = boxes_of(image);
      int area = 0;
      for (const Box& a : boxes) {
        area += a.width() * a.height();
        sides[set].insert({a.width(), a.height()});
        if (set == Set::squares) {
          ASSERT_EQ(a.width(), a.height());
        }
        least_border = std::min({least_border, a.left, a.top, 27 - a.right, 27 - a.bottom});
        for (const Box* b = boxes.data(); b != &a; ++b) {
          const int apart = std::max(
              {a.left - b->right, b->left - a.right, a.top - b->bottom, b->top - a.bottom});
          least_gap = std::min(least_gap, apart - 1);
        }
      }
      ASSERT_EQ(std::ranges::count(image.values, 1.0F), area);
      ASSERT_EQ(std::ranges::count(image.values, 0.0F), 28 * 28 - area);
      if (set == Set::equal_area_rectangles) {
        ASSERT_EQ(area, 64);
      }
    }
    EXPECT_EQ(least_gap, 2);
    EXPECT_EQ(least_border, 2);
  }
  EXPECT_THAT(sides[Set::squares], ElementsAre(2, 3, 4, 5, 6));
  EXPECT_THAT(sides[Set::equal_squares], ElementsAre(3));
  EXPECT_THAT(sides[Set::rectangles], ElementsAre(1, 2, 3, 4, 5));
}

TEST(EnumerationSets, HaveThePapersCorrelations) {
  // Creatore, Sabathiel and Solstad (2021), section 2. Dataset D has one area, so no r for it.
  const std::map<Set, std::pair<double, double>> area_and_hull = {
      {Set::squares, {0.89, 0.94}},
      {Set::equal_squares, {1, 0.94}},
      {Set::rectangles, {0.87, 0.93}},
      {Set::equal_area_rectangles, {NAN, 0.90}}};
  for (const auto& [set, expected] : area_and_hull) {
    const auto design = balanced_design({set}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, 1000);
    std::vector<ImageCues> cues(design.size());
    render_batch(design, {}, 0, nullptr, cues.data());
    arma::mat table(design.size(), 3);
    for (std::size_t k = 0; k < design.size(); ++k) {
      table.row(k) = arma::rowvec{1.0 * design[k].number, cues[k].area, cues[k].hull};
    }
    const arma::mat r = arma::cor(table);
    // The paper rounds to 0.005, and 10,000 images leave a standard error of about 0.002.
    if (!std::isnan(expected.first)) {
      EXPECT_NEAR(r(0, 1), expected.first, 0.01) << set_info(set).name;
    }
    EXPECT_NEAR(r(0, 2), expected.second, 0.01) << set_info(set).name;
  }
}

TEST(ThesisSets, StandardHasRadiiOfSeven) {
  const auto [radii, intensities] = radii_and_intensities({Set::standard, 30}, 40);
  EXPECT_NEAR(arma::mean(radii), 7, 0.07);
  EXPECT_NEAR(arma::stddev(radii), 0.7, 0.05);
  EXPECT_EQ(intensities.min(), 1);
}

TEST(ThesisSets, SameAreaAndSamePerimeterHoldTheirTotalsAndTheirSpacing) {
  constexpr int images = 6;
  for (std::size_t number = 1; number <= 30; ++number) {
    SCOPED_TRACE(number);
    double mean_area = 0;
    double mean_perimeter = 0;
    for (int index = 0; index < images; ++index) {
      const Image same_area = draw({Set::same_area, number}, index);
      const Image same_perimeter = draw({Set::same_perimeter, number}, index);
      const double area = plain::object_pixels(same_area).size();
      const double perimeter = plain::perimeter(same_perimeter, true);
      // Hard edges round each disc to whole pixels.
      EXPECT_NEAR(area / 1200, 1, 0.05);
      EXPECT_NEAR(perimeter / 550, 1, 0.05);
      mean_area += area / images;
      mean_perimeter += perimeter / images;
      if (number == 1) continue;
      EXPECT_THAT(mean_distance(boxes_of(same_area)), AllOf(Ge(90), Le(100)));
      EXPECT_THAT(mean_distance(boxes_of(same_perimeter)), AllOf(Ge(90), Le(100)));
    }
    EXPECT_NEAR(mean_area / 1200, 1, 0.02);
    EXPECT_NEAR(mean_perimeter / 550, 1, 0.02);
  }
}

TEST(ThesisSets, TheMixedSetsShowFourShapesEquallyOften) {
  for (const Set set : {Set::same_hull, Set::size_shape_contrast}) {
    std::map<std::string, int> counts;
    for (int index = 0; index < 400; ++index) {
      for (const Blob& blob : plain::blobs(draw({set, 30}, index))) {
        const Box box(blob);
        const double filled = 1.0 * blob.size() / (box.width() * box.height());
        const auto on_bottom = std::ranges::count(blob, box.bottom, &plain::Pixel::y);
        ++counts[filled == 1                   ? "square"
                 : on_bottom == box.width()    ? "triangle"
                 : box.width() == box.height() ? "disc"
                                               : "ellipse"];
      }
    }
    ASSERT_EQ(counts.size(), 4);
    for (const auto& [shape, count] : counts) EXPECT_NEAR(count, 3000, 160) << shape;  // SD 47.
  }
}

TEST(ThesisSets, SameHullKeepsItsCentersInAPentagon) {
  // A pentagon with a perimeter of 647 has an area of 28,808 and a circumradius of 110.
  double largest_hull = 0;
  double farthest = 0;
  for (int index = 0; index < 100; ++index) {
    const Image image = draw({Set::same_hull, 30, {.radius = 1}}, index);
    largest_hull = std::max(largest_hull, image.cues.hull);
    for (const auto [x, y] : plain::object_pixels(image)) {
      farthest = std::max(farthest, std::hypot(x - 113, y - 113));
    }
  }
  EXPECT_THAT(largest_hull, AllOf(Ge(0.8 * 28808), Le(28808)));
  EXPECT_THAT(farthest, AllOf(Ge(105), Le(110)));
}

TEST(ThesisSets, SizeAndContrastVaryByObject) {
  const auto [radii, intensities] = radii_and_intensities({Set::size_contrast, 30}, 30);
  EXPECT_NEAR(radii.min(), 7, 0.2);
  EXPECT_NEAR(radii.max(), 14, 0.2);
  EXPECT_NEAR(arma::mean(radii), 10.5, 0.2);
  for (const arma::vec& values :
       {intensities, radii_and_intensities({Set::size_shape_contrast, 30}, 30).second}) {
    EXPECT_THAT(values.min(), AllOf(Ge(0.1), Le(0.11)));
    EXPECT_THAT(values.max(), AllOf(Ge(0.99), Le(1)));
    EXPECT_EQ(arma::vec(arma::unique(values.head(30))).n_elem, 30);
  }
}

TEST(ThesisSets, UniformDotsHaveTheirProfile) {
  const Image image = draw({Set::uniform_dots, 4}, 0);
  const std::vector<Box> boxes = boxes_of(image);
  for (int k = 0; k < 224 * 224; ++k) {
    const plain::Pixel pixel = {k % 224, k / 224};
    double nearest = INFINITY;
    for (const Box& box : boxes) {
      nearest = std::min(nearest, std::hypot(pixel.x - box.x(), pixel.y - box.y()));
    }
    const double expected = std::exp(-std::pow(nearest / 26.88, 8));
    // The far rim is cut off where 8 bits could hardly show it.
    ASSERT_NEAR(image.values[k], expected, expected > 1.0 / 255 ? 1e-6 : 1.0 / 255);
  }
}

TEST(ThesisSets, NonUniformDotsHaveOneExpectedAreaAndOneContrastAnImage) {
  for (const std::size_t number : {1, 2, 3, 5}) {
    const auto [radii, intensities] = radii_and_intensities({Set::dots_size, number}, 60);
    const arma::vec areas = pi * arma::square(radii);
    EXPECT_NEAR(arma::accu(areas) / 60, 150 * 49, 350);  // Three standard errors at five dots.
    EXPECT_NEAR(arma::stddev(areas), 8 * 49, 100);
    EXPECT_EQ(intensities.min(), 1);
  }
  const arma::mat intensities =
      arma::reshape(radii_and_intensities({Set::dots_size_contrast, 3}, 100).second, 3, 100);
  EXPECT_EQ(arma::range(intensities).eval().max(), 0);
  EXPECT_THAT(intensities.min(), AllOf(Ge(0.01), Le(0.06)));
  EXPECT_GT(intensities.max(), 0.95);
}

TEST(ThesisSets, TheEllipseHasItsAxesAndIsUprightOrFlat) {
  const std::vector<double> elongations = ellipse_elongations();
  ASSERT_EQ(elongations.size(), 25);
  EXPECT_EQ(elongations.front(), 0.2);
  EXPECT_EQ(elongations.back(), 5);
  for (const auto& [elongation, length] : {std::pair(0.2, 3), {2.6, 47}, {5.0, 89}}) {
    std::set<std::pair<int, int>> sizes;
    for (int index = 0; index < 12; ++index) {
      const Image image = draw({Set::morphing_ellipse, 1, {.elongation = elongation}}, index);
      const Box box(plain::object_pixels(image));
      sizes.emplace(box.width(), box.height());
      EXPECT_NEAR(image.cues.area / (pi * 81 * elongation), 1, 0.08);
    }
    EXPECT_EQ(sizes, (std::set<std::pair<int, int>>{{17, length}, {length, 17}}));
  }
}

}  // namespace
}  // namespace numerus::stimuli
