#include "preprocess/itk.hpp"

#include <algorithm>

// ITK 5.2 was configured for GCC, and refuses a compiler that calls itself Clang, as the linter's
// does.
#if __has_include(<itk_compiler_detection.h>)
#pragma push_macro("__clang__")
#undef __clang__
#include <itk_compiler_detection.h>
#pragma pop_macro("__clang__")
#endif

#include <itkConnectedComponentImageFilter.h>
#include <itkPowellOptimizer.h>

namespace numerus::preprocess {
namespace {

using MaskImage = itk::Image<std::uint8_t, 3>;
using ComponentFilter = itk::ConnectedComponentImageFilter<MaskImage, itk::Image<unsigned, 3>>;

/// ITK sets up its globals on first use, which two threads must not do at once.
void start_itk() {
  [[maybe_unused]] static const bool started = ComponentFilter::New().IsNotNull();
}

class FunctionCost : public itk::SingleValuedCostFunction {
 public:
  FunctionCost(const std::function<double(const Parameters&)>& cost, unsigned count)
      : cost_(cost), count_(count) {}

  unsigned GetNumberOfParameters() const override { return count_; }
  MeasureType GetValue(const ParametersType& at) const override {
    return cost_({at.begin(), at.end()});
  }
  /// Powell's method asks for none.
  void GetDerivative(const ParametersType&, DerivativeType&) const override {}

 private:
  const std::function<double(const Parameters&)>& cost_;
  unsigned count_;
};

}  // namespace

std::vector<std::uint8_t> largest_component(const std::array<std::size_t, 3>& shape,
                                            std::vector<std::uint8_t> mask) {
  start_itk();
  const auto image = MaskImage::New();
  image->SetRegions(MaskImage::SizeType{{shape[0], shape[1], shape[2]}});
  image->GetPixelContainer()->SetImportPointer(mask.data(), mask.size());
  const auto filter = ComponentFilter::New();
  filter->SetNumberOfWorkUnits(1);
  filter->GetMultiThreader()->SetNumberOfWorkUnits(1);
  filter->SetInput(image);
  filter->Update();

  const unsigned* labels = filter->GetOutput()->GetBufferPointer();
  std::vector<std::size_t> sizes(filter->GetObjectCount() + 2);
  for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
    if (labels[voxel] != 0) ++sizes[labels[voxel]];
  }
  const auto largest =
      static_cast<unsigned>(std::max_element(sizes.begin() + 1, sizes.end()) - sizes.begin());
  std::transform(labels, labels + mask.size(), mask.begin(),
                 [=](unsigned label) { return label == largest; });
  return mask;
}

Parameters minimize(const std::function<double(const Parameters&)>& cost, unsigned count,
                    double step, double tolerance) {
  start_itk();
  const itk::SmartPointer<FunctionCost> function = new FunctionCost(cost, count);
  function->UnRegister();  // An ITK object is born with one reference.
  itk::OptimizerParameters<double> start(count);
  start.Fill(0);
  const auto optimizer = itk::PowellOptimizer::New();
  optimizer->SetCostFunction(function);
  optimizer->SetInitialPosition(start);
  optimizer->SetStepLength(step);
  optimizer->SetStepTolerance(tolerance);
  optimizer->SetValueTolerance(1e-5);
  optimizer->SetMaximumIteration(10);
  optimizer->SetMaximumLineIteration(12);
  optimizer->StartOptimization();
  return {optimizer->GetCurrentPosition().begin(), optimizer->GetCurrentPosition().end()};
}

}  // namespace numerus::preprocess
