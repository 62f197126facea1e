#pragma once

#include <string>
#include <vector>

#include "common/report.hpp"
#include "workflows/enumeration/analysis.hpp"
#include "workflows/enumeration/evaluation.hpp"
#include "workflows/networks/claims.hpp"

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
void write_tables(const Results& results, const app::OutputFolder& out);

[[nodiscard]] app::Report study_report(const Results& results, const networks::Claims& claims);

}  // namespace numerus::enumeration
