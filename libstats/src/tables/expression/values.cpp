#include "tables/expression/values.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include <fmt/format.h>

#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "tables/recent_cells.hpp"

namespace numerus::tables {
namespace {

using Unary = double (*)(double);
using Statistic = double (*)(const arma::vec&);

const std::map<std::string_view, Unary> unary_functions = {
    {"I", [](double x) { return x; }},
    {"abs", std::fabs},
    {"sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }},
    {"sqrt", std::sqrt},
    {"exp", std::exp},
    {"log", std::log},
    {"log2", std::log2},
    {"log10", std::log10},
    {"log1p", std::log1p},
    {"floor", std::floor},
    {"ceiling", std::ceil},
    {"round", std::nearbyint},
    {"sin", std::sin},
    {"cos", std::cos},
    {"tan", std::tan},
    {"asin", std::asin},
    {"acos", std::acos},
    {"atan", std::atan},
    {"tanh", std::tanh},
    {"atanh", std::atanh}};

const std::map<std::string_view, Statistic> statistics = {
    {"min", [](const arma::vec& x) { return x.min(); }},
    {"max", [](const arma::vec& x) { return x.max(); }},
    {"sum", [](const arma::vec& x) { return arma::accu(x); }},
    {"mean", [](const arma::vec& x) { return arma::mean(x); }},
    {"median", [](const arma::vec& x) { return arma::median(x); }},
    {"sd", [](const arma::vec& x) { return x.n_elem < 2 ? NAN : arma::stddev(x); }}};

double at(const arma::vec& values, std::size_t row) { return values[values.n_elem == 1 ? 0 : row]; }

}  // namespace

void Calculator::fail(std::string cause, std::string remedy) const {
  throw InputError(
      {.place = "in " + quote(text_), .cause = std::move(cause), .remedy = std::move(remedy)});
}

Values Calculator::column(std::size_t position) {
  columns_used.insert(position);
  return {.column = position};
}

arma::vec Calculator::numbers(Values values) {
  if (!values.words.empty()) fail(quote(values.words[0]) + " is not a number");
  if (!values.column) return std::move(values.numbers);
  const ColumnView cells(table_.data(), *values.column, ColumnView::values_only);
  if (cells.has_derived_numbers()) {
    values.numbers.set_size(table_.row_count());
    for (std::size_t row = 0; row < table_.row_count(); ++row)
      values.numbers[row] = cells.number(row);
    return std::move(values.numbers);
  }
  if (const auto& ready = table_.data().converted; ready && ready->contains(*values.column))
    return std::move(ready->extract(*values.column).mapped());
  try {
    return table_.scores(*values.column);
  } catch (const InputError&) {
    suspect_columns.insert(*values.column);
    return table_.numbers(*values.column);
  }
}

template <class Function>
Values Calculator::each(Values left, Values right, const Function& function) {
  arma::vec a = numbers(std::move(left));
  arma::vec b = numbers(std::move(right));
  arma::vec& result = a.n_elem >= b.n_elem ? a : b;
  const auto compute = [&](std::size_t begin, std::size_t end) {
    if (b.n_elem == 1) {
      for (std::size_t row = begin; row < end; ++row) result[row] = function(a[row], b[0]);
    } else {
      for (std::size_t row = begin; row < end; ++row) result[row] = function(at(a, row), b[row]);
    }
  };
  result.n_elem == 1 ? compute(0, 1) : table_.data().for_ranges(compute);
  return {std::move(result)};
}

bool Calculator::is_text(const Values& values) const {
  return values.column ? !table_.is_numeric(*values.column) : !values.words.empty();
}

/// As positions among `known`, which gains the words that it lacks.
Values Calculator::words(Values values, std::vector<std::string>& known) const {
  if (values.column) {
    values.numbers.set_size(table_.row_count());
    values.words = table_.write_levels({*values.column, values.numbers.memptr()});
  }
  if (values.words.empty() && !arma::find_finite(values.numbers).is_empty())
    fail("it mixes words with numbers");
  std::map<std::string, double> positions;
  const auto key = [](const std::string& word) { return level_key(word, case_rule(word)); };
  for (std::size_t k = 0; k < known.size(); ++k) positions.emplace(key(known[k]), k);
  std::vector<double> moved;
  for (const std::string& word : values.words) {
    const auto [entry, is_new] = positions.emplace(key(word), known.size());
    if (is_new) known.push_back(word);
    moved.push_back(entry->second);
  }
  for (double& code : values.numbers) {
    if (!std::isnan(code)) code = moved[static_cast<std::size_t>(code)];
  }
  return {std::move(values.numbers)};
}

Values Calculator::combine(std::string_view operation, Values left, Values right) {
  if ((operation == "=" || operation == "!=") && (is_text(left) || is_text(right))) {
    std::vector<std::string> known;
    left = words(std::move(left), known);
    right = words(std::move(right), known);
  }
  const auto with = [&](auto function) {
    return each(std::move(left), std::move(right), [function](double a, double b) -> double {
      if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? a : b;
      const double value = function(a, b);
      return std::isnan(value) ? undefined_result : value;
    });
  };
  if (operation == "+") return with(std::plus());
  if (operation == "-") return with(std::minus());
  if (operation == "*") return with(std::multiplies());
  if (operation == "/") return with(std::divides());
  if (operation == "^")
    return with([](double a, double b) { return b == 2 ? a * a : std::pow(a, b); });
  if (operation == "%%") return with([](double a, double b) { return a - b * std::floor(a / b); });
  if (operation == "=") return with(std::equal_to());
  if (operation == "!=") return with(std::not_equal_to());
  if (operation == "<") return with(std::less());
  if (operation == "<=") return with(std::less_equal());
  if (operation == ">") return with(std::greater());
  if (operation == ">=") return with(std::greater_equal());
  // One side can settle "and" or "or", though the other is missing.
  return each(std::move(left), std::move(right),
              [settled = operation == "or"](double a, double b) -> double {
                if (std::isnan(a + b))
                  return (settled ? std::abs(a) > 0 || std::abs(b) > 0 : a == 0 || b == 0) ? settled
                                                                                           : a + b;
                // Without a branch, which would be as unpredictable as the data.
                return static_cast<int>(a != 0) + static_cast<int>(b != 0) > (settled ? 0 : 1);
              });
}

Values Calculator::choose(Values condition, Values yes, Values no) {
  Values result = {arma::vec(table_.row_count())};
  if (is_text(yes) || is_text(no)) {
    yes = words(std::move(yes), result.words);
    no = words(std::move(no), result.words);
  }
  const arma::vec met = numbers(std::move(condition));
  const arma::vec a = numbers(std::move(yes));
  const arma::vec b = numbers(std::move(no));
  for (std::size_t row = 0; row < table_.row_count(); ++row)
    result.numbers[row] =
        std::isnan(at(met, row)) ? at(met, row) : at(at(met, row) != 0 ? a : b, row);
  return result;
}

/// Of one argument down its rows, and of several along each row.
Values Calculator::summarize(Statistic statistic, std::vector<Values> arguments) {
  arma::mat all(arguments.size(), table_.row_count());
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const arma::vec values = numbers(std::move(arguments[k]));
    for (std::size_t row = 0; row < all.n_cols; ++row) all.at(k, row) = at(values, row);
  }
  if (arguments.size() == 1) {
    // No later condition can take a code out of this.
    for (const std::size_t suspect : suspect_columns) static_cast<void>(table_.scores(suspect));
    const arma::vec present = all.elem(arma::find_finite(all));
    return {{present.is_empty() ? NAN : statistic(present)}};
  }
  Values result = {arma::vec(all.n_cols)};
  table_.data().for_ranges([&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row)
      result.numbers[row] = all.col(row).has_nan() ? NAN : statistic(all.unsafe_col(row));
  });
  return result;
}

