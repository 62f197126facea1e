#pragma once

#include "common/command.hpp"

// Each adds one command to `numerus neuromarker`.
namespace numerus::app {}  // namespace numerus::app
