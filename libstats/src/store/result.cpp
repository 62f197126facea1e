#include "numerus/store/result.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "numerus/core/spelling.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus {
namespace {

std::string level_text(double confidence) { return fmt::format("{:g}% CI", 100 * confidence); }

std::string limits_text(stats::Interval interval, int decimals) {
  if (std::isnan(interval.low)) return "n/a";
  const auto word = [&](double value) {
    return decimals < 0 ? number(value) : fixed(value, decimals);
  };
  return fmt::format("[{}, {}]", word(interval.low), word(interval.high));
}

bool has_value(const Section::Column& column, std::size_t row) {
  return row < column.values.size() && !column.values[row].is_discarded();
}

void add_to_tsv(tables::TsvWriter& tsv, const Json& value) {
  if (value.is_number_float()) {
    tsv.add(value.get<double>());
  } else if (value.is_number_unsigned()) {
    tsv.add(value.get<std::uint64_t>());
  } else if (value.is_number()) {
    tsv.add(value.get<std::int64_t>());
  } else if (value.is_string()) {
    tsv.add(value.get_ref<const std::string&>());
  } else {
    tsv.add(value.is_null() ? "" : value.dump());
  }
}

std::string section_text(const Section& section) {
  const TextTable table = section.table();
  if (table.header.empty() || table.rows.empty()) return {};
  const std::size_t rest = section.row_count() + section.rows_omitted - table.rows.size();
  return fmt::format(
      "{}{}{}{}", section.title, section.title.empty() ? "" : "\n", table.text(),
      rest > 0 ? spelled(fmt::format("... and {} more; [[json]] has all.\n", grouped(rest))) : "");
}

}  // namespace

Section Section::saved_as(std::filesystem::path name, const std::vector<std::string>& keys) {
  Section section;
  section.file = std::move(name);
  for (const std::string& column : keys) section.columns_.push_back({column});
  return section;
}

void Section::add(Json value) {
  if (next_ == 0) ++rows_;
  columns_.at(next_).values.push_back(std::move(value));
  next_ = (next_ + 1) % columns_.size();
}

Section& Section::next_row() {
  ++rows_;
  next_ = 0;
  return *this;
}

Section& Section::cell(std::string_view column, std::string_view heading, Json value,
                       std::string text) {
  // A cell without a key is for people alone, and stands under any column of its heading.
  const auto takes = [&](const Column& other) {
    return other.values.size() < rows_ && other.heading == heading &&
           (column.empty() || other.key == column);
  };
  if (next_ >= columns_.size() || !takes(columns_[next_]))
    next_ = std::ranges::find_if(columns_, takes) - columns_.begin();
  if (next_ == columns_.size()) columns_.push_back({std::string(column), std::string(heading)});
  Column& found = columns_[next_++];
  const Json lacking(Json::value_t::discarded);
  found.values.resize(rows_ - 1, lacking);
  if (column.empty()) value = lacking;
  found.values.push_back(std::move(value));
  if (!shows(heading)) return *this;
  found.texts.resize(rows_ - 1);
  found.texts.push_back(std::move(text));
  return *this;
}

Section& Section::values(const Json& object) {
  for (const auto& item : object.items()) value(item.key(), item.value());
  return *this;
}

Section& Section::text(std::string_view column, std::string_view heading,
                       const std::string& value) {
  return cell(column, heading, value, value);
}

Section& Section::texts(std::string_view column, std::string_view heading,
                        const std::vector<std::string>& values) {
  return cell(column, heading, values, joined(values, ", "));
}

Section& Section::real(std::string_view column, std::string_view heading, double value) {
  return cell(column, heading, value, shows(heading) ? number(value) : "");
}

Section& Section::ratio(std::string_view column, std::string_view heading, double value) {
  if (std::abs(value) >= 1e6) return real(column, heading, value);
  return cell(column, heading, value, shows(heading) ? fixed(value, 3) : "");
}

Section& Section::count(std::string_view column, std::string_view heading, double value) {
  return cell(column, heading,
              value == std::floor(value) ? Json(static_cast<std::int64_t>(value)) : Json(value),
              shows(heading) ? df_text(value) : "");
}

Section& Section::p(std::string_view column, std::string_view heading, double value) {
  return cell(column, heading, value, shows(heading) ? p_value(value) : "");
}

Section& Section::interval(const std::string& prefix, double confidence, stats::Interval value,
                           int decimals) {
  const std::string heading = level_text(confidence);
  cell(prefix + "low", heading, value.low, shows(heading) ? limits_text(value, decimals) : "");
  return cell(prefix + "high", "", value.high, "");
}

Json Section::json() const {
  Json array = Json::array();
  for (std::size_t k = 0; k < rows_; ++k) {
    // The keys are distinct, so a row is filled without looking each one up.
    Json::object_t object;
    object.reserve(columns_.size());
    for (const Column& column : columns_) {
      if (has_value(column, k)) object.emplace_back(column.key, column.values[k]);
    }
    if (!object.empty()) array.emplace_back(std::move(object));
  }
  return array;
}

std::string Section::tsv() const {
  std::vector<std::string> keys;
  for (const Column& column : columns_) {
    if (!column.key.empty()) keys.push_back(column.key);
  }
  tables::TsvWriter tsv(keys);
  for (std::size_t k = 0; k < rows_; ++k) {
    for (const Column& column : columns_) {
      if (!column.key.empty()) add_to_tsv(tsv, has_value(column, k) ? column.values[k] : Json());
    }
  }
  return tsv.text();
}

TextTable Section::table() const {
  TextTable table{{}, std::vector<std::vector<std::string>>(std::min(rows_, most_shown))};
  for (const Column& column : columns_) {
    if (std::ranges::all_of(column.texts, [](auto& text) { return text.empty() || text == "n/a"; }))
      continue;
    table.header.push_back(column.heading);
    for (std::size_t k = 0; k < table.rows.size(); ++k)
      table.rows[k].push_back(k < column.texts.size() ? column.texts[k] : "");
  }
  return table;
}

Json Result::json() const {
  Json object = Json::object();
  // Of two values with one key, the later holds.
  for (const Section::Column& column : summary.columns()) {
    if (has_value(column, 0)) object[column.key] = column.values[0];
  }
  for (const Section& section : sections) {
    if (!section.key.empty()) object[section.key] = section.json();
  }
  object.emplace("notes", notes);
  if (!sentence.empty()) object["sentence"] = sentence;
  return object;
}

std::string Result::text() const {
  std::vector<std::string> parts = {title.empty() ? "" : title + "\n"};
  for (const Section& section : sections) parts.push_back(section_text(section));
  parts.push_back(section_text(summary));
  std::string& lines = parts.emplace_back();
  for (const auto* list : {&prose, &notes}) {
    for (const std::string& line : *list) lines += line + "\n";
  }
  if (!sentence.empty()) parts.push_back(sentence + "\n");
  std::erase(parts, "");
  return joined(parts, "\n");
}

void Result::write(const OutputFolder& out) const {
  for (const Section& section : sections) {
    if (!section.file.empty()) out.write(section.file, section.tsv());
  }
  for (const auto& [name, bytes] : files) out.write(name, bytes);
}

std::string df_text(double df) { return fixed(df, df == std::floor(df) ? 0 : 2); }

std::string interval_text(double confidence, stats::Interval interval, int decimals) {
  return fmt::format("{} {}", level_text(confidence), limits_text(interval, decimals));
}

}  // namespace numerus
