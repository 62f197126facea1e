#include "report/axes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <fmt/format.h>

#include "numerus/store/words.hpp"

namespace numerus::app {
namespace {

constexpr double tick_spacing = 62;
constexpr double line_height = 14;
constexpr double slant_sine = 0.64;  // Of 40 degrees.
constexpr double slant_cosine = 0.77;

std::string with_minus_sign(const std::string& text) {
  return text.starts_with('-') ? "−" + text.substr(1) : text;
}

std::string tick_label(double value, double step, double largest) {
  const auto exponent = [](double x) { return static_cast<int>(std::floor(std::log10(x) + 1e-9)); };
  if (value != 0 && (largest >= 1e9 || largest < 1e-4)) {
    const int decimals = std::max(0, exponent(std::abs(value)) - exponent(step));
    return with_minus_sign(fmt::format("{:.{}e}", value, decimals));
  }
  if (step >= 1 && largest >= 1e4) {
    return (value < 0 ? "−" : "") + grouped(std::llround(std::abs(value)));
  }
  return with_minus_sign(fixed(value, largest < 1e-4 ? 0 : std::max(0, -exponent(step))));
}

std::vector<Tick> linear_ticks(double low, double high, double length, bool whole_numbers) {
  double step = round_step((high - low) / std::max(3.0, length / tick_spacing));
  if (std::floor(high / step) - std::ceil(low / step) < 2) step = round_step(step / 2);
  if (whole_numbers) step = std::max(step, 1.0);
  std::vector<Tick> ticks;
  const double first = std::ceil(low / step - 1e-9);
  for (int k = 0; k < 100 && first + k <= high / step + 1e-9; ++k) {
    const double value = (first + k) * step;
    ticks.push_back({value, tick_label(value, step, std::max(-low, high))});
  }
  return ticks;
}

std::vector<Tick> log_ticks(double low, double high, double length) {
  const double per_decade = length / std::log10(high / low);
  const int stride = static_cast<int>(std::ceil(45 / per_decade));
  std::vector<Tick> ticks;
  for (int power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high);
       ++power) {
    for (const double lead : {1, 2, 5}) {
      const double value = lead * std::pow(10.0, power);
      if (power % stride != 0 || (lead > 1 && per_decade < 125)) continue;
      if (value >= low && value <= high) ticks.push_back({value, tick_label(value, value, value)});
    }
  }
  return ticks.size() >= 3 || high > 10 * low ? ticks : linear_ticks(low, high, length, false);
}

std::vector<Tick> category_ticks(const std::vector<std::string>& categories, double length) {
  const auto stride = static_cast<size_t>(std::ceil(categories.size() * line_height / length));
  std::vector<Tick> ticks;
  for (size_t k = 0; k < categories.size(); k += stride) {
    ticks.push_back({static_cast<double>(k), shortened(categories[k])});
  }
  return ticks;
}

/// Blocks under 1% of the axis get no name, since theirs would push the others' far away.
void mark_blocks(const std::vector<Block>& blocks, Scale& scale) {
  size_t total = 0;
  for (const Block& block : blocks) total += block.size;
  scale.low = scale.high = 0.5;
  for (size_t k = 0; k < blocks.size(); ++k) {
    if (k > 0) scale.borders.push_back(scale.high);
    if (100 * blocks[k].size >= total)
      scale.ticks.push_back({scale.high + blocks[k].size / 2.0, shortened(blocks[k].name)});
    scale.high += blocks[k].size;
  }
}

/// The borders and names of blocks along x, or along a y that runs downward. A line leads from each
/// block to its name, since the names of small ones must move apart.
std::string blocks_svg(const Frame& frame, bool along_x) {
  const Scale& scale = along_x ? frame.x : frame.y;
  const auto point = [&](double along, double out) {
    return along_x ? fmt::format("{:.1f} {:.1f}", along, frame.bottom + out)
                   : fmt::format("{:.1f} {:.1f}", frame.left - out, along);
  };
  const double depth = along_x ? frame.bottom - frame.top : frame.right - frame.left;
  std::string lines;
  for (const double border : scale.borders)
    lines += fmt::format("M{}L{}", point(scale(border), 0), point(scale(border), -depth));
  const auto middles = collect<double>(scale.ticks, [&](auto& tick) { return scale(tick.value); });
  const double gap = std::min(12.0, (scale.to - scale.from) / middles.size());
  const std::vector<double> places = spread(middles, gap, scale.from, scale.to);
  std::string names;
  for (size_t k = 0; k < places.size(); ++k) {
    lines +=
        fmt::format("M{}L{}L{}", point(middles[k], 0), point(middles[k], 2), point(places[k], 8));
    names += svg_text(0, 0, scale.ticks[k].label,
                      fmt::format("dy='0.35em' transform='translate({}) rotate({})'",
                                  point(places[k], 10), along_x ? -90 : 0));
  }
  return fmt::format(
      "<path d='{}' fill='none' stroke='#333' stroke-width='0.5'/>\n"
      "<g text-anchor='end' font-size='{:.1f}'>{}</g>\n",
      lines, 0.92 * gap, names);
}

/// The size leaves slack for a wider font.
std::string axis_label_attributes(std::string_view label, double room) {
  return fmt::format("text-anchor='middle' font-size='{:.3g}'",
                     std::clamp(10.3 * room / text_width(label), 7.0, 13.0));
}

/// The data with a little room at each end, so that no mark touches the frame.
Extent padded(Extent data, bool log) {
  if (data.low > data.high) data = {1, log ? 10.0 : 1.0};
  if (log) {
    const double factor = data.high > data.low ? std::pow(data.high / data.low, 0.04) : 2;
    return {data.low / factor, data.high * factor};
  }
  const double size = std::max(-data.low, data.high);
  double room = 0.04 * (data.high - data.low);
  if (room <= 1e-14 * size) room = size > 0 ? 0.1 * size : 1;
  return {data.low - room, data.high + room};
}

}  // namespace

