// The one language of conditions, derived columns and the terms of formulas.

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>
#include <span>

#include <fmt/format.h>

#include "numerus/tables/text.hpp"
#include "tables/expression/values.hpp"

namespace numerus::tables {
namespace {

constexpr int deepest_nesting = 100;
constexpr std::array<std::string_view, 7> comparisons = {"==", "!=", "<=", ">=", "=", "<", ">"};

bool is_quoted(std::string_view text, std::string_view marks = "\"'") {
  return text.size() >= 2 && marks.find(text[0]) != marks.npos &&
         text.find(text[0], 1) == text.size() - 1;
}

std::string_view unquoted(std::string_view text, std::string_view marks = "\"'") {
  text = trim(text);
  return is_quoted(text, marks) ? text.substr(1, text.size() - 2) : text;
}

/// Recursive descent, with a method for each level of precedence. It computes as it reads.
class ExpressionParser {
 public:
  ExpressionParser(const Table& table, std::string_view text, bool filters)
      : calculator(table, text, filters), table_(table), rest_(trim(text)) {}

  Values parse() {
    if (const std::optional<std::size_t> column = find_column(rest_))
      return calculator.column(*column);
    if (std::optional<Values> plain = plain_condition()) return std::move(*plain);
    Values values = either();
    if (!rest_.empty()) misread("it cannot go on with " + quote(rest_));
    return values;
  }

  Calculator calculator;

 private:
  [[noreturn]] void misread(std::string cause) const {
    calculator.fail(std::move(cause),
                    "Write it like 'age >= 18 and site in (A, B)' or 'log(rt / 1000)', with "
                    "`backticks` around a name that has symbols.");
  }

  /// A number is never the name of a column, unless backticks say so.
  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view name) const {
    if (is_quoted(name, "`")) return table_.column(unquoted(name, "`"));
    if (name.empty() || parse_number(name) || !table_.find(name)) return std::nullopt;
    return table_.column(name);
  }

  /// COLUMN OP VALUE as a whole needs no quotes, whatever symbols its two sides hold.
  std::optional<Values> plain_condition() {
    const std::size_t at = rest_.find_first_of("=<>!", 1);
    const auto* operation = std::ranges::find_if(comparisons, [&](auto each) {
      return at != rest_.npos && rest_.substr(at).starts_with(each);
    });
    if (operation == comparisons.end()) return std::nullopt;
    const std::string_view name = unquoted(rest_.substr(0, at));
    const std::string_view value = trim(rest_.substr(at + operation->size()));
    if (!table_.find(name)) return std::nullopt;
    const std::size_t column = table_.column(name);
    if (const auto bound = parse_number(unquoted(value)); bound && !is_equality(*operation))
      return calculator.combine(*operation, calculator.column(column), {{*bound}});
    const bool is_simple = value.size() == value_length(value);
    if (!is_equality(*operation) || (parse_number(name) && find_column(value))) return std::nullopt;
    if (!is_simple && value.find_first_of("&|") == value.npos && !has_keyword(value))
      return equal_to(column, *operation, value);
    if (!is_simple && !calculator.holds(column, value)) return std::nullopt;
    return equal_to(column, *operation, value);
  }

  static bool is_equality(std::string_view operation) {
    return operation[0] == '=' || operation[0] == '!';
  }

  static bool starts_with_word(std::string_view text, std::string_view word) {
    return equal_ignoring_case(text.substr(0, word.size()), word) && text.size() > word.size() &&
           (is_space(text[word.size()]) || text[word.size()] == '(');
  }

  static bool has_keyword(std::string_view text) {
    const std::string lowered = lower_case(text);
    return lowered.find(" and ") != lowered.npos || lowered.find(" or ") != lowered.npos;
  }

  /// How far a VALUE runs: to the comma, parenthesis, "and" or "or" that ends it.
  static std::size_t value_length(std::string_view text) {
    if (text.starts_with('"') || text.starts_with('\''))
      return std::min(text.find(text[0], 1), text.size() - 1) + 1;
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      depth += (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0);
      const bool joins = c == '&' || c == '|' ||
                         (is_space(c) && (starts_with_word(text.substr(i + 1), "and") ||
                                          starts_with_word(text.substr(i + 1), "or")));
      if (depth < 0 || (depth == 0 && (c == ',' || joins))) return i;
    }
    return text.size();
  }

  std::string_view take_text(std::size_t size) {
    const std::string_view text = trim(rest_.substr(0, size));
    rest_ = trim(rest_.substr(std::min(size, rest_.size())));
    return text;
  }

