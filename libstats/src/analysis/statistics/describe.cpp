#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/parts.hpp"
#include "analysis/statistics/reading.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/descriptives.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::analysis {
namespace {

struct Measure {
  std::string name;
  arma::vec values;  ///< One for each row, with NaN.
};

/// Describes columns, with the inverse efficiency of each row if that was asked for.
class Description {
 public:
  Description(const DescribeOptions& options, TableInput& input)
      : options_(options),
        table_(input.table()),
        id_(input.id_column()),
        threads_(input.threads()) {
    read(input.label_columns());
    if (options.outliers) find_outliers();
    summarize();
    if (!options.save.empty()) save();
  }

  Descriptives findings() && { return std::move(findings_); }

 private:
  void read(const std::vector<std::size_t>& labels) {
    std::vector<std::string> names = options_.columns;
    if (names.empty() && options_.rt.empty() && options_.by.size() < table_.column_count()) {
      names = numeric_columns(table_, labels, options_.by, findings_);
    }
    if (names.empty() && options_.rt.empty()) throw UsageError("No column is left to describe.");
    std::vector<ColumnRequest> requests = requests_for(options_.by, Use::factor);
    append(requests, requests_for(names, Use::number, true));
    append(requests, requests_for(options_.rt, Use::number, true));
    append(requests, requests_for(options_.accuracy, Use::number, true));
    columns_ = read_columns(table_, requests);
    groups_ = find_groups(columns_, options_.by.size());
    std::size_t j = options_.by.size();
    for (; j < options_.by.size() + names.size(); ++j) {
      measures_.push_back({columns_.variables[j].name, columns_.column(j)});
    }
    for (std::size_t k = 0; k < options_.rt.size(); ++k)
      add_efficiency(j + k, j + k + options_.rt.size());
    outlying_.resize(columns_.values.n_rows);
  }

  void add_efficiency(std::size_t time, std::size_t accuracy) {
    const arma::vec accuracies = columns_.column(accuracy);
    const auto is_outcome = [](double value) {
      return value == 0 || value == 1 || std::isnan(value);
    };
    if (std::ranges::all_of(accuracies, is_outcome) && std::ranges::count(accuracies, 0.0) > 0) {
      throw UsageError(
          fmt::format("'{}' holds the outcomes of single trials. Pass it as [[correct]], "
                      "and name the subjects with [[by]].",
                      columns_.variables[accuracy].name));
    }
    const std::string& name = columns_.variables[time].name;
    Measure& scores = measures_.emplace_back(options_.rt.size() == 1 ? "ies" : "ies_" + name,
                                             arma::vec(accuracies.n_elem));
    for (std::size_t row = 0; row < accuracies.n_elem; ++row) {
      scores.values[row] =
          stats::inverse_efficiency(columns_.values.at(row, time), accuracies[row]);
    }
    findings_.notes.push_back(fmt::format("{} is {} / {}, and is missing where the accuracy is 0.",
                                          scores.name, name, columns_.variables[accuracy].name));
  }

  void find_outliers() {
    Section section("outliers", fmt::format("Values beyond {:g} SD", *options_.outliers), 30);
    const arma::vec all_rows = arma::regspace(0, columns_.values.n_rows - 1.0);
    for (const Measure& measure : measures_) {
      const std::vector<arma::vec> samples = split(measure.values);
      const std::vector<arma::vec> rows = split(all_rows + 0 * measure.values);  // NaN where it is.
      for (std::size_t g = 0; g < samples.size(); ++g) {
        const stats::Outliers found = stats::outliers_by_sd(samples[g], *options_.outliers);
        for (std::size_t k = 0; k < found.positions.n_elem; ++k) {
          const auto row = static_cast<std::size_t>(rows[g][found.positions[k]]);
          outlying_[row] = true;
          add_outlier(labeled(section, measure, g), measure, row, found.z[k]);
        }
      }
    }
    findings_.sections.push_back(std::move(section));
    findings_.summary.count("outlying_rows", "", std::ranges::count(outlying_, true));
  }