void Extent::cover(Values values, bool log) {
  for (const double value : values) {
    if (!std::isfinite(value) || (log && value <= 0)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
}

double Scale::operator()(double value) const {
  const double share =
      log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
  // Far beyond the frame, where all is clipped, the digits would only fill the file.
  return std::isfinite(share) ? from + std::clamp(share, -1e3, 1e3) * (to - from) : std::nan("");
}

double Scale::label_width() const {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, text_width(tick.label));
  return width;
}

double round_step(double rough) {
  const double power = std::pow(10.0, std::floor(std::log10(rough)));
  for (const auto& [limit, lead] : {std::pair{1.5, 1}, {3.2, 2}, {7.1, 5}}) {
    if (rough < limit * power) return lead * power;
  }
  return 10 * power;
}

Scale make_scale(const Axis& axis, Extent data, double length) {
  Scale scale{.label = axis.label, .log = axis.log};
  if (!axis.blocks.empty()) {
    mark_blocks(axis.blocks, scale);
    return scale;
  }
  if (!axis.categories.empty()) {
    scale.low = axis.low.value_or(-0.6);
    scale.high = axis.high.value_or(static_cast<double>(axis.categories.size()) - 0.4);
    scale.ticks = category_ticks(axis.categories, length);
    return scale;
  }
  const auto usable = [&](std::optional<double> end) {
    return end && std::isfinite(*end) && (!axis.log || *end > 0);
  };
  if (usable(axis.low)) data = {*axis.low, std::max(data.high, *axis.low)};
  if (usable(axis.high)) data = {std::min(data.low, *axis.high), *axis.high};
  const Extent ends = padded(data, axis.log);
  scale.low = usable(axis.low) ? data.low : ends.low;
  scale.high = usable(axis.high) && data.high > scale.low ? data.high : ends.high;
  scale.ticks = axis.log ? log_ticks(scale.low, scale.high, length)
                         : linear_ticks(scale.low, scale.high, length, axis.whole_numbers);
  return scale;
}

Frame::Frame(Scale x_scale, Scale y_scale, Size whole, double above, double beside, bool square)
    : x(std::move(x_scale)), y(std::move(y_scale)), size(whole), top(above) {
  // Without an axis label to stand in, long tick labels need slack for a wider font.
  left = y.label.empty() ? 1.15 * y.label_width() + 14 : y.label_width() + 34;
  right = size.width - beside;
  x.from = left;
  x.to = right;
  for (size_t k = 1; k < x.ticks.size() && x.borders.empty(); ++k) {
    const Tick& a = x.ticks[k - 1];
    const Tick& b = x.ticks[k];
    const double room = x(b.value) - x(a.value);
    if (room < 0.56 * (text_width(a.label) + text_width(b.label)) + 4)
      x_label_degrees = slant_sine * room < 11 ? 90 : 40;
  }
  if (x_label_degrees == 40) {
    const Tick& first = x.ticks.front();
    left += std::max(0.0, slant_cosine * text_width(first.label) + 6 - x(first.value));
  } else if (x_label_degrees == 0 && x.borders.empty() && !x.ticks.empty()) {
    const Tick& last = x.ticks.back();
    right -= std::max(0.0, x(last.value) + text_width(last.label) / 2 + 2 - size.width);
  }
  x_label_depth = 20 + std::sin(x_label_degrees * std::numbers::pi / 180) * x.label_width();
  if (x.ticks.empty()) x_label_depth = 2;
  if (!x.borders.empty()) x_label_depth = 10 + x.label_width();
  bottom = size.height - x_label_depth - (x.label.empty() ? 6 : 26);
  if (square) {
    const double side = std::min(right - left, bottom - top);
    right = left + side;
    bottom = top + side;
  }
  x.from = left;
  x.to = right;
  y.from = bottom;
  y.to = top;
}

std::string Frame::axes_svg() const {
  std::string lines = fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}", left, top, bottom, right);
  std::string labels;
  if (!x.borders.empty()) labels += blocks_svg(*this, true);
  if (!y.borders.empty()) labels += blocks_svg(*this, false);
  for (const Tick& tick : x.ticks) {
    if (!x.borders.empty()) break;
    const double at = x(tick.value);
    lines += fmt::format("M{:.1f} {:.1f}v4", at, bottom);
    labels += x_label_degrees > 0
                  ? svg_text(at + 4, bottom + 14, tick.label,
                             fmt::format("text-anchor='end' transform='rotate(-{} {:.1f} {:.1f})'",
                                         x_label_degrees, at + 4, bottom + 14))
                  : svg_text(at, bottom + 18, tick.label, "text-anchor='middle'");
  }
  for (const Tick& tick : y.ticks) {
    if (!y.borders.empty()) break;
    lines += fmt::format("M{:.1f} {:.1f}h-4", left, y(tick.value));
    labels += svg_text(left - 7, y(tick.value) + 4, tick.label, "text-anchor='end'");
  }
  const double across = (left + right) / 2;
  const double down = (top + bottom) / 2;
  labels += svg_text(across, bottom + x_label_depth + 18, x.label,
                     axis_label_attributes(x.label, 2 * std::min(across, size.width - across)));
  labels += svg_upright_text(left - y.label_width() - 18, down, y.label,
                             2 * std::min(down, size.height - down));
  return fmt::format("<path d='{}' fill='none' stroke='#333'/>\n{}", lines, labels);
}

