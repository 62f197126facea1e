// The commented study file.

#include <fmt/format.h>

#include "neuromarker/study/plan.hpp"

namespace numerus::neuromarker::study {
namespace {

constexpr const char* plan_template =
    R"(# A number acuity study after Zhang et al. (2021), with the paper's settings. Run it with
#   numerus neuromarker run THIS_FILE --out results
# Paths count from this file's folder. An unknown key is an error.
format_version = {}

[weber]
# "quest" is the paper's threshold. "ml" and "bayes" fit the standard model, whose w is smaller.
method = "quest"
# QUEST has not converged if its posterior has a larger SD, in log10 units. The paper judged by eye.
max_sd = {}

[exclusions]
# inf turns off either limit.
max_weber = {}
# In mm. One run above it, or one of a cohort's motion columns, excludes the participant.
max_motion = {}
# For scans: the mean relative RMS ("rms") or the mean framewise displacement of Power ("fd").
motion_measure = "rms"
# In the authors' code an outlier on one of a cohort's scores leaves all of them ("any"). Their
# text names outliers task by task, which "each" follows. "none" keeps everyone.
outliers = "any"
outlier_sd = {}

# For cohorts that have scans. These are options of 'numerus fmri run', with _ for -.
[fmri]
{}
strategy = "neuromarker"
drop_volumes = 4

[model]
{}
select = "spearman"
threshold = {}
# The authors' code sums edges as z-scores of each training fold; their text sums them raw (false).
# The network's strength in other cohorts is a raw sum in both.
standardize_edges = {}
# The network that is validated and drawn. In the positive one, strength rises with the score.
network = "positive"
permutations = {}
seed = {}

{})";

constexpr const char* paper_nodes =
    R"(# Shen's 201 nodes of the cortex. Remove this line to keep every node of any atlas.
nodes = "1-99,134-235"
# A table of each node's label, hemisphere, lobe, x, y and z gives the anatomy by lobe.
# node_table = "shen268_nodes.tsv")";

constexpr const char* paper_atlas =
    R"(# A file, or a name that 'numerus fmri fetch' has downloaded.
atlas = "shen268")";

constexpr const char* paper_cohorts = R"(# The cohort that finds the network. It has one score.
[discovery]
# Raw BIDS, fMRIPrep's output, or a folder of HCP's subjects.
scans = "batch-a/bids"
# Or in its place, as 'numerus cpm' takes them:
# connectomes = "batch-a/connectomes"
# timeseries = "batch-a/timeseries"

# A folder or list of files from 'numerus neuromarker task', or from another program.
trials = "batch-a/trials"
# trial_columns = { id = "subject", n1 = "left", n2 = "right", correct = "hit", practice = "warmup" }
# Or in its place a table, with a column of Weber fractions or of any other score:
# behavior = "batch-a/participants.tsv"
# id = "participant_id"
# weber = "w"
# scores = ["age"]

# Ready connectomes need the table's motion columns for the motion limit.
# motion = ["mean_relative_rms"]
# exclude = ["sub-07"]

# Any number of cohorts that test the network, each with any number of scores.
[[validation]]
name = "batch-b"
scans = "batch-b/bids"
trials = "batch-b/trials"

[[validation]]
name = "hcp"
scans = "hcp"
session = "REST1"
fmri = { strategy = "hcp", task = "rest", drop_volumes = 0 }
behavior = "hcp/unrestricted.csv"
id = "Subject"
efficiency.math = { rt = "Language_Task_Math_Median_RT", accuracy = "Language_Task_Math_Acc" }
efficiency.story = { rt = "Language_Task_Story_Median_RT", accuracy = "Language_Task_Story_Acc" }
)";

}  // namespace

PlanParts paper_parts() { return {paper_nodes, paper_atlas, paper_cohorts}; }

std::string plan_text(const PlanParts& parts) {
  const Plan plan;
  return fmt::format(plan_template, study_format_version, plan.weber.quest.max_sd, plan.max_weber,
                     CohortPlan().max_motion_mm, plan.outlier_sd, parts.atlas, parts.nodes,
                     plan.model.thresholds[0], plan.model.standardize_edges,
                     *plan.test.permutations, plan.test.seed, parts.cohorts);
}

}  // namespace numerus::neuromarker::study
