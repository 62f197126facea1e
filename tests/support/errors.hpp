#pragma once

#include <string>

#include <gmock/gmock.h>

#include "numerus/core/error.hpp"

/// Expects `statement` to throw an InputError whose message contains `text`.
#define EXPECT_REFUSED(statement, text)   \
  EXPECT_THAT([&] { (void)(statement); }, \
              testing::ThrowsMessage<numerus::InputError>(testing::HasSubstr(text)))
