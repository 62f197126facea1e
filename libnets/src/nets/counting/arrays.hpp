#pragma once

// Checks of the arrays that callers pass, and the mapping of a model over them.

#include <functional>
#include <string_view>

#include "nets/tensors.hpp"
#include "numerus/nets/readout.hpp"

namespace numerus::nets {

/// Throws InputError unless each column has `rows` finite values. `name` is a plural noun.
void check_inputs(const arma::fmat& inputs, std::size_t rows, std::string_view name);

/// Throws InputError unless there is a label below `classes` for each of at least one example.
void check_labels(const arma::uvec& labels, std::size_t examples, std::size_t classes);

/// Throws InputError, which names the option, unless `value` lies from `least` to `most`.
void check_option(double value, double least, double most, std::string_view name);

[[nodiscard]] Tensor label_tensor(const arma::uvec& labels);

/// A random order of `count` examples, which depends only on the seed and the epoch.
[[nodiscard]] Tensor epoch_order(std::int64_t count, std::uint64_t seed, std::size_t epoch);

/// The examples of one step, out of that order. An epoch's last batch may be short.
[[nodiscard]] Tensor batch_of(const Tensor& order, std::size_t batch, std::size_t step);

/// Applies `model` (examples x `width` on the device, to examples x `rows`) to the columns of
/// `inputs`, `most` at a time, with no gradients. Throws as check_inputs() does.
[[nodiscard]] arma::fmat map_columns(const arma::fmat& inputs, std::size_t width, std::size_t rows,
                                     std::int64_t most, const Compute& compute,
                                     const std::function<Tensor(const Tensor&)>& model);

/// The class that `readout` gives to what `model` makes of each column of `inputs`.
[[nodiscard]] arma::uvec classify_columns(const Readout& readout, const arma::fmat& inputs,
                                          std::size_t width, std::int64_t most,
                                          const Compute& compute,
                                          const std::function<Tensor(const Tensor&)>& model);

}  // namespace numerus::nets
