#include "numerus/nets/readout.hpp"

#include <torch/optim/lbfgs.h>

#include "nets/counting/arrays.hpp"
#include "nets/operators.hpp"
#include "numerus/core/error.hpp"

namespace numerus::nets {

namespace {

/// A shard's features stay in cache between the two products of a gradient.
std::int64_t readout_shard(std::int64_t features) { return 16 + 120000 / features; }

/// The sum of `term` over the shards of `examples`, as doubles on the CPU. A fixed number of
/// partial sums keeps both its order and its memory the same for any thread count.
Tensor sum_over_shards(const Tensor& examples, std::int64_t most, const Compute& compute,
                       const std::function<Tensor(const Shard&)>& term) {
  constexpr std::int64_t partial_sums = 8;
  const std::vector<Shard> shards = split(examples.size(0), most, compute);
  const auto count = static_cast<std::int64_t>(shards.size());
  const std::vector<Shard> groups = split(count, 1 + count / partial_sums, compute);
  std::vector<Tensor> sums(groups.size());
  for_each_shard(groups, compute, [&](const Shard& group) {
    Tensor sum = term(shards[group.first]);
    for (std::int64_t i = 1; i < group.count; ++i) sum.add_(term(shards[group.first + i]));
    sums[group.index] = sum;
  });
  Tensor total = sums[0].to(at::kCPU, at::kDouble);
  for (std::size_t i = 1; i < sums.size(); ++i) total.add_(sums[i].cpu());
  return total;
}

/// A matrix M with M (C + ridge I) M' = I, for the features' covariance C. Any such M differs from
/// whitening by eigenvectors only by a rotation, which L-BFGS does not notice.
Tensor whitening(const Tensor& features, const Tensor& mean, double ridge, const Compute& compute) {
  const std::int64_t width = features.size(1);
  const Tensor products = sum_over_shards(features, 1024, compute, [&](const Shard& shard) {
    const Tensor centered = shard.of(features) - mean;
    Tensor product = features.new_empty({width, width});
    multiply(product, centered.t(), centered);
    return product;
  });
  arma::mat covariance(host_values<double>(products), width, width);
  covariance = arma::symmatl(covariance) / features.size(0);
  covariance.diag() += ridge;
  arma::mat factor;
  if (!arma::chol(factor, covariance)) {
    throw InputError({.cause = "the features are too nearly collinear, for their size, to whiten",
                      .remedy = "Scale them to about 1, or raise the ridge."});
  }
  const arma::fmat inverse = arma::conv_to<arma::fmat>::from(arma::inv(arma::trimatu(factor)));
  return view_of(inverse).clone();
}

/// The softmax's cross-entropy, as a function of its weights on whitened features. The whitening
/// goes into the weights, so the features are never copied.
class WhitenedSoftmax {
 public:
  WhitenedSoftmax(const arma::fmat& features, const arma::uvec& labels, double ridge,
                  const Compute& compute)
      : compute_(compute),
        features_(view_of(features).to(device_of(compute))),
        labels_(label_tensor(labels).to(device_of(compute)).unsqueeze(0)),
        width_(features_.size(1)) {
    const Tensor sum =
        sum_over_shards(features_, readout_shard(width_), compute,
                        [&](const Shard& shard) { return shard.of(features_).sum(0); });
    mean_ = (sum / features_.size(0)).to(at::kFloat);
    whitening_ = whitening(features_, mean_.to(features_.device()), ridge, compute);
  }

  /// The weights and bias on the features as given. A point's last column is its bias.
  [[nodiscard]] std::pair<Tensor, Tensor> layer_at(const Tensor& point) const {
    const Tensor weights = at::empty({point.size(0), width_}, at::kFloat);
    multiply(weights, point.narrow(1, 0, width_).to(at::kFloat), whitening_);
    return {weights,
            (point.select(1, width_) - (weights.to(at::kDouble) * mean_).sum(1)).to(at::kFloat)};
  }

  /// The mean loss at `point`, whose gradient goes to `slopes`.
  double evaluate(const Tensor& point, const Tensor& slopes) const {
    const auto [cpu_weights, cpu_bias] = layer_at(point);
    const Tensor weights = cpu_weights.to(features_.device());
    const Tensor bias = cpu_bias.to(features_.device()).unsqueeze(1);
    const Tensor means =
        sum_over_shards(features_, readout_shard(width_), compute_,
                        [&](const Shard& shard) { return sums_of(shard, weights, bias); }) /
        features_.size(0);
    const Tensor of_bias = means.narrow(1, width_, 1);
    const Tensor of_weights = at::empty({point.size(0), width_}, at::kFloat);
    multiply(of_weights, (means.narrow(1, 0, width_) - of_bias * mean_).to(at::kFloat),
             whitening_.t());
    slopes.copy_(at::cat({of_weights.to(at::kDouble), of_bias}, 1));
    return means[0][width_ + 1].item<double>();
  }

 private:
  /// For each class: the gradient of the weights, that of the bias, and the whole loss.
  [[nodiscard]] Tensor sums_of(const Shard& shard, const Tensor& weights,
                               const Tensor& bias) const {
    const Tensor features = shard.of(features_);
    const Tensor labels = labels_.narrow(1, shard.first, shard.count);
    const Tensor scores = features.new_empty({shard.count, weights.size(0)});
    multiply(scores, features, weights.t());
    const Tensor logs = at::log_softmax(scores.t() + bias, 0);
    const Tensor errors = logs.exp().scatter_(0, labels, -1, "add");
    Tensor sums = features.new_empty({weights.size(0), width_ + 2});
    multiply(sums.narrow(1, 0, width_), errors, features);
    sums.select(1, width_).copy_(errors.sum(1));
    sums.select(1, width_ + 1).copy_(-logs.gather(0, labels).sum());
    return sums;
  }

  Compute compute_;
  Tensor features_;
  Tensor labels_;
  std::int64_t width_;
  Tensor mean_;
  Tensor whitening_;
};

}  // namespace

Readout fit_readout(const arma::fmat& features, const arma::uvec& labels,
                    const ReadoutOptions& options, const Compute& compute) {
  constexpr std::size_t most_classes = 4096;
  check_option(features.n_rows, 1, 8192, "the number of features");
  check_inputs(features, features.n_rows, "features");
  check_labels(labels, features.n_cols, most_classes);
  check_option(options.iterations, 1, 100000, "the number of iterations");
  check_option(options.ridge, 1e-12, 1e12, "the ridge");
  const Compute settled = resolved(compute);

  Readout readout;
  on_one_thread([&] {
    const WhitenedSoftmax softmax(features, labels, options.ridge, settled);
    const Tensor point = at::zeros({static_cast<std::int64_t>(labels.max() + 1),
                                    static_cast<std::int64_t>(features.n_rows + 1)},
                                   at::kDouble);
    point.mutable_grad() = at::zeros_like(point);
    torch::optim::LBFGS optimizer(
        {point},
        torch::optim::LBFGSOptions(1).max_iter(options.iterations).line_search_fn("strong_wolfe"));
    optimizer.step(
        [&] { return at::scalar_tensor(softmax.evaluate(point, point.grad()), at::kDouble); });
    const auto [weights, bias] = softmax.layer_at(point);
    readout = {to_matrix(weights.t()), to_matrix(bias).t()};
  });
  return readout;
}

arma::uvec classify(const Readout& readout, const arma::fmat& features, const Compute& compute) {
  const std::size_t width = readout.weights.n_cols;
  return classify_columns(readout, features, width, readout_shard(width + 1), resolved(compute),
                          [](const Tensor& some) { return some; });
}

}  // namespace numerus::nets