  void add_outlier(Section& section, const Measure& measure, std::size_t row, double z) const {
    const std::size_t source = columns_.table_row(row);
    section.count("row", "Row", source + 1.0);
    if (id_) section.text("id", table_.name(*id_), std::string(table_.text(source, *id_)));
    section.real("value", "Value", measure.values[row]).ratio("z", "z", z);
  }

  /// Starts a row.
  Section& labeled(Section& section, const Measure& measure, std::size_t group) const {
    section.next_row().text("column", "Column", measure.name);
    if (!options_.by.empty()) section.text("group", by_name(), joined(groups_.levels[group], ", "));
    return section;
  }

  [[nodiscard]] std::string by_name() const {
    std::vector<std::string> names;
    names.reserve(options_.by.size());
    for (std::size_t j = 0; j < options_.by.size(); ++j)
      names.push_back(columns_.variables[j].name);
    return joined(names, ", ");
  }

  [[nodiscard]] std::vector<arma::vec> split(const arma::vec& values) const {
    return split_by(values, groups_.of_row, groups_.levels.size());
  }

  [[nodiscard]] bool is_dropped(std::size_t row) const {
    return options_.drop_outliers && outlying_[row];
  }

  void summarize() {
    const std::size_t groups = groups_.levels.size();
    std::vector<std::size_t> sizes(groups);
    std::vector<std::size_t> dropped;
    for (std::size_t row = 0; row < outlying_.size(); ++row) {
      if (is_dropped(row)) dropped.push_back(row);
      sizes[static_cast<std::size_t>(groups_.of_row[row])] += is_dropped(row) ? 0 : 1;
    }
    std::vector<arma::vec>& samples = findings_.samples;
    samples.resize(measures_.size() * groups);
    parallel_for(measures_.size(), threads_, [&](std::size_t m, unsigned) {
      for (const std::size_t row : dropped) measures_[m].values[row] = stats::undefined;
      std::ranges::move(split(measures_[m].values), samples.begin() + m * groups);
    });
    std::vector<stats::Description> found(samples.size());
    parallel_for(found.size(), threads_, [&](std::size_t k, unsigned) {
      found[k] = stats::describe(samples[k], options_.confidence);
    });
    Section section("columns");
    std::vector<std::string> clauses;
    for (std::size_t k = 0; k < found.size(); ++k) {
      add_summary(labeled(section, measures_[k / groups], k % groups), found[k], sizes[k % groups]);
      if (k < most_in_sentence) clauses.push_back(clause(k / groups, k % groups, found[k]));
    }
    findings_.title = "Descriptive statistics";
    findings_.sections.insert(findings_.sections.begin(), std::move(section));
    findings_.sentence = joined(clauses, "; ") + (found.size() > clauses.size() ? "; ..." : ".") +
                         outlier_sentence();
    columns_.report_rows(findings_, dropped.size());
    for (const Measure& measure : measures_) findings_.columns.push_back(measure.name);
    for (const auto& levels : groups_.levels) findings_.groups.push_back(joined(levels, ", "));
    findings_.by = by_name();
  }

  void add_summary(Section& section, const stats::Description& d, std::size_t rows) const {
    section.count("n", "n", d.n)
        .count("missing", "Missing", rows - d.n)
        .real("mean", "Mean", d.mean)
        .real("sd", "SD", d.sd)
        .real("se", "", d.se)
        .interval("", options_.confidence, d.interval)
        .real("min", "Min", d.min)
        .real("q1", "Q1", d.q1)
        .real("median", "Median", d.median)
        .real("q3", "Q3", d.q3)
        .real("max", "Max", d.max)
        .ratio("skewness", "Skew", d.skewness)
        .ratio("excess_kurtosis", "Ex. kurt.", d.excess_kurtosis);
  }

  [[nodiscard]] std::string clause(std::size_t measure, std::size_t group,
                                   const stats::Description& d) const {
    const std::string where =
        options_.by.empty() ? "" : " for " + cell_text(options_.by, groups_.levels[group]);
    return fmt::format("{} {}{} was {} (SD = {}, n = {})", measure + group == 0 ? "Mean" : "mean",
                       measures_[measure].name, where, number(d.mean), number(d.sd), grouped(d.n));
  }

