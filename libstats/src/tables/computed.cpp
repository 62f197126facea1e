// Columns that no file has.

#include <cstring>
#include <span>

#include "numerus/tables/tsv.hpp"
#include "tables/table_data.hpp"

namespace numerus::tables {

Computed::Computed(arma::vec numbers, std::vector<std::string> words)
    : rows_(numbers.n_elem),
      loaded_(true),
      owned_(std::move(numbers)),
      values_{owned_.memptr(), std::move(words)} {}

const LentValues& Computed::values() const {
  if (loaded_) return values_;
  const std::scoped_lock lock(mutex_);
  if (loaded_) return values_;
  values_ = lent_->columns[column_].values();
  if (!codes_.empty() && values_.words.empty()) {
    owned_ = arma::vec(values_.numbers, rows_);
    for (const double code : codes_) owned_.replace(code, NAN);
    values_.numbers = owned_.memptr();
  }
  loaded_ = true;
  return values_;
}

const Part& Computed::cells() const {
  const std::span numbers(values().numbers, rows_);
  const std::vector<std::string>& words = values_.words;
  std::call_once(written_, [&] {
    std::vector<std::uint32_t> starts;
    const auto append = [&](std::string_view cell) {
      starts.push_back(text_.size());
      text_.append(cell).append("\n");
    };
    for (const std::string& word : words) append(word);
    const std::size_t gap = starts.size();
    append("");
    // Conditions and counts share their cells.
    constexpr int small = 100;
    for (int number = 0; number < small; ++number) append(std::to_string(number));
    records_.reserve(3 * rows_);
    for (const double number : numbers) {
      std::size_t cell = gap;
      if (!words.empty() && !std::isnan(number)) {
        cell = static_cast<std::size_t>(number);
      } else if (number >= 0 && number < small && number == std::trunc(number)) {
        cell = gap + 1 + static_cast<std::size_t>(number);
      } else if (!std::isnan(number)) {
        cell = starts.size();
        append(number_text(number));
      }
      const std::uint32_t end = cell + 1 < starts.size() ? starts[cell + 1] : text_.size();
      records_.insert(records_.end(), {starts[cell], 0, end - starts[cell]});
    }
    text_.append(text_padding, '\n');
    static constexpr DecimalMark mark = DecimalMark::point;
    part_ = {.block = {text_.data(), reinterpret_cast<char*>(records_.data()), rows_, 1, true},
             .marks = &mark};
  });
  return part_;
}

Column TableData::add_layer(arma::vec numbers, std::vector<std::string> words) {
  const auto computed = std::make_shared<Computed>(std::move(numbers), std::move(words));
  layers.push_back(
      {.parts = {{.block = {.rows = rows()}}}, .row_count = rows(), .computed = {computed}});
  return {.layer = layers.size() - 1, .positions = {0}};
}

void TableData::set_column(std::size_t position, const std::string& name, Column column) {
  names.resize(std::max(names.size(), position + 1), name);
  columns.resize(names.size());
  columns[position] = std::move(column);
  if (converted) converted->erase(position);
  index_names();
}

}  // namespace numerus::tables