std::string Frame::box() const {
  return fmt::format("x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}'", left, top,
                     right - left, bottom - top);
}

std::vector<double> spread(std::vector<double> places, double gap, double low, double high) {
  // Less the gaps, the places need only rise: pool the neighbors that do not (isotonic regression).
  struct Pool {
    double mean;
    size_t size;
  };
  std::vector<Pool> pools;
  for (size_t k = 0; k < places.size(); ++k) {
    Pool pool = {places[k] - k * gap, 1};
    for (; !pools.empty() && pools.back().mean > pool.mean; pools.pop_back()) {
      pool.size += pools.back().size;
      pool.mean += (pools.back().mean - pool.mean) * pools.back().size / pool.size;
    }
    pools.push_back(pool);
  }
  const double last_start = high - (places.size() - 1.0) * gap;
  size_t k = 0;
  for (const Pool& pool : pools) {
    for (const size_t end = k + pool.size; k < end; ++k)
      places[k] = std::max(low, std::min(pool.mean, last_start)) + k * gap;
  }
  return places;
}

std::string shortened(const std::string& text, size_t longest) {
  if (text_length(text) <= longest) return text;
  size_t end = 0;
  while (text_length(std::string_view(text).substr(0, end + 1)) < longest) ++end;
  return text.substr(0, end) + "…";
}

double text_width(std::string_view text) {
  const auto capitals = std::ranges::count_if(text, [](char c) { return c >= 'A' && c <= 'Z'; });
  const auto narrow = std::ranges::count_if(
      text, [](char c) { return std::string_view(" .,ijlrtf()").find(c) != std::string::npos; });
  return 6.8 * text_length(text) + 1.6 * capitals - 3.0 * narrow;
}

std::string svg_text(double x, double y, std::string_view text, std::string_view attributes) {
  if (text.empty()) return "";
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, escaped(text));
}

std::string svg_upright_text(double x, double y, std::string_view text, double room) {
  return svg_text(-y, x, text, axis_label_attributes(text, room) + " transform='rotate(-90)'");
}

std::string svg_document(Size size, std::string_view description, std::string_view content) {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' xmlns:xlink='http://www.w3.org/1999/xlink' "
      "width='{0:.0f}' height='{1:.0f}' viewBox='0 0 {0:.0f} {1:.0f}' role='img' aria-label='{2}' "
      "font-family='Helvetica, Arial, sans-serif' font-size='12' fill='#222'>\n"
      "<rect width='100%' height='100%' fill='#fff'/>\n{3}</svg>\n",
      size.width, size.height, escaped(description), content);
}

}  // namespace numerus::app