Values Calculator::call(std::string_view function, std::vector<Values> arguments) {
  const std::size_t count = arguments.size();
  if (function == "pmin" || function == "pmax") function.remove_prefix(1);
  if (statistics.contains(function))
    return summarize(statistics.at(function), std::move(arguments));
  if (function == "ifelse" && count == 3)
    return choose(std::move(arguments[0]), std::move(arguments[1]), std::move(arguments[2]));
  Values& x = arguments[0];
  if (function == "log" && count == 2)
    return combine("/", call("log", {x}), call("log", {arguments[1]}));
  if (function == "round" && count == 2) {
    const Values unit = combine("^", {{10}}, arguments[1]);
    return combine("/", call("round", {combine("*", x, unit)}), unit);
  }
  if (count == 1 && (function == "center" || function == "scale")) {
    const Values centered = combine("-", x, call("mean", {x}));
    return function == "center" ? centered : combine("/", centered, call("sd", {x}));
  }
  if (count == 1 && function == "is.na") {
    std::vector<std::string> unused;
    if (is_text(x)) x = words(std::move(x), unused);
    return each(std::move(x), {{0}}, [](double a, double) { return std::isnan(a); });
  }
  if (count == 1 && unary_functions.contains(function)) {
    return each(std::move(x), {{0}}, [unary = unary_functions.at(function)](double a, double) {
      const double value = std::isnan(a) ? a : unary(a);
      return std::isnan(value) && !std::isnan(a) ? undefined_result : value;
    });
  }
  std::vector<std::string> known = {"ifelse", "is.na", "center", "scale"};
  for (const auto& entry : statistics) known.emplace_back(entry.first);
  for (const auto& entry : unary_functions) known.emplace_back(entry.first);
  fail(fmt::format("{} is not a known function of {}", quote(function), counted(count, "value")),
       fmt::format("The functions are {}. Put `backticks` around a name that has parentheses.",
                   list_some(known, 50)));
}