  bool take(std::string_view symbol) {
    const bool is_word = symbol[0] >= 'a' && symbol[0] <= 'z';
    if (!(is_word ? starts_with_word(rest_, symbol) : rest_.starts_with(symbol))) return false;
    take_text(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol))
      misread(fmt::format("a {} is missing {}", symbol,
                          rest_.empty() ? "at the end" : "before " + quote(rest_)));
  }

  Values negated(Values values) { return calculator.combine("=", std::move(values), {{0}}); }

  /// VALUE is a level of the column if it can be, and else an expression if it makes sense as one.
  Values equal_to(std::size_t column, std::string_view operation, std::string_view value) {
    const bool differs = operation == "!=";
    Values left = calculator.column(column);
    const bool is_literal =
        is_quoted(value) || is_missing_text(value) || parse_cell(value, DecimalMark::point);
    if (!is_literal && (find_column(value) || value.find_first_of("+-*/^%(") != value.npos)) {
      const bool is_level = calculator.holds(column, value);
      if (is_level && find_column(value)) {
        calculator.fail(
            fmt::format("{} is both a column and a level of {}", quote(value),
                        quote(table_.name(column))),
            fmt::format("Write \"{0}\" for the level, or `{0}` for the column.", value));
      }
      if (!is_level &&
          (find_column(value) || table_.is_numeric(column) || value.starts_with("ifelse("))) {
        const std::string_view after = std::exchange(rest_, value);
        Values right = find_column(value) ? calculator.column(*find_column(take_text(value.size())))
                                          : either();
        if (!rest_.empty()) misread("it cannot go on with " + quote(rest_));
        rest_ = after;
        return calculator.combine(differs ? "!=" : "=", std::move(left), std::move(right));
      }
    }
    Values equal = calculator.among(column, {unquoted(value)}, !differs);
    if (differs) return negated(std::move(equal));
    return equal;
  }

  Values in_list(const Values& left) {
    take("c");
    expect("(");
    std::vector<std::string_view> items;
    do {
      items.push_back(unquoted(take_text(value_length(rest_))));
    } while (take(","));
    expect(")");
    if (left.column) return calculator.among(*left.column, items, false);
    Values any = {{0}};
    for (const std::string_view item : items) {
      const std::optional<double> number = parse_number(item);
      any = calculator.combine(
          "or", std::move(any),
          calculator.combine("=", left,
                             number ? Values{{*number}} : Values{{0}, {std::string(item)}}));
    }
    return any;
  }

  Values either() {
    Values values = both();
    while (take("or") || take("||") || take("|"))
      values = calculator.combine("or", std::move(values), both());
    return values;
  }

  Values both() {
    Values values = comparison();
    while (take("and") || take("&&") || take("&"))
      values = calculator.combine("and", std::move(values), comparison());
    return values;
  }

  Values comparison() {
    bool opposite = false;
    while (take("not") || take("!")) opposite = !opposite;
    Values values = sum();
    const auto* operation =
        std::ranges::find_if(comparisons, [&](auto each) { return take(each); });
    if (operation != comparisons.end() && is_equality(*operation) && values.column) {
      values = equal_to(*values.column, *operation, take_text(value_length(rest_)));
    } else if (operation != comparisons.end()) {
      values = calculator.combine(*operation == "==" ? "=" : *operation, std::move(values), sum());
    } else if (take("in") || take("%in%")) {
      values = in_list(values);
    } else if (take("not")) {
      expect("in");
      values = negated(in_list(values));
    }
    if (opposite) return negated(std::move(values));
    return values;
  }

  Values sum() {
    Values values = product();
    while (rest_.starts_with('+') || rest_.starts_with('-')) {
      const std::string_view operation = take_text(1);
      values = calculator.combine(operation, std::move(values), product());
    }
    return values;
  }

  Values product() {
    Values values = power();
    while (rest_.starts_with('*') || rest_.starts_with('/') || rest_.starts_with("%%")) {
      const std::string_view operation = take_text(rest_[0] == '%' ? 2 : 1);
      values = calculator.combine(operation, std::move(values), power());
    }
    return values;
  }

  Values power() {
    if (++depth_ > deepest_nesting) misread("it is nested too deeply");
    Values values = take("-") ? calculator.combine("-", {{0}}, power()) : atom();
    if (take("^") || take("**")) values = calculator.combine("^", std::move(values), power());
    --depth_;
    return values;
  }

  /// A name may hold spaces, and ends at a symbol or a keyword.
  [[nodiscard]] std::size_t name_length() const {
    const std::size_t end = std::min(rest_.find_first_of("+-*/^%()=<>!&|,"), rest_.size());
    for (std::size_t i = 0; i < end; ++i) {
      for (const std::string_view word : {"and", "or", "in", "not"}) {
        if (is_space(rest_[i]) && starts_with_word(rest_.substr(i + 1), word) &&
            !find_column(trim(rest_.substr(0, end))))
          return i;
      }
    }
    // The sign of an exponent, as in 1e-3.
    const std::size_t further =
        std::min(rest_.find_first_not_of("0123456789", end + 1), rest_.size());
    return end > 0 && end + 1 < further && parse_number(rest_.substr(0, further)) ? further : end;
  }

  Values atom() {
    take("+");
    if (take("(")) {
      Values inside = either();
      expect(")");
      return inside;
    }
    if (rest_.find_first_of("\"'`") == 0) {
      const std::string_view text = take_text(std::min(rest_.find(rest_[0], 1), rest_.size()) + 1);
      if (!is_quoted(text, "\"'`")) misread("a quote is never closed");
      return text[0] == '`' ? calculator.column(*find_column(text))
                            : Values{{0}, {std::string(unquoted(text))}};
    }
    if (rest_.starts_with("n/a") && value_length(rest_) == 3 && !table_.find("n") && take("n/a"))
      return {{NAN}};
    const std::string_view name = take_text(name_length());
    if (name.empty())
      misread(rest_.empty() ? "a value is missing at the end"
                            : "a value is missing before " + quote(rest_));
    if (take("(")) {
      std::vector<Values> arguments;
      do {
        arguments.push_back(either());
      } while (take(","));
      expect(")");
      return calculator.call(name, std::move(arguments));
    }
    if (const std::optional<std::size_t> column = find_column(name))
      return calculator.column(*column);
    if (name == "pi") return {{std::numbers::pi}};
    if (name == "row_number") return {arma::cumsum(arma::ones(table_.row_count()))};
    const std::optional<double> number = parse_cell(name, DecimalMark::point);
    return number ? Values{{*number}} : calculator.column(table_.column(name));
  }

  const Table& table_;
  std::string_view rest_;
  int depth_ = 0;
};

