#pragma once

// For Numerus's own vector code, which includes it before any Highway header.

// The kernels keep arrays of vectors, which targets of unknown width forbid; Arm runs NEON.
// SSSE3 would serve only processors from before 2009, which still have the portable target.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)

// Under GCC 12.2 Highway would fall back to one lane, which has no 16-bit multiply-add. The tests
// run this portable target.
#define HWY_BROKEN_EMU128 0
