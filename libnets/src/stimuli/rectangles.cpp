// The four binary sets of Creatore, Sabathiel and Solstad (2021).

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "stimuli/layout.hpp"
#include "stimuli/placer.hpp"

namespace numerus::stimuli {
namespace {

constexpr int board_side = 28;
constexpr int board_gap = 2;  ///< Between two rectangles, and to the border.
constexpr int longest_side = board_side - 2 * board_gap;

struct Sides {
  int width = 0;
  int height = 0;
};

int whole_between(int low, int high, RandomStream& random) {
  return low + static_cast<int>(random.below(high - low + 1));
}

Sides random_sides(Set set, RandomStream& random) {
  if (set == Set::equal_squares) return {3, 3};
  if (set == Set::rectangles) return {whole_between(1, 5, random), whole_between(1, 5, random)};
  const int side = whole_between(2, 6, random);
  return {side, side};
}

/// Lengthens random sides from 0 until the rectangles cover 64 pixels. False if they went past
/// that, or a side stayed 0 or grew too long.
bool grow_to_equal_area(std::vector<Sides>& all, RandomStream& random) {
  constexpr int total_area = 64;
  std::ranges::fill(all, Sides{});
  int area = 0;
  while (area < total_area) {
    const std::uint64_t chosen = random.below(2 * all.size());
    Sides& sides = all[chosen / 2];
    const int wider = static_cast<int>(chosen % 2);
    area += wider != 0 ? sides.height : sides.width;
    sides.width += wider;
    sides.height += 1 - wider;
  }
  return area == total_area && std::ranges::all_of(all, [](const Sides& sides) {
           return std::min(sides.width, sides.height) > 0 &&
                  std::max(sides.width, sides.height) <= longest_side;
         });
}

/// The rectangles placed so far, with a bit for each pixel that they and their gaps take.
class Board {
 public:
  explicit Board(std::size_t count) { layout.runs.reserve(6 * count); }

  /// Tries one random place.
  bool place(const Sides& sides, RandomStream& random) {
    const int x = whole_between(board_gap, board_side - board_gap - sides.width, random);
    const int y = whole_between(board_gap, board_side - board_gap - sides.height, random);
    std::uint32_t taken = 0;
    for (int row = y; row < y + sides.height; ++row) taken |= rows_[row];
    if ((taken & columns(x, sides.width)) != 0) return false;

    for (int row = y - board_gap; row < y + sides.height + board_gap; ++row) {
      rows_[row] |= columns(x - board_gap, sides.width + 2 * board_gap);
    }
    for (int row = y; row < y + sides.height; ++row) {
      layout.runs.push_back({row, x, x + sides.width, 1});
    }
    return true;
  }

  Layout layout;

 private:
  static std::uint32_t columns(int first, int count) { return ((1U << count) - 1) << first; }

  std::array<std::uint32_t, board_side> rows_ = {};
};

std::optional<Layout> try_board(Set set, std::vector<Sides>& all, RandomStream& random) {
  constexpr int failures_per_size = 200;
  constexpr int failures_per_image = 4000;
  const bool sizes_are_fixed = set == Set::equal_area_rectangles;
  if (sizes_are_fixed && !grow_to_equal_area(all, random)) return std::nullopt;
  Board board(all.size());
  int failures = 0;
  for (Sides& sides : all) {
    for (int tries = 0;; ++tries) {
      if (!sizes_are_fixed && tries % failures_per_size == 0) sides = random_sides(set, random);
      if (board.place(sides, random)) break;
      if (++failures == failures_per_image) return std::nullopt;
    }
  }
  return std::move(board.layout);
}

}  // namespace

Layout lay_out_rectangles(const Stimulus& stimulus, RandomStream& random) {
  // Ten rectangles of equal total area are the hardest case, at some tens of tries.
  constexpr int tries = 5000;
  std::vector<Sides> sides(stimulus.number);
  for (int attempt = 0; attempt < tries; ++attempt) {
    if (auto layout = try_board(stimulus.set, sides, random)) return std::move(*layout);
  }
  refuse_to_fit("no room for all the rectangles was found");
}

}  // namespace numerus::stimuli
