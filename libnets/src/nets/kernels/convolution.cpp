#include "nets/kernels/convolution.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "nets/kernels/product.hpp"
#include "nets/kernels/vectors.hpp"

namespace numerus::nets {

namespace {

/// Two rows of the image, which pool into one. Their patches and sums stay in cache.
class Band {
 public:
  explicit Band(const ConvolutionShape& shape)
      : shape_(shape),
        row_(shape.width * shape.images),
        taps_(shape.channels * shape.kernel * shape.kernel) {
    constexpr std::size_t cache_line = 64;
    const std::size_t bytes = (taps_ + shape.filters) * 2 * row_ * sizeof(float);
    thread_local std::vector<char> scratch;
    scratch.resize(std::max(scratch.size(), bytes + cache_line));
    void* first = scratch.data();
    std::size_t space = scratch.size();
    patches_ = static_cast<float*>(std::align(cache_line, bytes, first, space));
  }

  [[nodiscard]] MatrixView patches() const { return {patches_, taps_, 2 * row_, 2 * row_}; }
  [[nodiscard]] MatrixView sums() const { return {sums_of(0), shape_.filters, 2 * row_, 2 * row_}; }
  [[nodiscard]] MatrixView filters(float* weights) const {
    return {weights, shape_.filters, taps_, taps_};
  }
  [[nodiscard]] float* sums_of(std::int64_t filter) const {
    return patches_ + (taps_ + filter) * 2 * row_;
  }
  /// Where a filter's pooled row starts among the outputs.
  [[nodiscard]] std::int64_t output_of(std::int64_t filter, std::int64_t band) const {
    return (filter * shape_.height / 2 + band) * row_ / 2;
  }

  void gather(const float* inputs, std::int64_t band) const {
    each_run(band, [&](float* patch, std::int64_t before, std::int64_t count, std::int64_t input) {
      std::fill_n(patch, before, 0.0F);
      std::copy_n(inputs + input, count, patch + before);
      std::fill(patch + before + count, patch + row_, 0.0F);
    });
  }

  /// The derivative of gather().
  void scatter(float* inputs, std::int64_t band) const {
    each_run(band, [&](float* patch, std::int64_t before, std::int64_t count, std::int64_t input) {
      vectors::add(inputs + input, patch + before, count);
    });
  }

 private:
  /// Each row of each tap's patch is a run of the inputs between two runs of padding.
  template <class Visit>
  void each_run(std::int64_t band, Visit visit) const {
    const std::int64_t reach = shape_.kernel / 2;
    float* patch = patches_;
    for (std::int64_t channel = 0; channel < shape_.channels; ++channel) {
      for (std::int64_t down = -reach; down <= reach; ++down) {
        for (std::int64_t across = -reach; across <= reach; ++across) {
          const std::int64_t shift = std::min(std::abs(across), shape_.width) * shape_.images;
          for (std::int64_t y = 2 * band + down; y < 2 * band + down + 2; ++y, patch += row_) {
            if (y < 0 || y >= shape_.height) {
              visit(patch, 0, 0, 0);
            } else {
              visit(patch, across < 0 ? shift : 0, row_ - shift,
                    (channel * shape_.height + y) * row_ + (across > 0 ? shift : 0));
            }
          }
        }
      }
    }
  }

  ConvolutionShape shape_;
  std::int64_t row_;
  std::int64_t taps_;
  float* patches_;
};

}  // namespace

void PooledConvolution::forward(const float* bias, float* outputs) const {
  const Band work(shape);
  for (std::int64_t band = 0; band < shape.height / 2; ++band) {
    work.gather(inputs, band);
    multiply_views(work.sums(), work.filters(weights), work.patches());
    for (std::int64_t filter = 0; filter < shape.filters; ++filter) {
      const std::int64_t first = work.output_of(filter, band);
      vectors::pool(outputs + first, corners + first, work.sums_of(filter), bias[filter],
                    shape.width / 2, shape.images);
    }
  }
}

void PooledConvolution::backward(const float* slopes, float* of_inputs, float* of_weights,
                                 float* of_bias) const {
  const Band work(shape);
  for (std::int64_t band = 0; band < shape.height / 2; ++band) {
    for (std::int64_t filter = 0; filter < shape.filters; ++filter) {
      const std::int64_t first = work.output_of(filter, band);
      of_bias[filter] += vectors::unpool(work.sums_of(filter), slopes + first, corners + first,
                                         shape.width / 2, shape.images);
    }
    work.gather(inputs, band);
    multiply_views(work.filters(of_weights), work.sums(), work.patches().transposed(), Into::add);
    if (of_inputs == nullptr) continue;
    multiply_views(work.patches(), work.filters(weights).transposed(), work.sums());
    work.scatter(of_inputs, band);
  }
}

}  // namespace numerus::nets