arma::vec for_each_row(arma::vec values, std::size_t rows) {
  return values.n_elem == rows ? std::move(values) : arma::vec(rows, arma::fill::value(values[0]));
}

}  // namespace

Table Table::where(std::string_view condition) const {
  ExpressionParser parser(*this, condition, true);
  const arma::vec met = for_each_row(parser.calculator.numbers(parser.parse()), row_count());
  std::vector<std::size_t> starts(row_count() / range_size + 2);
  data_->for_ranges([&](std::size_t begin, std::size_t end) {
    const std::span own(met.memptr() + begin, end - begin);
    starts[begin / range_size + 1] = std::ranges::count(own, 1.0);
    if (std::ranges::count_if(own, [](double x) { return std::abs(x * (x - 1)) > 0; }) == 0) return;
    parser.calculator.fail("this is not a condition",
                           "Compare it with something, by one of = != < <= > >= or in.");
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::size_t> rows;
  rows.reserve(starts.back());
  prefer_huge_pages(rows.data(), starts.back() * sizeof(std::size_t));
  rows.resize(starts.back());
  data_->for_ranges([&](std::size_t begin, std::size_t) {
    const std::size_t last = starts[begin / range_size + 1];
    for (std::size_t row = begin, next = starts[begin / range_size]; next < last; ++row) {
      rows[next] = row;
      next += met[row] == 1 ? 1 : 0;
    }
  });
  if (rows.empty())
    throw InputError({.file = table_name(*this), .cause = "no row meets " + quote(condition)});
  Table kept = select_rows(rows);
  // 'age < 18' must not let in those whose age is -9999.
  for (const std::size_t column : parser.calculator.suspect_columns)
    static_cast<void>(kept.scores(column));
  data_->notes->add(fmt::format("[[where {}]] kept {} of {}.", quote(condition), rows.size(),
                                counted(row_count(), "row")));
  return kept;
}

Table Table::derive(const std::string& name, std::string_view expression) const {
  ExpressionParser parser(*this, expression, false);
  Values values = parser.parse();
  auto data = std::make_shared<TableData>(*data_);
  Column column = values.column
                      ? data->columns[*values.column]
                      : data->add_layer(for_each_row(std::move(values.numbers), row_count()),
                                        std::move(values.words));
  for (const std::size_t used : parser.calculator.columns_used) column.sources.push_back(used);
  // A later condition may leave out the rows with the code.
  for (const std::size_t suspect : parser.calculator.suspect_columns) {
    data->suspects.emplace_back(data->names[suspect], data->columns[suspect]);
  }
  data->set_column(find(name).value_or(column_count()), name, std::move(column));
  return Table(std::move(data));
}

}  // namespace numerus::tables
