#include "numerus/probes/number_line.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/core/error.hpp"
#include "numerus/stats/correlation.hpp"
#include "numerus/stats/embeddings.hpp"
#include "numerus/stats/ranks.hpp"

namespace numerus::probes {
namespace {

void require_of_line(bool holds, const char* cause) {
  if (!holds) throw InputError({.cause = cause});
}

void check_line_values(const arma::mat& values) {
  require_of_line(values.n_rows >= 2 && values.n_cols >= 2,
                  "a number line needs at least two numbers, and two images of each");
  require_of_line(values.is_finite(), "a value on the number line is not finite");
}

arma::vec row_lengths(const arma::mat& rows) {
  return arma::sqrt(arma::sum(arma::square(rows), 1));
}

}  // namespace

NumberLine number_line(const arma::mat& embeddings, arma::uword numbers) {
  if (numbers == 0 || embeddings.n_rows % numbers != 0) {
    throw InputError(
        {.cause = "the embeddings do not hold the same count of images for each number"});
  }
  const arma::uword repeats = embeddings.n_rows / numbers;
  const stats::PrincipalComponents components = stats::principal_components(embeddings);
  NumberLine line{.along = arma::reshape(components.scores.col(0), numbers, repeats),
                  .across = arma::mat(numbers, repeats),
                  .centers = arma::mat(numbers, embeddings.n_cols),
                  .explained = components.explained(0)};
  if (number_correlation(line.along) < 0) line.along *= -1;
  if (embeddings.n_cols > 1)
    line.across = arma::reshape(components.scores.col(1), numbers, repeats);
  for (arma::uword k = 0; k < embeddings.n_cols; ++k) {
    line.centers.col(k) = arma::mean(arma::reshape(embeddings.col(k), numbers, repeats), 1);
  }
  line.perceived = arma::reshape(distances_from(embeddings, line.centers.row(0)), numbers, repeats);
  return line;
}

arma::vec numbers_of(const arma::mat& values) {
  check_line_values(values);
  const arma::vec numbers = arma::regspace(0, static_cast<double>(values.n_rows - 1));
  return arma::repmat(numbers, values.n_cols, 1);
}

double number_correlation(const arma::mat& values) {
  return stats::pearson(numbers_of(values), arma::vectorise(values));
}

arma::uword ordered_steps(const arma::mat& values) {
  check_line_values(values);
  return arma::accu(arma::diff(arma::mean(values, 1)) > 0);
}

arma::vec distances_from(const arma::mat& embeddings, const arma::rowvec& point) {
  require_of_line(embeddings.n_cols == point.n_elem, "the embeddings differ in their dimensions");
  require_of_line(embeddings.is_finite() && point.is_finite(), "an embedding is not finite");
  return row_lengths(embeddings.each_row() - point);
}

arma::vec center_gaps(const arma::mat& centers) { return row_lengths(arma::diff(centers)); }

double bend_degrees(const arma::mat& centers, arma::uword number) {
  require_of_line(number > 0 && number + 1 < centers.n_rows,
                  "a line can bend only between its ends");
  const arma::rowvec before = centers.row(number) - centers.row(0);
  const arma::rowvec after = centers.tail_rows(1) - centers.row(number);
  const double cosine = arma::dot(before, after) / (arma::norm(before) * arma::norm(after));
  return std::acos(std::clamp(cosine, -1.0, 1.0)) * 180 / arma::datum::pi;
}

arma::uvec read_numbers(const arma::mat& embeddings, const arma::mat& centers) {
  require_of_line(!centers.empty(), "there are no centers to read numbers from");
  arma::uvec numbers(embeddings.n_rows);
  for (arma::uword k = 0; k < numbers.n_elem; ++k) {
    numbers(k) = distances_from(centers, embeddings.row(k)).index_min();
  }
  return numbers;
}

double share_more(const arma::vec& tests, const arma::vec& references) {
  require_of_line(!tests.empty() && !references.empty(), "there are no images to compare");
  // Mann and Whitney's U over the count of pairs.
  const arma::vec ranks = stats::mid_ranks(arma::join_cols(tests, references));
  const auto count = static_cast<double>(tests.n_elem);
  return (arma::accu(ranks.head(tests.n_elem)) / count - (count + 1) / 2) /
         static_cast<double>(references.n_elem);
}

arma::ivec ideal_changes(const arma::vec& seen, const arma::mat& values) {
  check_line_values(values);
  require_of_line(seen.n_elem >= 2 && seen.is_finite(), "a walk needs two finite values");
  const arma::vec means = arma::mean(values, 1);
  // Empty images are all alike, and a distribution needs some width.
  const arma::vec sds = arma::stddev(values, 0, 1) + 1e-6 * arma::range(means) + 1e-100;
  const auto log_density = [&](double value) -> arma::vec {
    return -arma::log(sds) - 0.5 * arma::square((value - means) / sds);
  };
  const arma::uword steps = values.n_rows - 1;
  arma::ivec changes(seen.n_elem - 1);
  for (arma::uword k = 0; k < changes.n_elem; ++k) {
    const arma::vec before = log_density(seen(k));
    const arma::vec after = log_density(seen(k + 1));
    // A walk visits each number in proportion to its actions, so every allowed pair is as likely.
    const arma::vec take = before.tail(steps) + after.head(steps);
    const arma::vec shake = before + after;
    const arma::vec put = before.head(steps) + after.tail(steps);
    const double top = std::max({take.max(), shake.max(), put.max()});
    const auto total = [&](const arma::vec& logs) { return arma::accu(arma::exp(logs - top)); };
    const arma::vec chances = {total(take), total(shake), total(put)};
    changes(k) = static_cast<arma::sword>(chances.index_max()) - 1;
  }
  return changes;
}

}  // namespace numerus::probes
