#include "numerus/stats/formula.hpp"

#include "support/errors.hpp"

namespace numerus::stats {
namespace {

std::string terms_of(std::string_view text) {
  const Formula formula = parse_formula(text, {"y", "a", "b"});
  Model model;
  for (const FormulaVariable& variable : formula.variables)
    model.variables.push_back({variable.name});
  std::string names = formula.intercept ? "1" : "0";
  for (const Term& term : formula.terms) names.append(" ").append(term_name(model, term));
  return names;
}

TEST(Formula, ExpandsAsRDoes) {
  EXPECT_EQ(terms_of("y ~ a * b * c"), "1 a b c a:b a:c b:c a:b:c");
  EXPECT_EQ(terms_of("y~a:b+c+a"), "1 c a a:b");
  EXPECT_EQ(terms_of("y ~ (a + b + c)^2 - a:c"), "1 a b c a:b b:c");
  EXPECT_EQ(terms_of("y ~ (a + b) / c"), "1 a b a:b:c");
  EXPECT_EQ(terms_of("y ~ a + b:a + a:b - 1"), "0 a a:b");
  EXPECT_EQ(terms_of("y ~ 0 + . - a"), "0 b");
  EXPECT_EQ(terms_of("y ~ -1 + a"), "0 a");
  EXPECT_EQ(terms_of("y ~ 1"), "1");
  EXPECT_EQ(terms_of("log(y) ~ reaction time + `IQ (full)` * factor(dose) + I(x^-2)"),
            "1 reaction time IQ (full) dose I(x^-2) IQ (full):dose");
}

TEST(Formula, SaysWhereItGoesWrong) {
  EXPECT_REFUSED(parse_formula("a + b"), "no ~");
  EXPECT_REFUSED(parse_formula("y ~ a +"), "name is missing at the end");
  EXPECT_REFUSED(parse_formula("y ~ (a + b"), "a ) is missing");
  EXPECT_REFUSED(parse_formula("y ~ `a"), "a ` is missing");
  EXPECT_REFUSED(parse_formula("y ~ a | b"), "cannot go on with '| b'");
  EXPECT_REFUSED(parse_formula("y ~ x^2"), "I(x^2)");
  EXPECT_REFUSED(parse_formula("y ~ pre-post"), "backticks");
  EXPECT_REFUSED(parse_formula("y ~ log(x + (1)"), "a ) is missing");
  EXPECT_REFUSED(parse_formula("y ~ y + a"), "both sides");
  EXPECT_REFUSED(parse_formula("y ~ num(a) + factor(a)"), "both a factor and a number");
  EXPECT_REFUSED(parse_formula(std::string("y ~ ").append(100'000, '(')), "too deeply");
  EXPECT_REFUSED(parse_formula("y ~ a*b*c*d*e*f*g*h*i*j*k*l*m*n*o*p*q*r*s*t*u"), "limit");
}

TEST(Formula, TenWholeNumbersAreAFactorAndElevenAreNot) {
  EXPECT_TRUE(looks_like_factor(arma::regspace(-3, 6)));
  EXPECT_FALSE(looks_like_factor(arma::regspace(-3, 7)));
  EXPECT_TRUE(looks_like_factor({1, NAN, 2, 1}));
  EXPECT_FALSE(looks_like_factor({1, 1.5}));
}

TEST(Formula, TransformsValues) {
  const auto of = [](std::string_view text) {
    arma::vec values = {1, 4, 16};
    apply_transform(parse_formula(text).response, values);
    return values[2];
  };
  EXPECT_DOUBLE_EQ(of("center(y) ~ 1"), 9);
  EXPECT_DOUBLE_EQ(of("scale(y) ~ 1"), 9 / std::sqrt(63));
}

}  // namespace
}  // namespace numerus::stats
