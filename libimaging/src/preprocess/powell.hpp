#pragma once

#include <functional>
#include <vector>

namespace numerus::preprocess {

using Parameters = std::vector<double>;

/// Powell's method from `count` zeros. `step` is the first stride of each line search, and
/// `tolerance` the last.
[[nodiscard]] Parameters minimize(const std::function<double(const Parameters&)>& cost,
                                  unsigned count, double step, double tolerance);

}  // namespace numerus::preprocess
