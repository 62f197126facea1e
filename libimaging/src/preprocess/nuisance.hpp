#pragma once

#include "numerus/preprocess/run.hpp"

namespace numerus::preprocess {

/// Fills in the confounds and the carpet of a run whose motion and coregistration are known. As in
/// fMRIPrep, signals come from the realigned run on its own grid, where `brain` lies. A tissue that
/// the run does not cover gets no columns, and a note.
void measure_confounds(const Anatomy& anatomy, const Mask& brain, unsigned threads, RunFit& fit);

}  // namespace numerus::preprocess
