#include "numerus/analysis/dataset.hpp"
#include "numerus/analysis/table_input.hpp"

namespace numerus::analysis {

void declare_connectomes(OptionSet& set, DatasetOptions& options) {
  set.heading("Connectomes");
  set.option("connectomes", options.connectomes,
             "A folder or files of one matrix each, or one stack (.npy, file.mat:variable)", "PATH")
      .excludes("timeseries");
  set.option("timeseries", options.timeseries, "A folder or files of frames x nodes each", "PATH");
  set.choice("layout", options.layout,
             {{"auto", Layout::automatic},
              {"nodes-nodes-subjects", Layout::nodes_nodes_subjects},
              {"subjects-nodes-nodes", Layout::subjects_nodes_nodes},
              {"subjects-by-edges", Layout::subjects_by_edges},
              {"edges-by-subjects", Layout::edges_by_subjects},
              {"frames-by-nodes", Layout::frames_by_nodes},
              {"nodes-by-frames", Layout::nodes_by_frames}},
             "Settles an ambiguous shape: nodes-nodes-subjects, subjects-nodes-nodes, "
             "subjects-by-edges, edges-by-subjects, frames-by-nodes or nodes-by-frames")
      .value_name("AXES");
  set.choice("edge_order", options.edge_order,
             {{"auto", EdgeOrder::automatic},
              {"upper", EdgeOrder::upper},
              {"lower", EdgeOrder::lower},
              {"upper-with-diagonal", EdgeOrder::upper_with_diagonal},
              {"lower-with-diagonal", EdgeOrder::lower_with_diagonal}},
             "The triangle along whose rows a stack of edges runs: upper, lower, "
             "upper-with-diagonal or lower-with-diagonal")
      .value_name("TRIANGLE");
  set.choice("fisher", options.fisher,
             {{"auto", Fisher::automatic}, {"yes", Fisher::yes}, {"no", Fisher::no}},
             "Take r to Fisher z; auto does so for correlation matrices");
  set.file("subjects", options.subjects, "The IDs of a stack's subjects, in order");
  set.option("id_pattern", options.id_pattern, "Finds the ID in each path", "REGEX");
  set.option("session", options.session, "Which of a subject's several connectomes to use",
             "LABEL|average|each");
  set.option("filter", options.filters, "Keep files with this BIDS entity, such as task=rest",
             "KEY=VALUE")
      .commas();
  set.choice(
      "missing", options.missing,
      {{"drop-edges", MissingEdges::drop_edges}, {"drop-subjects", MissingEdges::drop_subjects}},
      "What to give up where an edge is undefined");
}

void declare_scores(OptionSet& set, DatasetOptions& options) {
  set.heading("Scores");
  set.file("behavior", options.behavior, "The table of scores");
  set.column("target", options.targets, "The score's column: numbers, or two classes");
  declare_reading(set, options.table);
  set.heading("Confounds, sites and families");
  set.column("confounds", options.confounds,
             "Columns to allow for; factor(A) takes numbers as levels");
  set.column("site", options.site, "A confound of sites, by which any folds are stratified");
  set.column("group", options.group, "Keep those who share it, such as relatives, together");
  set.column("motion", options.motion, "The column of head motion, to check the results against")
      .default_text("mean_fd, if there is one");
}

void declare_node_table(OptionSet& set, DatasetOptions& options) {
  set.file("node_table", options.node_table,
           "Each node's label, hemisphere, lobe, network, x, y and z")
      .default_text("the cohort's nodes.tsv");
  set.option("atlas", options.atlas,
             "Take the node table from this label image, or a known atlas's name", "ATLAS")
      .or_name()
      .excludes("node_table");
  set.column("network_column", options.network_column, "The node table's column of networks");
}

void declare_missing_nodes(OptionSet& set, DatasetOptions& options) {
  set.option("max_missing_nodes", options.max_missing_nodes,
             "First leave out subjects who lack more nodes than this");
}

}  // namespace numerus::analysis
