#include "preprocess/components.hpp"

#include <algorithm>

namespace numerus::preprocess {

std::vector<std::uint8_t> largest_component(const std::array<std::size_t, 3>& shape,
                                            std::vector<std::uint8_t> mask) {
  // Stretches along the first axis are joined, since they are far fewer than voxels.
  struct Stretch {
    std::size_t begin, end, parent;
  };
  std::vector<Stretch> stretches;
  const auto root = [&](std::size_t k) {
    while (stretches[k].parent != k)
      k = stretches[k].parent = stretches[stretches[k].parent].parent;
    return k;
  };
  std::vector<std::size_t> row_starts = {0};
  const auto join_rows = [&](std::size_t row, std::size_t back) {
    const std::size_t shift = back * shape[0];
    for (std::size_t a = row_starts[row], b = row_starts[row - back];
         a < row_starts[row + 1] && b < row_starts[row - back + 1];) {
      if (stretches[a].begin < stretches[b].end + shift &&
          stretches[b].begin + shift < stretches[a].end) {
        const auto [first, second] = std::minmax({root(a), root(b)});
        stretches[second].parent = first;
      }
      ++(stretches[a].end < stretches[b].end + shift ? a : b);
    }
  };
  for (std::size_t row = 0; row < shape[1] * shape[2]; ++row) {
    for (std::size_t voxel = row * shape[0]; voxel < (row + 1) * shape[0]; ++voxel) {
      if (mask[voxel] == 0) continue;
      if (voxel == row * shape[0] || mask[voxel - 1] == 0)
        stretches.push_back({voxel, voxel, stretches.size()});
      ++stretches.back().end;
    }
    row_starts.push_back(stretches.size());
    if (row % shape[1] > 0) join_rows(row, 1);
    if (row >= shape[1]) join_rows(row, shape[1]);
  }

  std::vector<std::size_t> sizes(stretches.size());
  for (std::size_t k = 0; k < sizes.size(); ++k)
    sizes[root(k)] += stretches[k].end - stretches[k].begin;
  const std::size_t largest = std::ranges::max_element(sizes) - sizes.begin();
  for (std::size_t k = 0; k < sizes.size(); ++k)
    std::fill(mask.data() + stretches[k].begin, mask.data() + stretches[k].end, root(k) == largest);
  return mask;
}

}  // namespace numerus::preprocess
