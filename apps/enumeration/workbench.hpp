#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "enumeration/images.hpp"
#include "enumeration/plan.hpp"
#include "networks/study.hpp"
#include "numerus/nets/hcnn.hpp"
#include "numerus/nets/rbm.hpp"

namespace numerus::enumeration {

/// A DBN's layers, from the bottom. With none, a readout sees the pixels.
struct Layer {
  std::size_t units;
  std::size_t epochs;
};
using Layers = std::vector<Layer>;

[[nodiscard]] Layers main_layers(const Plan& plan);

template <class Network>
struct Trained {
  Network network;
  /// Names the network, with its weights as the inputs.
  networks::Step step;
  std::vector<nets::History> histories;  ///< One for each part that was trained on its own.
};

/// What to do about a model that the output folder lacks.
enum class IfMissing { train, refuse };

/// The images and networks of one set and seed. Images are drawn when they are first needed.
class Workbench {
 public:
  Workbench(const networks::Study& owner, const Plan& settings, std::uint64_t seed, std::string set,
            IfMissing if_missing = IfMissing::refuse);

  const networks::Study& study;
  const Plan& plan;
  const Sample training;
  const Sample validation;
  const Sample test;
  const Sample tuning;

  [[nodiscard]] const nets::Examples& training_examples();
  [[nodiscard]] const nets::Examples& validation_examples();

  [[nodiscard]] Trained<nets::Hcnn> hcnn(std::size_t dense_units);
  [[nodiscard]] Trained<nets::Dbn> dbn(const Layers& layers);

 private:
  [[nodiscard]] networks::Step step_of(const std::string& name, const std::string& label) const;
  [[nodiscard]] networks::TrainedModel obtain(const networks::Step& step,
                                              const networks::Trainer& trainer) const;

  IfMissing if_missing_;
  std::optional<nets::Examples> training_examples_;
  std::optional<nets::Examples> validation_examples_;
};

/// Trains every network of the plan for one seed, and returns how many models that makes.
std::size_t train_networks(const networks::Study& study, const Plan& plan, std::uint64_t seed);

}  // namespace numerus::enumeration