bool Calculator::mark_equal(std::size_t column, std::string_view value, arma::vec& equal) const {
  const TableData& data = table_.data();
  const ColumnView cells(data, column);
  const bool missing = is_missing_text(value);
  const bool among_numbers = missing && table_.is_numeric(column);
  const double number = parse_cell(value, DecimalMark::point).value_or(NAN);
  const Case letters = case_rule(value);
  const std::string key = level_key(value, letters);
  const auto equals = [&](const Cell& cell) {
    if (missing) {
      return is_missing_cell(cell, data.missing) ||
             (among_numbers && std::isnan(parse_cell(cell.text, cell.mark).value_or(0)));
    }
    if (has_level_key(cell.text, key, letters)) return true;
    return !std::isnan(number) && parse_cell(cell.text, cell.mark) == number;
  };
  std::atomic<bool> found = false;
  data.for_ranges([&](std::size_t begin, std::size_t end) {
    bool any = false;
    RecentCells recent;
    cells.for_each(begin, end, [&](std::size_t row, const RawCell& raw) {
      std::uint32_t& known = recent.number(raw);
      if (known == absent) {
        const Cell cell = {raw.text(), raw.mark};
        known = equals(cell)
                    ? 1
                    : (!filters_ && !missing && is_missing_cell(cell, data.missing) ? 2 : 0);
        any = any || known == 1;
      }
      if (equal[row] != 1) equal[row] = std::array<double, 3>{0, 1, NAN}[known];
    });
    if (any) found = true;
  });
  return found;
}

bool Calculator::holds(std::size_t column, std::string_view value) const {
  arma::vec equal(table_.row_count());
  return mark_equal(column, value, equal);
}

/// A misspelled value would keep every row under !=, with no sign that anything is wrong.
void Calculator::refuse_slip(std::size_t column, std::string_view value, bool must_occur) const {
  const auto as_number = [](std::string_view text) { return parse_cell(text, DecimalMark::point); };
  if (const auto number = as_number(value); number && value.find(',') == value.npos) {
    // TRUE, FALSE, 1 and 0 say nothing of a column that holds only words, such as yes and no.
    if ((*number != 0 && *number != 1) || table_.is_numeric(column) ||
        std::ranges::any_of(table_.original_levels(column),
                            [&](auto& level) { return as_number(level).has_value(); }))
      return;
    must_occur = true;
  }
  const std::vector<std::string> levels = table_.categories(column).levels;
  const std::optional<std::string> nearest = nearest_name(value, levels);
  const bool a_list = value.find_first_of(",;=<>") != value.npos ||
                      (std::ranges::any_of(value, is_digit) && table_.is_numeric(column));
  if (!must_occur && !a_list && (!nearest || std::ranges::any_of(value, is_digit))) return;
  throw InputError(
      {.file = table_name(table_),
       .cause = fmt::format("no row has {} in column {}", quote(value), quote(table_.name(column))),
       .remedy = a_list    ? "Write numbers with a decimal point, and a list as COLUMN in (A, B)."
                 : nearest ? fmt::format("Did you mean {}?", quote(*nearest))
                           : fmt::format("It holds {}.", list_some(levels, 10))});
}

Values Calculator::among(std::size_t column, const std::vector<std::string_view>& values,
                         bool must_occur) {
  // A code that equals nothing would pass for a real "no".
  if (!filters_ && table_.is_numeric(column) && column != find_id_column(table_))
    (void)numbers({.column = column});
  Values equal = {arma::vec(table_.row_count(), arma::fill::none)};
  prefer_huge_pages(equal.numbers.memptr(), table_.row_count() * sizeof(double));
  table_.data().for_ranges([&](std::size_t begin, std::size_t end) {
    std::fill(equal.numbers.begin() + begin, equal.numbers.begin() + end, 0);
  });
  for (const std::string_view value : values) {
    if (!mark_equal(column, value, equal.numbers)) refuse_slip(column, value, must_occur);
  }
  return equal;
}

}  // namespace numerus::tables
