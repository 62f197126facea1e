#include "nets/tensors.hpp"

#include <malloc.h>
#include <omp.h>

#include <algorithm>
#include <cfenv>
#include <mutex>

#include <ATen/Parallel.h>

#include "numerus/core/threads.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::nets {

namespace {

void prepare_process() {
  at::set_num_threads(1);
  // A step frees the tensors that the next one allocates. By default they would go back to the
  // system, and faulting them in again would take a third of the time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

/// Keeps LibTorch, oneDNN and BLAS on the calling thread, and flushes denormal numbers to zero:
/// the moments of a dead unit decay into them, and some processors then run many times slower.
class OneThread {
 public:
  OneThread() : threads_(omp_get_max_threads()) {
    static std::once_flag once;
    std::call_once(once, prepare_process);
    at::internal::lazy_init_num_threads();
    omp_set_num_threads(1);
    std::fegetenv(&arithmetic_);
    at::globalContext().setFlushDenormal(true);
  }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() {
    std::fesetenv(&arithmetic_);
    omp_set_num_threads(threads_);
  }

 private:
  int threads_;
  std::fenv_t arithmetic_{};
};

template <class Draw>
Tensor drawn_tensor(at::IntArrayRef shape, Draw draw) {
  Tensor tensor = at::empty(shape, at::kFloat);
  std::generate_n(host_values<float>(tensor), tensor.numel(), draw);
  return tensor;
}

}  // namespace

at::ScalarType product_type(const Compute& compute) {
  return compute.precision == Precision::bfloat16 ? at::kBFloat16 : at::kFloat;
}

Tensor view_of(const arma::fmat& matrix) {
  const std::vector<std::int64_t> shape = {static_cast<std::int64_t>(matrix.n_cols),
                                           static_cast<std::int64_t>(matrix.n_rows)};
  if (matrix.is_empty()) return at::empty(shape, at::kFloat);
  return at::from_blob(const_cast<float*>(matrix.memptr()), shape, at::kFloat);
}

arma::fmat to_matrix(const Tensor& tensor) {
  const auto rows = static_cast<arma::uword>(c10::multiply_integers(tensor.sizes().slice(1)));
  arma::fmat matrix(rows, tensor.size(0), arma::fill::none);
  on_one_thread([&] { view_of(matrix).view(tensor.sizes()).copy_(tensor.detach()); });
  return matrix;
}

Tensor uniform_tensor(at::IntArrayRef shape, double bound, RandomStream& random) {
  return drawn_tensor(shape, [&] { return bound * (2 * random.uniform() - 1); });
}

Tensor normal_tensor(at::IntArrayRef shape, double sd, RandomStream& random) {
  return drawn_tensor(shape, [&] { return sd * random.normal(); });
}

std::string fingerprint(const Tensor& tensor) {
  const Tensor values = tensor.cpu().contiguous();
  return tables::hash_bytes({static_cast<const char*>(host_values(values)), values.nbytes()});
}

std::vector<Shard> split(std::int64_t count, std::int64_t most, const Compute& compute) {
  // A GPU is only kept busy by large batches, but its memory is small.
  const std::int64_t size = compute.device == Device::cuda ? 64 * most : most;
  const std::int64_t pieces = (count + size - 1) / size;
  std::vector<Shard> shards;
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    const std::int64_t first = count * piece / pieces;
    shards.push_back({shards.size(), first, count * (piece + 1) / pieces - first});
  }
  return shards;
}

void for_each_shard(const std::vector<Shard>& shards, const Compute& compute,
                    const std::function<void(const Shard&)>& work, const Progress& progress) {
  parallel_for(
      shards.size(), compute.device == Device::cuda ? 1 : compute.threads,
      [&](std::size_t index, unsigned) {
        const OneThread guard;
        work(shards[index]);
      },
      progress);
}

void on_one_thread(const std::function<void()>& work) {
  const OneThread guard;
  work();
}

}  // namespace numerus::nets
