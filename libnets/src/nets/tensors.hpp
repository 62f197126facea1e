#pragma once

// What every model shares: tensors from and to arrays, and work split into shards.

#include <armadillo>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <ATen/ATen.h>

#include "nets/device.hpp"
#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"
#include "numerus/nets/compute.hpp"

namespace numerus::nets {

using at::Tensor;
using NamedTensors = std::map<std::string, Tensor>;

/// The type that the products of a resolved `compute` take in.
[[nodiscard]] at::ScalarType product_type(const Compute& compute);

/// Columns x rows on the CPU, sharing the memory of `matrix`.
[[nodiscard]] Tensor view_of(const arma::fmat& matrix);
/// A copy with a column for each entry of the tensor's first dimension.
[[nodiscard]] arma::fmat to_matrix(const Tensor& tensor);

/// Drawn on the CPU from our own streams, so that they are the same with any LibTorch.
[[nodiscard]] Tensor uniform_tensor(at::IntArrayRef shape, double bound, RandomStream& random);
[[nodiscard]] Tensor normal_tensor(at::IntArrayRef shape, double sd, RandomStream& random);

/// Text for Learner::identity() that changes with any of a tensor's values.
[[nodiscard]] std::string fingerprint(const Tensor& tensor);

/// A run of examples.
struct Shard {
  std::size_t index = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;

  [[nodiscard]] Tensor of(const Tensor& examples) const { return examples.narrow(0, first, count); }
};

/// Splits `count` examples evenly into shards of at most `most`. A GPU takes larger ones.
[[nodiscard]] std::vector<Shard> split(std::int64_t count, std::int64_t most,
                                       const Compute& compute);

/// Runs `work` on each shard, side by side. LibTorch's own threads would change the order of its
/// sums, so inside `work` it has one, and all tensor arithmetic belongs inside such a call or
/// on_one_thread(). `compute` must be resolved.
void for_each_shard(const std::vector<Shard>& shards, const Compute& compute,
                    const std::function<void(const Shard&)>& work, const Progress& progress = {});

/// Runs `work` with LibTorch and BLAS on one thread. It may itself call for_each_shard().
void on_one_thread(const std::function<void()>& work);

}  // namespace numerus::nets
