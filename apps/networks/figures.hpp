#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "numerus/nets/training.hpp"
#include "report/plot.hpp"

namespace numerus::networks {

struct NamedHistory {
  std::string label;
  nets::History history;
};

/// Loss by epoch, on a log axis: solid for validation, dashed for training.
[[nodiscard]] app::Plot loss_curves(const std::vector<NamedHistory>& models,
                                    const std::string& loss, app::Size size = {});

/// Validation accuracy by epoch, in percent.
[[nodiscard]] app::Plot accuracy_curves(const std::vector<NamedHistory>& models,
                                        app::Size size = {});

/// Color `index` of `count` on a ramp from dark blue to orange, for series that have an order.
[[nodiscard]] std::string ordered_color(std::size_t index, std::size_t count);

}  // namespace numerus::networks
