#include "nets/kernels/product.hpp"

#include <array>
#include <map>
#include <unordered_map>

#include <dnnl.hpp>

namespace numerus::nets {

namespace {

const dnnl::engine& cpu_engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

dnnl::memory memory_like(const MatrixView& matrix) {
  using Type = dnnl::memory::data_type;
  const dnnl::memory::dims strides = {matrix.row_stride, matrix.column_stride};
  const dnnl::memory::desc layout({matrix.rows, matrix.columns},
                                  matrix.is_bfloat16 ? Type::bf16 : Type::f32, strides);
  return {layout, cpu_engine(), DNNL_MEMORY_NONE};
}

/// The code that oneDNN generates for one shape of product, with its scratch space.
class Product {
 public:
  Product(const MatrixView& product, const MatrixView& left, const MatrixView& right, Into into)
      : arguments_{{DNNL_ARG_SRC, memory_like(left)},
                   {DNNL_ARG_WEIGHTS, memory_like(right)},
                   {DNNL_ARG_DST, memory_like(product)}} {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    if (into == Into::add) {
      dnnl::post_ops sum;
      sum.append_sum();
      attributes.set_post_ops(sum);
    }
    const auto layout = [&](int argument) { return arguments_.at(argument).get_desc(); };
#if DNNL_VERSION_MAJOR >= 3
    const dnnl::matmul::primitive_desc plan(cpu_engine(), layout(DNNL_ARG_SRC),
                                            layout(DNNL_ARG_WEIGHTS), layout(DNNL_ARG_DST),
                                            attributes);
#else
    const dnnl::matmul::primitive_desc plan(
        {layout(DNNL_ARG_SRC), layout(DNNL_ARG_WEIGHTS), layout(DNNL_ARG_DST)}, attributes,
        cpu_engine());
#endif
    arguments_[DNNL_ARG_SCRATCHPAD] = dnnl::memory(plan.scratchpad_desc(), cpu_engine());
    primitive_ = dnnl::matmul(plan);
  }

  void run(void* product, void* left, void* right) {
    arguments_[DNNL_ARG_SRC].set_data_handle(left);
    arguments_[DNNL_ARG_WEIGHTS].set_data_handle(right);
    arguments_[DNNL_ARG_DST].set_data_handle(product);
    primitive_.execute(stream_, arguments_);
    stream_.wait();
  }

 private:
  std::unordered_map<int, dnnl::memory> arguments_;
  dnnl::stream stream_{cpu_engine()};
  dnnl::matmul primitive_;
};

}  // namespace

bool processor_has_bfloat16() {
  constexpr auto wanted = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

void multiply_views(const MatrixView& product, const MatrixView& left, const MatrixView& right,
                    Into into) {
  // oneDNN is fast only into rows.
  if (product.column_stride != 1 && product.row_stride == 1) {
    multiply_views(product.transposed(), right.transposed(), left.transposed(), into);
    return;
  }
  constexpr std::size_t most_shapes = 256;
  thread_local std::map<std::array<std::int64_t, 10>, Product> products;
  if (products.size() > most_shapes) products.clear();
  const std::array<std::int64_t, 10> shape = {
      left.rows,          left.columns,     right.columns,       left.row_stride,
      left.column_stride, right.row_stride, right.column_stride, product.row_stride,
      left.is_bfloat16,   into == Into::add};
  products.try_emplace(shape, product, left, right, into)
      .first->second.run(product.values, left.values, right.values);
}

}  // namespace numerus::nets
