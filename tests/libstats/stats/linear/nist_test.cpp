// The Statistical Reference Datasets of NIST, whose results are certified to 15 digits.

#include <cmath>
#include <map>
#include <sstream>

#include "numerus/stats/anova.hpp"
#include "numerus/stats/regression.hpp"
#include "support/close.hpp"
#include "support/files.hpp"
#include "support/samples.hpp"

namespace numerus::stats {
namespace {

struct Dataset {
  /// The numbers on each line of the header, by the first word of the line.
  std::map<std::string, std::vector<double>> certified;
  arma::mat data;
};

Dataset read_dataset(const std::string& name) {
  std::istringstream text(test::file_text(test::real_data() / "nist-strd" / (name + ".dat")));
  Dataset dataset;
  std::string line;
  for (int count = 0; count < 60 && std::getline(text, line); ++count) {
    std::istringstream words(line);
    std::string label;
    words >> label;
    for (std::string word; words >> word;) {
      char* end = nullptr;
      const double value = std::strtod(word.c_str(), &end);
      if (*end == '\0') dataset.certified[label].push_back(value);
    }
  }
  std::stringstream rows;
  while (std::getline(text, line)) {
    if (line.find_first_of("0123456789") != std::string::npos) rows << line << '\n';
  }
  EXPECT_TRUE(dataset.data.load(rows, arma::raw_ascii));
  return dataset;
}

TEST(Nist, OneWayAnova) {
  SKIP_WITHOUT_REAL_DATA();
  // The harder sets lose digits as they are read: 1000000000000.4 is not a double.
  const std::map<std::string, double> digits = {{"SiRstv", 12},  {"SmLs01", 12},   {"SmLs02", 12},
                                                {"SmLs03", 12},  {"AtmWtAg", 9.5}, {"SmLs04", 9.5},
                                                {"SmLs05", 9.5}, {"SmLs06", 9.5},  {"SmLs07", 4},
                                                {"SmLs08", 4},   {"SmLs09", 4}};
  for (const auto& [name, wanted] : digits) {
    SCOPED_TRACE(name);
    const Dataset set = read_dataset(name);
    const int groups = static_cast<int>(set.data.col(0).max());
    const AnovaResult result =
        anova(set.data.col(1), set.data.col(0) - 1, main_effects({test::factor("g", groups)}));
    EXPECT_CLOSE(result.terms[0].f, set.certified.at("Between").back(), std::pow(10, -wanted));
  }
}

struct RegressionSet {
  std::string name;
  int degree;  ///< Of a polynomial, or 0 to use the columns as they are.
  double digits;
};

void check_regression(const RegressionSet& wanted) {
  SCOPED_TRACE(wanted.name);
  const Dataset set = read_dataset(wanted.name);
  arma::mat predictors = set.data.tail_cols(set.data.n_cols - 1);
  for (int power = 2; power <= wanted.degree; ++power) {
    predictors.insert_cols(predictors.n_cols, arma::pow(set.data.col(1), power));
  }
  Model model = main_effects(std::vector<Variable>(predictors.n_cols, {"x"}));
  model.intercept = set.certified.contains("B0");
  const RegressionResult fit = regress(set.data.col(0), predictors, model);
  const double tolerance = std::pow(10, -wanted.digits);
  const bool exact = set.certified.at("B1")[1] == 0;
  EXPECT_EQ(fit.exact_fit, exact);
  for (std::size_t j = 0; j < fit.coefficients.size(); ++j) {
    const auto& certified =
        set.certified.at(std::string("B").append(std::to_string(j + (model.intercept ? 0 : 1))));
    EXPECT_CLOSE(fit.coefficients[j].estimate, certified[0], tolerance) << j;
    EXPECT_NEAR(fit.coefficients[j].se, certified[1], tolerance * (exact ? 1 : certified[1])) << j;
  }
  EXPECT_CLOSE(fit.r2, set.certified.at("R-Squared").back(), tolerance);
}

TEST(Nist, LinearRegression) {
  SKIP_WITHOUT_REAL_DATA();
  // Within about a digit of what Householder QR of the whole design reaches in double precision.
  const std::vector<RegressionSet> sets = {
      {"Norris", 1, 11.5},  {"Pontius", 2, 11.5}, {"NoInt1", 1, 14},    {"NoInt2", 1, 14},
      {"Filip", 10, 6.5},   {"Longley", 0, 11},   {"Wampler1", 5, 8.5}, {"Wampler2", 5, 12},
      {"Wampler3", 5, 8.5}, {"Wampler4", 5, 7},   {"Wampler5", 5, 5}};
  for (const RegressionSet& set : sets) check_regression(set);
}

}  // namespace
}  // namespace numerus::stats
