// Columns that no file has.

#include <cstring>

#include "numerus/tables/tsv.hpp"
#include "tables/table_data.hpp"

namespace numerus::tables {

const Part& Computed::cells() const {
  std::call_once(written_, [this] {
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
    records_.reserve(3 * numbers.n_elem);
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
    part_ = {
        .block = {text_.data(), reinterpret_cast<char*>(records_.data()), numbers.n_elem, 1, true},
        .marks = &mark};
  });
  return part_;
}

Column TableData::add_layer(arma::vec numbers, std::vector<std::string> words) {
  const auto computed = std::make_shared<Computed>();
  computed->numbers = std::move(numbers);
  computed->words = std::move(words);
  layers.push_back(
      {.parts = {{.block = {.rows = rows()}}}, .row_count = rows(), .computed = computed});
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
