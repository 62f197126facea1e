#pragma once

// The passes between the products, on the CPU. LibTorch would take several for each of these.

#include <cstddef>
#include <cstdint>

namespace numerus::nets::vectors {

/// Floats, or bfloat16 rounded to nearest.
struct Values {
  void* first = nullptr;
  bool is_bfloat16 = false;
};

/// Turns `sums` (rows x columns) plus `bias` into probabilities, and writes them times `sign` to
/// `copy` if it has a place.
void logistic(float* sums, const float* bias, std::size_t rows, std::size_t columns, Values copy,
              float sign);

/// Uniform on [0, 1), in steps of 2^-24: a hash of `key` and the position.
void fill_uniform(float* draws, std::size_t count, std::uint64_t key);

/// 1 where the draw is below the probability, else 0.
void sample(Values states, const float* probabilities, const float* draws, std::size_t count);

[[nodiscard]] double squared_distance(const float* first, Values second, std::size_t count);

struct Momentum {
  float keep = 0;
  float gain = 0;
  float decay = 0;
};

/// velocity = keep velocity + gain slope - decay weight; weight += velocity. `copy`, if it has a
/// place, gets the new weights.
void ascend(float* weights, float* velocities, const float* slopes, std::size_t count,
            const Momentum& momentum, Values copy);

/// `sums` holds two rows of 2 `width` pixels, each with a value for each of `images`. Writes the
/// ReLU of each 2 x 2 maximum plus `bias`, and which corner gave it: 0 to 3, or 4 where it is 0.
void pool(float* pooled, std::uint8_t* corners, const float* sums, float bias, std::size_t width,
          std::size_t images);

/// The derivative of pool(): spreads `slopes` to their corners, and returns their sum there.
[[nodiscard]] float unpool(float* spread, const float* slopes, const std::uint8_t* corners,
                           std::size_t width, std::size_t images);

void convert(Values copy, const float* values, std::size_t count);

[[nodiscard]] bool all_finite(const float* values, std::size_t count);

void add(float* sums, const float* terms, std::size_t count);

}  // namespace numerus::nets::vectors
