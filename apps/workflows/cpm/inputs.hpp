#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <armadillo>

#include "numerus/core/progress.hpp"
#include "numerus/tables/cohort.hpp"
#include "numerus/tables/connectomes.hpp"
#include "numerus/tables/nodes.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::workflows {

/// What to give up when an edge is undefined in some subject.
enum class MissingEdges { drop_edges, drop_subjects };

/// Whether edges hold r or Fisher z. Values within 1 that were left as they are may be either.
enum class EdgeScale { may_be_r, z, unclear };

/// The words for these options, on the command line and in a study file.
inline const std::vector<std::pair<std::string, tables::Layout>> layout_words = {
    {"auto", tables::Layout::automatic},
    {"nodes-nodes-subjects", tables::Layout::nodes_nodes_subjects},
    {"subjects-nodes-nodes", tables::Layout::subjects_nodes_nodes},
    {"subjects-by-edges", tables::Layout::subjects_by_edges},
    {"edges-by-subjects", tables::Layout::edges_by_subjects},
    {"frames-by-nodes", tables::Layout::frames_by_nodes},
    {"nodes-by-frames", tables::Layout::nodes_by_frames}};
inline const std::vector<std::pair<std::string, tables::EdgeOrder>> edge_order_words = {
    {"auto", tables::EdgeOrder::automatic},
    {"upper", tables::EdgeOrder::upper},
    {"lower", tables::EdgeOrder::lower},
    {"upper-with-diagonal", tables::EdgeOrder::upper_with_diagonal},
    {"lower-with-diagonal", tables::EdgeOrder::lower_with_diagonal}};
inline const std::vector<std::pair<std::string, tables::Fisher>> fisher_words = {
    {"auto", tables::Fisher::automatic}, {"yes", tables::Fisher::yes}, {"no", tables::Fisher::no}};

/// Each field is the option of `numerus cpm` of the same name.
struct CpmInputOptions {
  std::vector<std::string> connectomes;  ///< Exactly one of these two is given.
  std::vector<std::string> timeseries;
  tables::Layout layout = tables::Layout::automatic;
  tables::EdgeOrder edge_order = tables::EdgeOrder::automatic;
  tables::Fisher fisher = tables::Fisher::automatic;
  std::string id_pattern;
  std::string subjects;
  std::string session;               ///< A label, "average" or "each".
  std::vector<std::string> filters;  ///< KEY=VALUE.

  /// May be empty for the output of `numerus fmri run`, whose participants.tsv then serves.
  std::vector<std::string> behavior;
  tables::TableOptions table;        ///< --id, --sheet, --where, --join and --missing-value.
  std::vector<std::string> targets;  ///< May be empty when the table has one column.
  std::vector<std::string> confounds;
  std::string site;
  std::string group;
  std::string motion;
  std::string fold_column;
  std::string permutation_file;
  std::string node_table;
  std::string network_column;

  /// Subjects that the caller has matched already, in place of any table. Needs an EdgeChoice.
  std::optional<tables::Roster> roster;
  std::vector<std::size_t> likely_subjects;  ///< With `roster`; see tables::ConnectomeStack.

  MissingEdges missing = MissingEdges::drop_edges;
  std::optional<std::size_t> max_missing_nodes;

  /// Reads the edges of only the first few subjects, and judges nobody by them: enough for a plan.
  bool outline = false;
  double working_bytes_per_value = 0;  ///< See tables::ConnectomeOptions.
  unsigned threads = 0;
  Progress progress;
};

/// Which connectome went with which row.
struct CpmMatch {
  std::string subject;
  std::string file;  ///< One of several where sessions or runs were averaged.
  std::string table_file;
  std::size_t table_row = 0;  ///< From 1, among the rows of data in all the tables.
};

using DroppedSubject = tables::LeftOut;

struct CpmTarget {
  std::string name;  ///< As the table spells it.
  arma::vec scores;
  /// For a score of two values, the lower and the higher. Two words are scored 0 and 1.
  std::vector<std::string> classes;
};

struct CpmConfound {
  std::string name;
  std::size_t levels = 0;  ///< Zero for a number that varies.
};

/// A column as a label for each subject. All of it is empty if the column was not asked for.
struct CpmGrouping {
  std::string column;
  arma::uvec codes;
  std::vector<std::string> levels;  ///< In natural order.
};

/// A cohort ready for stats::cpm(). Subjects are ordered by ID, or as in the stack.
struct CpmInputs {
  arma::mat edges;        ///< Subjects x edges, along the rows of the upper triangle; all finite.
  arma::umat edge_nodes;  ///< Edges x 2, counted from 0, the lower node first.
  std::vector<std::string> node_labels;  ///< One per node; "1", "2", ... where the input has none.
  tables::NodeTable nodes;               ///< From --node-table or the cohort's nodes.tsv.
  bool is_stack = false;
  bool has_ids = true;              ///< False where subjects are only counted from 1.
  std::string atlas;                ///< As BIDS file names give it; may be empty.
  bool fisher_transformed = false;  ///< Whether Numerus took r to z, for the methods text.
  EdgeScale scale = EdgeScale::unclear;

  std::vector<std::string> subjects;  ///< As the table spells them, or "1", "2", ... by row order.
  std::vector<std::string> sessions;  ///< With --session each, under which subjects repeat.
  /// For each subject, the table and their place in it.
  std::vector<std::pair<std::string, std::string>> table_places;
  std::vector<CpmTarget> targets;
  std::vector<CpmConfound> confounds;  ///< The site comes last.
  arma::mat confound_values;           ///< As CpmOptions::confounds.
  CpmGrouping sites;
  CpmGrouping groups;
  CpmGrouping folds;
  std::string motion_column;
  arma::vec motion;         ///< NaN where unknown; empty where the cohort has no figures.
  arma::umat permutations;  ///< As CpmOptions::given_permutations; empty without a file.

  std::vector<CpmMatch> matches;
  std::vector<DroppedSubject> dropped_subjects;  ///< Those who have a connectome and are not used.
  std::size_t unmatched_rows = 0;                ///< Rows of the table that have no connectome.
  std::size_t dropped_edges = 0;                 ///< Undefined in at least one subject.
  std::vector<std::size_t> dropped_nodes;        ///< Left with no edge, counted from 0.
  std::vector<std::string> notes;                ///< Sentences on what was assumed or skipped.
  std::vector<std::filesystem::path> files;      ///< Every file read, once; "-" for standard input.

  /// Fewer than the rows where each session is a row.
  [[nodiscard]] std::size_t people() const;
};

/// Given inputs that have only their nodes and all their edges, finite or not, picks the edges that
/// a fitted model uses.
using EdgeChoice = std::function<arma::uvec(const CpmInputs&)>;

/// Reads and matches everything that `numerus cpm` takes. With `needed`, only those edges are kept,
/// in that order, none may be dropped, and scores are optional.
///
/// Throws InputError on bad input.
[[nodiscard]] CpmInputs read_cpm_inputs(const CpmInputOptions& options,
                                        const EdgeChoice& needed = {});

}  // namespace numerus::workflows
