// Highway compiles this once for each target, so its guard toggles.
#if defined(NUMERUS_MASK_BITS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMERUS_MASK_BITS_INL
#undef NUMERUS_MASK_BITS_INL
#else
#define NUMERUS_MASK_BITS_INL
#endif

#include <hwy/highway.h>

#include "stats/cpm/screen.hpp"

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag>
HWY_INLINE std::uint64_t mask_bits(Tag tag, hn::Mask<Tag> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(tag, mask, bytes);
  return bytes[0] | (std::uint64_t{bytes[1]} << 8);
}

/// Records a vector of tests from bit `first` on: `size` must pass `lower` for a test to be
/// possible and `upper` for it to be certain.
template <class Tag>
HWY_INLINE void record(Tag tag, hn::Vec<Tag> sign, hn::Vec<Tag> size, hn::Vec<Tag> lower,
                       hn::Vec<Tag> upper, std::size_t first, Verdicts& verdicts) {
  verdicts.possible |= mask_bits(tag, hn::Gt(size, lower)) << first;
  verdicts.certain |= mask_bits(tag, hn::Gt(size, upper)) << first;
  verdicts.positive |= mask_bits(tag, hn::Gt(sign, hn::Zero(tag))) << first;
}

}  // namespace numerus::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
