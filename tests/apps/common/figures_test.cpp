#include <cmath>
#include <regex>

#include <gmock/gmock.h>

#include "numerus/core/random.hpp"
#include "report/axes.hpp"
#include "report/plot.hpp"
#include "report/report.hpp"

namespace numerus::app {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Numbers = std::vector<double>;

std::vector<std::string> labels(const Axis& axis, double low, double high) {
  std::vector<std::string> texts;
  for (const Tick& tick : make_scale(axis, {low, high}, 320).ticks) texts.push_back(tick.label);
  return texts;
}

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST(Ticks, AreRoundAndShareTheirDecimals) {
  EXPECT_THAT(labels({}, -0.41, 0.43), ElementsAre("−0.4", "−0.2", "0.0", "0.2", "0.4"));
  EXPECT_THAT(labels({}, 0, 31000),
              ElementsAre("0", "5,000", "10,000", "15,000", "20,000", "25,000", "30,000"));
  EXPECT_THAT(labels({.whole_numbers = true}, 0, 2), ElementsAre("0", "1", "2"));
  EXPECT_THAT(labels({.log = true}, 0.01, 100), ElementsAre("0.01", "0.1", "1", "10", "100"));
  EXPECT_THAT(labels({.log = true}, 1, 20), ElementsAre("1", "2", "5", "10", "20"));
}

TEST(Ticks, AreDistinctAndInsideAnyRange) {
  RandomStream random(1, "ranges");
  for (int trial = 0; trial < 2000; ++trial) {
    const double low = random.normal() * std::pow(10.0, 24 * random.uniform() - 12);
    const double high =
        low + (trial % 10 == 0 ? 0 : std::abs(low)) * std::pow(10.0, 6 * random.uniform() - 4);
    const Scale scale = make_scale({.log = trial % 2 == 1 && low > 0}, {low, high}, 320);
    SCOPED_TRACE(testing::Message() << low << " to " << high);
    ASSERT_GE(scale.ticks.size(), 2U);
    ASSERT_LE(scale.ticks.size(), 10U);
    for (size_t k = 1; k < scale.ticks.size(); ++k) {
      ASSERT_NE(scale.ticks[k].label, scale.ticks[k - 1].label);
      ASSERT_NEAR(scale(scale.ticks[k].value), 0.5, 0.5001);
    }
  }
}

TEST(Plot, LeavesOutWhatCannotBeDrawn) {
  const Numbers x = {1, 2, 3, 4, 5};
  const Numbers y = {1, 2, NAN, -1, INFINITY};
  Plot plot({}, {.log = true});
  plot.points(x, y).line(x, y).band(x, y, x).error_bars(x, y, x).bars(x, y).box(1, y);
  plot.histogram(y).horizontal_error_bars(y, y, x).vertical_mark(NAN).histogram({}).box(2, {});
  const std::string svg = plot.svg();
  EXPECT_EQ(occurrences(svg, "<circle"), 2U);
  EXPECT_THAT(svg, Not(HasSubstr("nan")));
  EXPECT_THAT(svg, Not(HasSubstr("inf")));
  EXPECT_THAT(Plot({}, {}).svg(), Not(HasSubstr("nan")));
}

TEST(Plot, ThinsAMillionPointsButKeepsAnOutlier) {
  RandomStream random(1, "points");
  Numbers x(1'000'000);
  Numbers y(x.size());
  for (double& value : x) value = random.normal();
  for (double& value : y) value = random.normal();
  const auto draw = [&] {
    return Plot({.low = -6, .high = 9}, {.low = -6, .high = 9}).points(x, y).svg();
  };
  const std::string svg = draw();
  EXPECT_LT(svg.size(), 200'000U);
  x.push_back(8);
  y.push_back(8);
  EXPECT_EQ(occurrences(draw(), "h0"), occurrences(svg, "h0") + 1);
}

TEST(Plot, DrawsAnOutlierOnce) {
  const Numbers values = {1, 2, 3, 4, 50};
  EXPECT_EQ(occurrences(Plot({}, {}).box(0, values).svg(), "<circle"), 1U);
  EXPECT_EQ(occurrences(Plot({}, {}).box(0, values).strip(0, values).svg(), "<circle"), 5U);
}

TEST(Plot, HistogramBarsAreAsTallAsTheirCounts) {
  const std::string svg = Plot({}, {}).histogram(Numbers{1, 2, 2, 2, 3, 3}).svg();
  const std::regex bar(R"( ([\d.]+)H[\d.]+V([\d.]+)H)");
  Numbers heights;
  for (std::sregex_iterator it(svg.begin(), svg.end(), bar), end; it != end; ++it) {
    heights.push_back(std::stod((*it)[2]) - std::stod((*it)[1]));
  }
  ASSERT_EQ(heights.size(), 3U);
  EXPECT_NEAR(heights[1] / heights[0], 3, 0.01);
  EXPECT_NEAR(heights[2] / heights[0], 2, 0.01);
}

TEST(HeatMap, DrawsSmallMapsAsCellsAndLargeOnesAsAnImage) {
  const Numbers small = {-1, NAN, 0, 1};
  const std::string svg =
      heat_map_svg({.rows = 2, .columns = 2, .values = small, .colors = ColorMap::diverging});
  // Row by row: blue, white, then gray, red.
  EXPECT_THAT(svg, testing::ContainsRegex("#2166ac'/>[^#]*#ffffff[^#]*#bebebe[^#]*#b2182b"));
  const Numbers large(3000 * 400, 1);
  const std::string image = heat_map_svg({.rows = 400, .columns = 3000, .values = large});
  EXPECT_THAT(image, HasSubstr("data:image/png;base64,iVBORw0KGgo"));
  EXPECT_LT(image.size(), 20'000U);
}

TEST(Report, KeepsUsersTextAsText) {
  const std::string text = "<img src=x>'\"&";
  const Numbers one = {1};
  Report report(text, text);
  report.section(text).paragraph(text).warning(text).bullets({text}).methods(text);
  report.key_figures({{text, text, text}}).command({.arguments = {text}});
  report.table({{text}, {{text}, {"b"}}}, text, {"javascript:alert(1)", "//host/'"});
  report.figure("plot",
                Plot({.label = text, .categories = {text}}, {.label = text})
                    .title(text)
                    .note(text)
                    .points(one, one, {.label = text})
                    .svg(),
                text);
  const std::string html = report.html();
  EXPECT_THAT(html, Not(HasSubstr("<img")));
  EXPECT_THAT(html, HasSubstr("&#60;img src=x&#62;&#39;&#34;&#38;"));
  EXPECT_THAT(html, HasSubstr("href='javascript%3Aalert%281%29'"));
  EXPECT_THAT(html, HasSubstr("href='%2F/host/%27'"));
}

TEST(Wording, RoundsNumbersForPeople) {
  EXPECT_EQ(fixed(-0.0001, 2), "0.00");
  EXPECT_EQ(number(0.25214), "0.2521");
  EXPECT_EQ(number(0.99996), "1.000");
  EXPECT_EQ(number(226862.33), "226862");
  EXPECT_EQ(number(NAN), "n/a");
  EXPECT_EQ(counted(1'040'002, "row"), "1,040,002 rows");
  EXPECT_EQ(p_clause(1.0 / 10001), "p < 0.0001");
  EXPECT_EQ(p_clause(0.2838), "p = 0.284");
  EXPECT_EQ(p_value(0.04996), "0.04996");
  EXPECT_EQ(duration_text(200), "3 min 20 s");
}

TEST(TextTable, SetsNumbersFlushRight) {
  const TextTable table{{"name", "p"}, {{"Zoë", "< 0.01"}, {"b", "0.5"}}};
  EXPECT_EQ(table.text(), "name       p\nZoë   < 0.01\nb        0.5\n");
}

}  // namespace
}  // namespace numerus::app
