// Published networks, which name their edges and have no line.

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "numerus/analysis/cpm_model.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

constexpr std::size_t no_column = SIZE_MAX;

/// A header of numbers reads as one more row. Those of pandas, from 0, are no labels.
void take_numeric_header(tables::Array& array) {
  arma::mat& values = array.values;
  if (values.n_rows != values.n_cols + 1 || !array.column_names.empty() || values.row(0).max() <= 1)
    return;
  for (arma::uword k = 0; k < values.n_cols && values(0, 0) != 0; ++k) {
    array.column_names.push_back(fmt::format("{}", values(0, k)));
  }
  values.shed_row(0);
}

class MaskReader {
 public:
  void read(const std::string& file, bool negative) {
    file_ = file;
    negative_ = negative;
    // A MAT variable may be a whole matrix, and is never a list.
    if (tables::lower_case(tables::source_file(file).extension().string()) == ".mat")
      return read_matrix();
    const tables::Table table = tables::read_table(file);
    if (table.find("node_1") && table.find("node_2")) return read_list(table);
    read_matrix();
  }

  CpmModel model() && {
    if (signs_.empty()) refuse("the mask has no edges");
    model_.file = file_;
    model_.edge_nodes.set_size(signs_.size(), 2);
    model_.weights.set_size(signs_.size(), 3);
    arma::uword row = 0;
    for (const auto& [nodes, sign] : signs_) {
      model_.edge_nodes.row(row) = {nodes.first, nodes.second};
      model_.weights.row(row++) = {std::max(sign, 0.0), std::min(sign, 0.0), sign};
    }
    return std::move(model_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy = {}) const {
    throw InputError({.file = file_, .cause = cause, .remedy = remedy});
  }

  arma::uword node_of(const std::string& label) {
    const auto [entry, is_new] = nodes_.try_emplace(label, nodes_.size());
    if (is_new) model_.node_labels.push_back(label);
    return entry->second;
  }

  void add(arma::uword a, arma::uword b, double sign) {
    if (negative_) sign = -1;
    if (a == b || signs_.try_emplace(std::minmax(a, b), sign).first->second == sign) return;
    refuse(fmt::format("the edge from {} to {} is both positive and negative",
                       model_.node_labels[a], model_.node_labels[b]));
  }

  void read_matrix() {
    tables::Array array = tables::read_array(file_);
    take_numeric_header(array);
    const arma::mat& mask = array.values;
    if (!mask.is_square()) {
      refuse(fmt::format("a mask is nodes x nodes, but this is {} x {}", mask.n_rows, mask.n_cols),
             "Save it with no header, or with the nodes' labels. A list of edges needs the columns "
             "node_1 and node_2.");
    }
    if (!nodes_.empty() && model_.lists_every_node && nodes_.size() != mask.n_rows) {
      refuse(fmt::format("this mask has {} nodes, and the other {}", mask.n_rows, nodes_.size()));
    }
    arma::uvec nodes(mask.n_rows);
    for (arma::uword k = 0; k < nodes.n_elem; ++k) {
      nodes[k] =
          node_of(array.column_names.empty() ? std::to_string(k + 1) : array.column_names[k]);
    }
    for (const arma::uword cell : arma::uvec(arma::find(mask))) {
      const arma::uword a = cell % mask.n_rows;
      const arma::uword b = cell / mask.n_rows;
      if (a != b && std::abs(mask[cell]) != 1) {
        refuse(fmt::format("row {}, column {} holds {}", a + 1, b + 1, mask[cell]),
               "A mask holds 1 for a positive edge, -1 for a negative one, and 0 elsewhere.");
      }
      add(nodes[a], nodes[b], mask[cell]);
    }
  }

  arma::uword listed_node(const tables::Table& table, std::size_t row, std::size_t column) {
    if (table.is_missing(row, column)) throw table.error(row, column, "the node is missing");
    const std::optional<double> number = tables::parse_number(table.text(row, column));
    return node_of(number ? fmt::format("{}", *number) : std::string(table.text(row, column)));
  }

  /// The column that gives each edge's sign. Another that seems to must not be passed over.
  static std::size_t sign_column(const tables::Table& table) {
    for (const char* name : {"tail", "sign", "direction"}) {
      if (table.find(name)) return table.column(name);
    }
    for (std::size_t column = 0; column < table.column_count(); ++column) {
      for (std::size_t row = 0; row < table.row_count(); ++row) {
        if (sign_of(table.text(row, column)) >= 0) continue;
        throw table.error(
            row, column, fmt::format("'{}' may mark a negative edge", table.text(row, column)),
            "Name the column of signs tail. If all edges are of one sign, add that column.");
      }
    }
    return no_column;
  }

  /// Zero for a cell that gives none.
  static double sign_of(std::string_view cell) {
    const std::string word = tables::lower_case(cell);
    if (word == "positive" || word == "pos" || word == "+") return 1;
    if (word == "negative" || word == "neg" || word == "-") return -1;
    const double number = tables::parse_number(word).value_or(0);
    return number > 0 ? 1 : number < 0 ? -1 : 0;
  }

  /// The edges.tsv of `numerus cpm` is such a list, and gives its consensus edges by label.
  void read_list(const tables::Table& table) {
    model_.lists_every_node = false;
    const bool labeled = table.find("label_1") && table.find("label_2");
    const std::size_t first = table.column(labeled ? "label_1" : "node_1");
    const std::size_t second = table.column(labeled ? "label_2" : "node_2");
    const std::size_t tail = negative_ ? no_column : sign_column(table);
    arma::vec shares(table.row_count(), arma::fill::ones);
    if (table.find("share")) shares = table.numbers(table.column("share"));
    for (std::size_t row = 0; row < table.row_count(); ++row) {
      if (shares[row] < 1) continue;
      const double sign = tail == no_column ? 1 : sign_of(table.text(row, tail));
      if (sign == 0)
        throw table.error(
            row, tail, fmt::format("'{}' is neither positive nor negative", table.text(row, tail)));
      const arma::uword a = listed_node(table, row, first);
      add(a, listed_node(table, row, second), sign);
    }
  }

  CpmModel model_ = {.is_mask = true,
                     .names = {stats::cpm_model_names.begin(), stats::cpm_model_names.end()},
                     .intercepts = arma::rowvec(3)};
  std::map<std::string, arma::uword> nodes_;
  std::map<std::pair<arma::uword, arma::uword>, double> signs_;
  std::string file_;
  bool negative_ = false;
};

/// A mask cannot say whom it was made from, but the folder in which `numerus cpm` wrote it can.
void read_training_scores(CpmModel& mask) {
  const std::filesystem::path folder = tables::source_file(mask.file).parent_path();
  if (!exists(folder / "model.json") || !exists(folder / "predictions.tsv")) return;
  const tables::Table table = tables::read_table(folder / "predictions.tsv");
  if (!table.find("fold") || !table.find("observed")) return;
  const arma::vec scores = table.numbers(table.column("observed"));
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    mask.training_scores[std::string(table.text(row, 0))].insert(scores[row]);
  }
}

}  // namespace

CpmModel read_masks(const std::string& file, const std::string& negative_file) {
  MaskReader reader;
  if (!file.empty()) reader.read(file, false);
  if (!negative_file.empty()) reader.read(negative_file, true);
  CpmModel model = std::move(reader).model();
  read_training_scores(model);
  return model;
}

}  // namespace numerus::analysis