  [[nodiscard]] std::string outlier_sentence() const {
    if (!options_.outliers) return {};
    const std::size_t count = std::ranges::count(outlying_, true);
    return fmt::format(" A value more than {:g} SD from its {}mean was found in {} of {}{}.",
                       *options_.outliers, options_.by.empty() ? "" : "group's ", grouped(count),
                       counted(outlying_.size(), "row"),
                       !options_.drop_outliers || count == 0 ? ""
                       : count == 1                          ? ", which was excluded"
                                                             : ", which were excluded");
  }

  void save() const {
    std::vector<std::string> names = table_.names();
    const std::size_t first_score = measures_.size() - options_.rt.size();
    for (std::size_t m = first_score; m < measures_.size(); ++m) {
      if (table_.find(measures_[m].name)) {
        throw InputError({.cause = fmt::format("there is already a column '{}'", measures_[m].name),
                          .remedy = "Rename it, so that the saved table can hold the new scores."});
      }
      names.push_back(measures_[m].name);
    }
    // Going through numbers turns decimal commas into points. An ID keeps its leading zeros.
    std::vector<arma::vec> numbers(table_.column_count());
    for (std::size_t c = 0; c < numbers.size(); ++c) {
      if (table_.is_numeric(c)) numbers[c] = table_.numbers(c);
    }
    tables::TsvWriter tsv(names);
    for (std::size_t row = 0; row < outlying_.size(); ++row) {
      if (is_dropped(row)) continue;
      const std::size_t source = columns_.table_row(row);
      for (std::size_t c = 0; c < numbers.size(); ++c) {
        const std::string_view text = table_.is_missing(source, c) ? "" : table_.text(source, c);
        const bool only_digits = text.find_first_not_of("0123456789") == std::string_view::npos;
        numbers[c].is_empty() || only_digits ? tsv.add(text) : tsv.add(numbers[c][source]);
      }
      for (std::size_t m = first_score; m < measures_.size(); ++m)
        tsv.add(measures_[m].values[row]);
    }
    tsv.save(options_.save);
  }

  static constexpr std::size_t most_in_sentence = 8;

  const DescribeOptions& options_;
  const tables::Table& table_;
  std::optional<std::size_t> id_;
  unsigned threads_;
  Columns columns_;
  RowGroups groups_;
  std::vector<Measure> measures_;
  std::vector<bool> outlying_;
  Descriptives findings_;
};

Descriptives analyze_columns(const DescribeOptions& options, TableInput& input) {
  check_table_name(input, options.save, "save");
  if (options.rt.size() != (options.correct.empty() ? options.accuracy.size() : 1)) {
    throw UsageError(
        "Each [[rt]] column needs one [[accuracy]] column, or for trials one [[correct]] column.");
  }
  if (!options.correct.empty()) return describe_trials(options, input.table());
  return Description(options, input).findings();
}

}  // namespace

void declare(OptionSet& set, DescribeOptions& options) {
  set.column("columns", options.columns, "The columns to describe")
      .default_text("all that hold numbers");
  set.column("by", options.by, "Describe each group apart");
  set.option("outliers", options.outliers, "List values over this many SDs from their mean", "SD")
      .above(0);
  set.flag("drop_outliers", options.drop_outliers, "Leave out each row that has one")
      .needs("outliers");
  set.column("rt", options.rt, "Response times, for inverse efficiency scores");
  set.column("accuracy", options.accuracy, "The accuracy that goes with each mean time");
  set.column("correct", options.correct,
             "For rows of trials: 1 or 0, or words such as correct. Gives a score for each [[by]] "
             "group")
      .excludes("accuracy", "columns", "outliers");
  set.option("save", options.save, "Write the kept rows, with their scores", "FILE.tsv");
  add_confidence(set, options.confidence);
}

Descriptives describe(TableInput input, const DescribeOptions& options) {
  return input.analyze(options, analyze_columns);
}

}  // namespace numerus::analysis
