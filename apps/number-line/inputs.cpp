// Figure 22: does the line come from giving the classifier the difference of two embeddings?

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "number-line/parts.hpp"

namespace numerus::number_line {
namespace {

using namespace networks;
using nets::ClassifierInput;

constexpr std::array classifier_inputs = {ClassifierInput::all, ClassifierInput::no_difference,
                                          ClassifierInput::difference_only};

std::string input_title(const Model& model) {
  constexpr std::array titles = {"All inputs", "No difference", "Difference only"};
  return titles.at(static_cast<std::size_t>(model.input));
}

void claim_input(Lab& lab, const std::vector<Model>& models, ClassifierInput input,
                 Claims& claims) {
  const auto worst_set = [&](double (*figure)(const Tested&)) {
    arma::mat values(lab.seeds().size(), 0);
    for (const Model& model : models) {
      if (model.input != input) continue;
      values = arma::join_rows(values, arma::vec(by_seed(lab.tested(model), figure)));
    }
    if (!values.is_finite()) return BySeed{stats::undefined};
    return arma::conv_to<BySeed>::from(arma::min(values, 1));
  };
  const bool all_learned = std::ranges::all_of(
      models, [&](const Model& model) { return model.input != input || lab.has_learned(model); });
  const std::string title = input_title({.input = input});
  claims.add({fmt::format("fig22_{}_ordered", input_name(input)),
              title + ": rising steps in the worst set, of 30", stats::undefined,
              at_least(fewest_ordered)},
             worst_set(ordered_of));
  claims.add({fmt::format("fig22_{}_pc1", input_name(input)),
              title + ": variance on the line in the worst set", stats::undefined,
              at_least(least_of_a_line), all_learned},
             worst_set(explained_of));
}

void draw_inputs(Lab& lab, std::span<const Model> models, app::Report& report) {
  const std::string_view set = stimuli::set_info(models.front().set).name;
  app::Plot gaps({.label = "Objects", .whole_numbers = true}, {.label = "Relative gap", .low = 0},
                 {960, 220});
  for (std::size_t k = 0; k < models.size(); ++k) {
    const Model& model = models[k];
    const Tested& tested = lab.tested(model).front();
    report.figure(fmt::format("thesis-22-{}-{}", set, input_name(model.input)),
                  embedding_plot(tested, {310, 210}).title(input_title(model)).svg(),
                  set_title(model.set) + ".");
    const arma::vec lengths = probes::center_gaps(tested.centers);
    gaps.line(arma::vec(row_numbers(lengths) + 1), arma::vec(lengths / arma::mean(lengths)),
              {.label = input_title(model), .color = app::color::series(k)});
  }
  report.figure(fmt::format("thesis-22-{}-gaps", set), gaps.svg(),
                set_title(models.front().set) +
                    ": the distance of each number's center from that of the number below, over "
                    "the mean of these gaps.");
}

void write_inputs(Lab& lab, const std::vector<Model>& models, Results& results) {
  results.report.section("Inputs").paragraph(
      "The classifier sees both embeddings and their difference, the embeddings alone, or the "
      "difference alone. After the thesis's figure 22.");
  for (const ClassifierInput input : classifier_inputs) {
    claim_input(lab, models, input, results.claims);
  }
  for (std::size_t first = 0; first < models.size(); first += classifier_inputs.size()) {
    draw_inputs(lab, std::span(models).subspan(first, classifier_inputs.size()), results.report);
  }
  tabulate(lab, models, input_title, results);
}

}  // namespace

Part inputs_part() {
  using stimuli::Set;
  Part part{"inputs", {}, write_inputs};
  for (const Set set : {Set::standard, Set::size_contrast, Set::size_shape_contrast}) {
    for (const ClassifierInput input : classifier_inputs) {
      part.models.push_back({.set = set, .input = input});
    }
  }
  return part;
}

}  // namespace numerus::number_line
