#pragma once

#include <functional>

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "nets/tensors.hpp"
#include "numerus/nets/training.hpp"
#include "numerus/stimuli/images.hpp"

namespace numerus::test {

/// The largest difference, as a share of the largest expected value.
inline double relative_gap(const at::Tensor& actual, const at::Tensor& expected) {
  EXPECT_EQ(actual.sizes(), expected.sizes());
  return ((actual.to(at::kDouble) - expected).abs().max() / expected.abs().max()).item<double>();
}

/// Runs `check` with each vector target that this processor has, on one thread.
inline void on_each_target(const std::function<void()>& check) {
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    const std::int64_t target = left & -left;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target | HWY_EMU128);
    nets::on_one_thread(check);
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// Images of 1, 4 or 9 squares, as three classes.
inline nets::Examples counting_examples(const std::string& purpose, std::size_t repeats) {
  const auto design = stimuli::balanced_design({stimuli::Set::squares}, {1, 4, 9}, repeats);
  nets::Examples examples = {arma::fmat(784, design.size()), arma::uvec(design.size())};
  stimuli::render_batch(design, {.purpose = purpose}, 0, examples.inputs.memptr());
  for (arma::uword i = 0; i < design.size(); ++i) examples.labels(i) = i % 3;
  return examples;
}

}  // namespace numerus::test
