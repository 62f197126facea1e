#include "numerus/imaging/strategy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "imaging/confounds.hpp"
#include "numerus/core/error.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {
namespace {

using Names = std::vector<std::string>;

/// The six motion parameters and `signals`, with each of `endings`.
Names motion_and(const Names& signals, const Names& endings) {
  Names bases(motion_names.begin(), motion_names.end());
  append(bases, signals);
  Names names;
  for (const std::string& ending : endings) {
    for (const std::string& base : bases) names.push_back(base + ending);
  }
  return names;
}

std::vector<Strategy> make_strategies() {
  const Names with_derivatives = {"", "_derivative1"};
  const Names with_squares = {"", "_derivative1", "_power2", "_derivative1_power2"};
  const Names tissues_and_global = {"white_matter", "csf", "global_signal"};
  Names hcp = motion_and({}, with_derivatives);
  append(hcp, tissues_and_global);
  const Band resting{0.01, 0.08};
  return {
      {.name = "neuromarker",
       .description = "six motion parameters and the mean white matter and CSF signals, with the "
                      "derivatives of all eight",
       .regressors = motion_and({"white_matter", "csf"}, with_derivatives),
       .band = resting,
       .fwhm_mm = 6},
      {.name = "hcp",
       .description = "six motion parameters with their derivatives, and the mean white matter, "
                      "CSF and global signals",
       .regressors = hcp,
       .band = {0.01, 0.1}},
      {.name = "24P",
       .description = "six motion parameters, their derivatives, and the squares of all twelve",
       .regressors = motion_and({}, with_squares),
       .band = resting},
      {.name = "36P",
       .description = "six motion parameters and the mean white matter, CSF and global signals, "
                      "their derivatives, and the squares of all eighteen",
       .regressors = motion_and(tissues_and_global, with_squares),
       .band = resting},
      {.name = "aCompCor",
       .description = "six motion parameters with their derivatives, and up to five principal "
                      "components each of white matter and CSF",
       .regressors = motion_and({}, with_derivatives),
       .compcor = true},
      {.name = "none"}};
}

}  // namespace

const std::vector<Strategy>& strategies() {
  static const std::vector<Strategy> all = make_strategies();
  return all;
}

const Strategy& find_strategy(std::string_view name) {
  Names names;
  for (const Strategy& strategy : strategies()) {
    if (tables::equal_ignoring_case(name, strategy.name)) return strategy;
    names.push_back(strategy.name);
  }
  throw InputError({.cause = fmt::format("there is no strategy '{}'", name),
                    .remedy = fmt::format("Choose from {}.", fmt::join(names, ", "))});
}

}  // namespace numerus::imaging
