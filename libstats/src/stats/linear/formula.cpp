#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <utility>

#include "numerus/stats/descriptives.hpp"
#include "numerus/stats/formula.hpp"
#include "stats/checks.hpp"

namespace numerus::stats {
namespace {

constexpr const char* repeated_remedy =
    "For a repeated design, name the ID and the within-subject factors (anova [[id]] and "
    "[[within]]), or give regress a random term, such as (1 | id).";

using Kind = FormulaVariable::Kind;
using Transform = FormulaVariable::Transform;
using Terms = std::vector<Term>;

struct Function {
  std::string_view name;
  Kind kind;
  Transform transform;
};

constexpr std::array<Function, 6> functions = {{{"factor", Kind::factor, Transform::none},
                                                {"as.factor", Kind::factor, Transform::none},
                                                {"num", Kind::number, Transform::none},
                                                {"as.numeric", Kind::number, Transform::none},
                                                {"center", Kind::number, Transform::center},
                                                {"scale", Kind::number, Transform::scale}}};

constexpr std::string_view spaces = " \t\r\n";
constexpr int depth_limit = 50;

void add_terms(Terms& terms, const Terms& more) {
  for (const Term& term : more) {
    if (std::ranges::find(terms, term) == terms.end()) terms.push_back(term);
    if (terms.size() > coefficient_limit) {
      refuse("the formula passes the limit of " + std::to_string(coefficient_limit) + " terms");
    }
  }
}

Term merged(const Term& a, const Term& b) {
  Term both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

Terms interactions(const Terms& left, const Terms& right) {
  Terms terms;
  for (const Term& a : left) {
    for (const Term& b : right) add_terms(terms, {merged(a, b)});
  }
  return terms;
}

/// Recursive descent, with a method for each level of precedence.
class Parser {
 public:
  Parser(std::string_view text, const std::vector<std::string>& columns)
      : text_(text), columns_(columns) {}

  Formula parse() && {
    if (text_.find('~') == std::string_view::npos) fail("it has no ~");
    if (take_call("cbind")) {
      formula_.response = operand(',');
      formula_.failures = operand(')');
    } else {
      formula_.response = variable();
      formula_.response.is_expression |= is_comparison(formula_.response.column);
    }
    expect('~');
    formula_.terms = sum(0);
    if (peek() != '\0') fail("it cannot go on with " + in_quotes(std::string(text_.substr(at_))));
    std::ranges::stable_sort(formula_.terms, {}, &Term::size);
    drop_unused_variables();
    return std::move(formula_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause, const std::string& remedy = {}) const {
    throw InputError({.place = "formula " + in_quotes(std::string(text_)),
                      .cause = cause,
                      .remedy = remedy.empty() ? "Write it like 'score ~ group * sex + age', with "
                                                 "`backticks` around a name that has symbols."
                                               : remedy});
  }

  [[nodiscard]] std::string here() const {
    return at_ < text_.size() ? "before " + in_quotes(std::string(text_.substr(at_)))
                              : "at the end";
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(spaces, at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(char symbol) {
    if (peek() != symbol) return false;
    ++at_;
    return true;
  }

  void expect(char symbol) {
    if (peek() == '|' && symbol != '|')
      fail("a random term must stand alone, in parentheses",
           "Write it like 'y ~ x + (1 + x | id)'.");
    if (!take(symbol)) fail(std::string("a ") + symbol + " is missing " + here());
  }

  /// The text up to the next symbol, which may hold spaces.
  std::string_view next_word() {
    peek();
    const std::string_view word = text_.substr(at_, text_.find_first_of("+-*/:^()~`|,", at_) - at_);
    return word.substr(0, word.find_last_not_of(spaces) + 1);
  }

  bool take_word(std::string_view word) {
    if (next_word() != word) return false;
    at_ += word.size();
    return true;
  }

  std::string name() {
    const bool ticked = take('`');
    const std::string word(ticked ? text_.substr(at_, text_.find('`', at_) - at_) : next_word());
    if (word.empty()) fail("a column name is missing " + here());
    at_ += word.size();
    if (ticked) expect('`');
    return word;
  }

  double number() {
    const double sign = take('-') ? -1 : 1;
    const std::string_view word = next_word();
    double value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || end != word.end() || !std::isfinite(value)) {
      fail("a number is missing " + here());
    }
    at_ += word.size();
    return sign * value;
  }

  /// The text up to the symbol that ends it, which is usually the parenthesis of its call.
  std::string argument(char end = ')') {
    peek();
    const std::size_t start = at_;
    for (int depth = 0; at_ < text_.size() && (depth > 0 || text_[at_] != end); ++at_) {
      depth += (text_[at_] == '(' ? 1 : 0) - (text_[at_] == ')' ? 1 : 0);
      if (text_[at_] == '`' || text_[at_] == '"')
        at_ = std::min(text_.find(text_[at_], at_ + 1), text_.size() - 1);
    }
    const std::string_view inside = text_.substr(start, at_ - start);
    if (inside.empty()) fail("a column name is missing " + here());
    expect(end);
    return std::string(inside.substr(0, inside.find_last_not_of(spaces) + 1));
  }

  bool take_call(std::string_view function) {
    const std::size_t start = at_;
    if (take_word(function) && take('(')) return true;
    at_ = start;
    return false;
  }

  [[nodiscard]] bool is_comparison(const std::string& word) const {
    return word.find_first_of("<>=") != word.npos && std::ranges::count(columns_, word) == 0 &&
           text_[text_.find_first_not_of(spaces)] != '`';
  }

  FormulaVariable operand(char end) {
    const std::string text = argument(end);
    return {text, text, Kind::number, Transform::none, text.find_first_of("+-*/(`") != text.npos};
  }

  FormulaVariable variable() {
    const std::string word = name();
    if (!take('(')) return {word, word};
    if (word == "Error") fail("Error() is not used", repeated_remedy);
    const std::string inside = argument();
    std::string shown = inside;
    std::erase(shown, '`');
    const std::string call = word + "(" + shown + ")";
    const auto* function = std::ranges::find(functions, word, &Function::name);
    if (function == functions.end()) {
      return {call, word + "(" + inside + ")", word == "ifelse" ? Kind::unstated : Kind::number,
              Transform::none, true};
    }
    const bool is_name = inside.find_first_of("+-*/^%()=<>`") == std::string::npos ||
                         (inside[0] == '`' && inside.find('`', 1) == inside.size() - 1);
    return {function->transform == Transform::none ? shown : call, is_name ? shown : inside,
            function->kind, function->transform, !is_name};
  }

  Term term_of(const FormulaVariable& added) {
    if (added.name == formula_.response.name) fail(in_quotes(added.name) + " is on both sides");
    std::vector<FormulaVariable>& known = formula_.variables;
    const arma::uword j =
        std::ranges::find(known, added.name, &FormulaVariable::name) - known.begin();
    if (j == known.size()) known.push_back(added);
    if (known[j].kind == Kind::unstated) known[j].kind = added.kind;
    if (added.kind != Kind::unstated && added.kind != known[j].kind) {
      fail(in_quotes(added.name) + " is used as both a factor and a number");
    }
    return {j};
  }

  Terms atom(int depth) {
    if (depth > depth_limit) fail("its parentheses are nested too deeply");
    Terms terms;
    if (take('(')) {
      terms = sum(depth + 1);
      expect(')');
    } else if (take_word(".")) {
      for (const std::string& column : columns_) {
        if (column != formula_.response.column) add_terms(terms, {term_of({column, column})});
      }
    } else {
      terms = {term_of(variable())};
    }
    return terms;
  }

  Terms power(int depth) {
    Terms base = atom(depth);
    if (!take('^')) return base;
    const double order = number();
    if (base.size() < 2 || order < 1 || order != std::floor(order)) {
      fail("^ crosses terms, as in (a + b + c)^2", "For a power of x, write I(x^2).");
    }
    Terms terms = base;
    for (std::size_t k = 1; k < order && k < base.size(); ++k) terms = interactions(base, terms);
    return terms;
  }

  Terms interaction(int depth) {
    Terms terms = power(depth);
    while (take(':')) terms = interactions(terms, power(depth));
    return terms;
  }

  Terms product(int depth) {
    Terms terms = interaction(depth);
    while (peek() == '*' || peek() == '/') {
      const bool nested = text_[at_++] == '/';
      const Terms right = interaction(depth);
      Term whole;
      for (const Term& term : terms) whole = merged(whole, term);
      const Terms crossed = interactions(nested ? Terms{whole} : terms, right);
      if (!nested) add_terms(terms, right);
      add_terms(terms, crossed);
    }
    return terms;
  }

  /// Whether the parenthesis that comes next holds a bar of its own.
  bool opens_random_term() {
    if (peek() != '(') return false;
    int depth = 0;
    for (const char symbol : text_.substr(at_)) {
      depth += (symbol == '(' ? 1 : 0) - (symbol == ')' ? 1 : 0);
      if (depth == 0 || (depth == 1 && symbol == '|')) return depth == 1;
    }
    return false;
  }

  void random_term() {
    expect('(');
    const bool has_intercept = std::exchange(formula_.intercept, true);
    FormulaRandomTerm whole = {sum(1)};
    whole.intercept = std::exchange(formula_.intercept, has_intercept);
    std::ranges::stable_sort(whole.terms, {}, &Term::size);
    expect('|');
    std::vector<FormulaRandomTerm> parts = {whole};
    if (take('|')) {
      parts.assign(whole.intercept ? 1 : 0, {});
      for (const Term& term : whole.terms) parts.push_back({{term}, false});
    }
    // a/b is a, and then a:b.
    std::vector<std::string> group;
    do {
      do group.push_back(variable().column);
      while (take(':'));
      for (FormulaRandomTerm& part : parts) {
        part.group = group;
        formula_.random.push_back(part);
      }
    } while (take('/'));
    expect(')');
  }

  Terms sum(int depth) {
    Terms terms;
    for (bool adding = !take('-');; adding = text_[at_++] == '+') {
      if (take_word("1")) {
        formula_.intercept = adding;
      } else if (take_word("0")) {
        formula_.intercept = !adding;
      } else if (depth == 0 && adding && opens_random_term()) {
        random_term();
      } else if (depth == 0 && adding && take_call("offset")) {
        if (formula_.offset) fail("it has two offsets", "Add them up inside one offset().");
        formula_.offset = operand(')');
      } else if (adding) {
        add_terms(terms, product(depth));
      } else {
        const Terms removed = product(depth);
        const auto is_removed = [&](const Term& term) { return std::ranges::count(removed, term); };
        if (std::erase_if(terms, is_removed) == 0) fail("a minus removes a term that is not there");
      }
      if (peek() != '+' && peek() != '-') return terms;
    }
  }

  void drop_unused_variables() {
    std::vector<Term*> terms;
    terms.reserve(formula_.terms.size());
    for (Term& term : formula_.terms) terms.push_back(&term);
    for (FormulaRandomTerm& random : formula_.random) {
      for (Term& term : random.terms) terms.push_back(&term);
    }
    Term used;
    for (const Term* term : terms) used = merged(used, *term);
    for (Term* term : terms) {
      for (arma::uword& j : *term) j = std::ranges::lower_bound(used, j) - used.begin();
    }
    std::vector<FormulaVariable> kept;
    for (const arma::uword j : used) kept.push_back(formula_.variables[j]);
    formula_.variables = std::move(kept);
  }

  std::string_view text_;
  const std::vector<std::string>& columns_;
  std::size_t at_ = 0;
  Formula formula_;
};

}  // namespace

Formula parse_formula(std::string_view text, const std::vector<std::string>& columns) {
  return Parser(text, columns).parse();
}

void apply_transform(const FormulaVariable& variable, arma::vec& values) {
  if (variable.transform == Transform::none) return;
  const Moments sample = moments(values);
  values -= sample.mean;
  if (variable.transform == Transform::scale && sample.sd > 0) values /= sample.sd;
}

bool looks_like_factor(const arma::vec& values) {
  std::vector<double> seen;
  for (const double value : values) {
    if (std::isnan(value) || std::ranges::count(seen, value) > 0) continue;
    if (value != std::floor(value) || seen.size() == factor_level_limit) return false;
    seen.push_back(value);
  }
  return true;
}

}  // namespace numerus::stats
