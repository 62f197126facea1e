// The results of the study, and the parts of its report.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "enumeration/analysis.hpp"
#include "enumeration/evaluation.hpp"
#include "networks/claims.hpp"
#include "report/plot.hpp"
#include "report/report.hpp"

namespace numerus::enumeration {

struct Results {
  Plan plan;
  std::string compute;                  ///< Where the networks ran, in words.
  std::vector<Evaluation> evaluations;  ///< One for each seed.
  std::vector<Analysis> analyses;       ///< Likewise, or none.
};

/// The rows of results.tsv.
[[nodiscard]] networks::Claims judge_paper(const Results& results);

/// answers.tsv, cue_effects.tsv and, where the run has them, sweep.tsv, units.tsv and lesions.tsv.
void add_tables(const Results& results, networks::Study& study);

[[nodiscard]] app::Report study_report(const Results& results, const networks::Claims& claims);

struct Observer {
  const char* key;
  const char* label;
  Performance SetResult::* performance;
  const char* color;
};

inline constexpr std::array<Observer, 5> observers = {
    {{"hcnn", "HCNN", &SetResult::hcnn, app::color::blue},
     {"dbn", "DBN", &SetResult::dbn, app::color::red},
     {"first_layer", "DBN, layer 1", &SetResult::first_layer, app::color::orange},
     {"pixels", "Pixels", &SetResult::pixels, app::color::purple},
     {"area_alone", "Area alone", &SetResult::area_alone, app::color::green}}};

/// 1 to 10.
[[nodiscard]] inline arma::vec shown_numbers() { return arma::regspace(1, numbers_shown); }

[[nodiscard]] inline app::Axis number_axis(std::string label = "Number") {
  return {
      .label = std::move(label), .low = 0.5, .high = numbers_shown + 0.5, .whole_numbers = true};
}

[[nodiscard]] inline app::Axis accuracy_axis() {
  return {.label = "Accuracy (%)", .low = 0, .high = 100};
}

/// Such as "≤ 3", "≥ 7" or "unselective".
[[nodiscard]] std::string code_text(const probes::UnitLabel& label);

/// A row of images for each set.
[[nodiscard]] std::string samples_svg(const Evaluation& evaluation);
[[nodiscard]] std::string hinton_svg(const Analysis& analysis);

void add_answer_sections(const Results& results, app::Report& report);
void add_unit_sections(const Results& results, const networks::Claims& claims, app::Report& report);

}  // namespace numerus::enumeration
