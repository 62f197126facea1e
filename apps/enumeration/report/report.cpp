#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "enumeration/report/sections.hpp"
#include "numerus/nets/hcnn.hpp"
#include "numerus/nets/rbm.hpp"
#include "numerus/store/words.hpp"

namespace numerus::enumeration {
namespace {

KeyFigure accuracy_key(const char* label, const app::Finding& finding) {
  const auto [low, high] = finding.interval;
  std::string detail =
      std::isnan(finding.paper) ? finding.verdict : "paper: " + percent(finding.paper, 0);
  if (!std::isnan(low)) {
    detail = fmt::format("{:.1f} to {:.1f}; {}", 100 * low, 100 * high, detail);
  }
  return {label, percent(finding.measured), detail};
}

void add_misses(const networks::Claims& claims, app::Report& report) {
  const TextTable all = claims.table();
  const auto shown = [](const std::vector<std::string>& row) {
    return std::vector{row[0], row[1], row[2], row[row.size() - 2], row.back()};
  };
  TextTable misses{.header = shown(all.header)};
  for (const std::vector<std::string>& row : all.rows) {
    if (row.back() == app::verdict::not_reproduced || row.back() == app::verdict::seeds_disagree) {
      misses.rows.push_back(shown(row));
    }
  }
  if (!misses.rows.empty())
    report.table(misses, "The findings that one or more seeds did not reproduce.");
}

void add_overview(const Results& results, const networks::Claims& claims, app::Report& report) {
  report
      .key_figures({accuracy_key("HCNN", claims["hcnn_accuracy_a"]),
                    accuracy_key("DBN", claims["dbn_accuracy_a"]),
                    accuracy_key("DBN, layer 1", claims["first_layer_accuracy_a"]),
                    accuracy_key("Pixels", claims["pixels_accuracy_a"]),
                    accuracy_key("Area alone", claims["area_alone_accuracy_a"])})
      .paragraph(fmt::format(
          "A convolutional network (HCNN) was taught to say whether an image has 1, 2, ... or 10 "
          "shapes. A deep belief network (DBN) saw the same images without labels, and a softmax "
          "then learned to read its top layer. Above is their accuracy on the test images of set "
          "A. The last section lists every finding: {}. \"Fig.\" names a figure of the paper.",
          claims.tally()));
  if (const std::vector<std::string> clauses = departures(results.plan); !clauses.empty()) {
    report.warning(fmt::format("This run departs from the paper ({}). --preset paper follows it.",
                               fmt::join(clauses, "; ")));
  }
  add_misses(claims, report);
  if (results.evaluations.size() == 1) return;
  report.paragraph(fmt::format(
      "Findings and accuracies are means of {} seeds, with 95% intervals. Learning curves, units, "
      "and the tables of Weber fractions and cues are those of seed {}.",
      results.evaluations.size(), results.evaluations[0].sets[0].test.seed));
}

std::string methods_text(const Results& results) {
  const Plan& plan = results.plan;
  const nets::HcnnOptions hcnn;
  const nets::RbmOptions rbm;
  std::string text = fmt::format(
      "Each set had {} training, {} validation and {} test images of 28 x 28 pixels, drawn "
      "independently, with the numbers 1 to 10 equally often. Test images served neither for "
      "training nor for choosing a setting, and no other image equals one of them. ",
      grouped(plan.training_images), grouped(plan.validation_images), grouped(plan.test_images));
  text += fmt::format(
      "The HCNN had 8 filters of 5 x 5 and 64 of 3 x 3, each with ReLU and 2 x 2 max pooling, then "
      "{} sigmoid units with dropout {}, and a softmax. It was trained by cross-entropy for {} "
      "with RMSProp (rate {}, smoothing {}, batches of {}). {} ",
      plan.dense_units[0], hcnn.dropout, counted(plan.hcnn_epochs, "epoch"), hcnn.learning_rate,
      hcnn.smoothing, hcnn.batch,
      plan.authors_code
          ? "As in the authors' code, pixels ran to 255, the second convolution was not padded, "
            "dropout came before the sigmoid, the loss took the softmax twice, every epoch had one "
            "order, and the last epoch's weights were kept."
          : "It kept the weights of its first best epoch on the validation images.");
  text += fmt::format(
      "The DBN had layers of {} and {} units, trained in turn by one-step contrastive divergence "
      "for {} and {} epochs (rate {}, weight cost {}, momentum {} and after {} epochs {}, batches "
      "of {}). Each readout was a softmax on whitened features, fitted by {} iterations of "
      "L-BFGS. ",
      plan.dbn_units[0], plan.dbn_units[1], plan.dbn_epochs[0], plan.dbn_epochs[1],
      rbm.learning_rate, rbm.weight_cost, rbm.first_momentum, rbm.first_epochs, rbm.momentum,
      rbm.batch, plan.readout_iterations);
  if (!results.analyses.empty()) {
    text += fmt::format(
        "Tuning curves come from {} further images of set A, and similarity and silencing from its "
        "test images. ",
        grouped(plan.tuning_images));
  }
  return text + fmt::format(
                    "The networks ran in {}. Where the paper gives only words, the rule of a "
                    "verdict is ours.",
                    results.compute);
}

}  // namespace

app::Report study_report(const Results& results, const networks::Claims& claims) {
  app::Report report("Exact and approximate number in two networks",
                     "The study of Creatore, Sabathiel and Solstad (2021), run again");
  add_overview(results, claims, report);
  add_answer_sections(results, report);
  if (!results.analyses.empty()) add_unit_sections(results, claims, report);
  report.methods(methods_text(results));
  return report;
}

}  // namespace numerus::enumeration
