#pragma once

#include <cmath>

#include <gmock/gmock.h>

/// Expects `value` to be within the share `tolerance` of `expected`.
#define EXPECT_CLOSE(value, expected, tolerance) \
  EXPECT_NEAR(value, expected, (tolerance) * std::abs(expected))
