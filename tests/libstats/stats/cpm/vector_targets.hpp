#pragma once

#include <gtest/gtest.h>

#include "numerus/core/vector_targets.hpp"

#include <hwy/targets.h>

namespace numerus::test {

/// Runs `check` on each kind of vector code that this processor has, the portable one included.
template <class Check>
void on_each_vector_target(Check check) {
  const auto targets = hwy::SupportedAndGeneratedTargets();
  ASSERT_EQ(targets.back(), HWY_STATIC_TARGET);
  for (const std::int64_t target : targets) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace numerus::test
