// The main result: the line that a network learns, beside its two controls.

#include <array>

#include <fmt/format.h>

#include "networks/figures.hpp"
#include "number-line/parts.hpp"
#include "numerus/stimuli/walks.hpp"
#include "numerus/store/words.hpp"

namespace numerus::number_line {
namespace {

using namespace networks;

void claim_line(Lab& lab, Claims& claims) {
  const std::vector<Tested>& tested = lab.tested(main_model);
  claims.add({"line_action_error", "Share of actions named wrongly, 0-3 objects"},
             by_seed(tested, error_of));
  claims.add({"line_r", "r of the line with number, 0-30", stats::undefined, at_least(0.97)},
             by_seed(tested, r_of));
  claims.add({"line_ordered", "Rising steps along the line, of 30", stats::undefined, at_least(29)},
             by_seed(tested, ordered_of));
  claims.add({"line_pc1", "Share of variance on the line", stats::undefined, at_least(0.99),
              lab.has_learned(main_model)},
             by_seed(tested, explained_of));
  claims.add({"line_weber", "Weber fraction of the line"}, by_seed(tested, weber_of));
}

void claim_control(const std::string& name, const std::string& title,
                   const std::vector<Tested>& tested, Claims& claims) {
  claims.add({name + "_action_error", title + ": share of actions named wrongly"},
             by_seed(tested, error_of));
  claims.add({name + "_r", title + ": r with number"}, by_seed(tested, r_of));
  claims.add({name + "_ordered", title + ": rising steps, of 30"}, by_seed(tested, ordered_of));
  claims.add({name + "_weber", title + ": Weber fraction"}, by_seed(tested, weber_of));
}

std::vector<KeyFigure> line_key_figures(const Claims& claims) {
  const auto key = [&](const char* label, const std::string& figure, const auto& text) {
    const auto of = [&](const char* observer) { return text(claims[observer + figure].measured); };
    return KeyFigure{label, of("line"),
                     fmt::format("Controls: untrained\u00a0{}, summed\u00a0intensity\u00a0{}",
                                 of("control_untrained"), of("control_intensity"))};
  };
  const auto decimals = [](double value) { return fixed(value, 3); };
  return {
      key("Actions named wrongly", "_action_error", [](double share) { return percent(share); }),
      key("r with number, 0-30", "_r", decimals),
      key("Rising steps, of 30", "_ordered",
          [](double steps) { return fmt::format("{:.3g}", steps); }),
      key("Weber fraction", "_weber", decimals)};
}

std::string walk_svg(const Lab& lab) {
  RandomStream random(lab.seeds().front(), "example walk");
  const stimuli::Walk walk = stimuli::random_walk({.actions = 8}, random);
  constexpr std::array names = {"take", "shake", "put"};
  std::vector<std::string> labels = {"start"};
  for (const stimuli::Action action : walk.actions) {
    labels.push_back(fmt::format("after {}", names.at(static_cast<std::size_t>(action))));
  }
  const arma::fmat images = lab.draw(walk.images, lab.seeds().front(), "example");
  return image_row_svg(images.cols(arma::conv_to<arma::uvec>::from(walk.scenes)), labels, 960);
}

void draw_beside_controls(Lab& lab, app::Report& report) {
  const auto panel = [&](const char* name, const char* title, const Tested& tested,
                         const arma::mat& values, const char* axis, const char* caption) {
    report.figure(name,
                  values_plot(values, axis, third_of_a_row)
                      .title(title)
                      .note("r = " + fixed(r_of(tested), 3))
                      .svg(),
                  caption);
  };
  const Tested& trained = lab.tested(main_model).front();
  const Tested& untrained = lab.untrained_control(main_model).front();
  const Tested& intensity = lab.intensity_control(main_model).front();
  report.figure("line", embedding_plot(trained, {960, 200}).svg(),
                "The embedding of test images, colored by their number of objects. Both axes have "
                "one scale. The network never saw more than 3 objects.");
  panel("line-trained", "Trained", trained, trained.along, "Component 1",
        "The place of each image on the line. Black joins the means.");
  panel("line-untrained", "Untrained", untrained, untrained.along, "Component 1",
        "Control: the same encoder before training.");
  panel("line-intensity", "Summed intensity", intensity, intensity.perceived, "Sum of pixels",
        "Control: no network, only the light in the image.");
}

void write_line(Lab& lab, const std::vector<Model>& models, Results& results) {
  claim_line(lab, results.claims);
  claim_control("control_untrained", "Untrained encoder", lab.untrained_control(main_model),
                results.claims);
  claim_control("control_intensity", "Summed intensity", lab.intensity_control(main_model),
                results.claims);

  app::Report& report = results.report;
  report.key_figures(line_key_figures(results.claims))
      .section("The line")
      .paragraph(
          "A network watches scenes of 0 to 3 objects and learns to say whether an object was put "
          "in, taken out, or all were only shaken. It is never told a number. Its encoder is then "
          "shown up to 30 objects.")
      .figure("walk", walk_svg(lab), "Scenes as the network sees them. Every action also shakes.");
  draw_beside_controls(lab, report);
  report.paragraph(
      "A high r alone proves little, since the controls follow number too. Compare the wrong "
      "actions and the Weber fraction, where lower is sharper. A control's actions are named by an "
      "ideal observer of its distance from the empty image. An observer that never errs, or only "
      "guesses, has no Weber fraction.");
  tabulate(lab, models, [](const Model&) { return "Trained"; }, results);
  const std::vector<NamedHistory> history = {
      {"Validation", lab.history(main_model, lab.seeds().front())}};
  report
      .figure("loss", loss_curves(history, "Negative log likelihood", {470, 260}).svg(),
              "The loss by epoch; dashed on the training pairs.")
      .figure("accuracy", accuracy_curves(history, {470, 260}).svg(),
              fmt::format("Actions named rightly along a walk that is not trained on.{}",
                          lab.scale().averaged ? " The model that is tested averages the last "
                                                 "epoch's weights, which evens out these swings."
                                               : ""));
}

}  // namespace

Part line_part() { return {"line", {main_model}, write_line}; }

}  // namespace numerus::number_line
