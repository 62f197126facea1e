#include "numerus/tables/loan.hpp"

#include <cmath>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "numerus/core/lists.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/tsv.hpp"
#include "tables/source.hpp"

namespace numerus::tables {
namespace {

std::mutex loans_mutex;
std::map<std::string, std::shared_ptr<const LentData>> loans;

}  // namespace

std::string LentValues::text(std::size_t row) const {
  const double value = numbers[row];
  return words.empty() || std::isnan(value) ? number_text(value)
                                            : words[static_cast<std::size_t>(value)];
}

Loan::Loan(const std::string& label, LentData data) : name_("<" + label + ">") {
  const auto shared = std::make_shared<const LentData>(std::move(data));
  const std::scoped_lock lock(loans_mutex);
  for (int number = 2; !loans.try_emplace(name_, shared).second; ++number)
    name_ = fmt::format("<{} {}>", label, number);
}

Loan::~Loan() {
  // The lender's data is let go of outside the lock.
  const auto last = find_loan(name_);
  const std::scoped_lock lock(loans_mutex);
  loans.erase(name_);
}

std::shared_ptr<const LentData> find_loan(const std::string& name) {
  if (!name.starts_with('<')) return nullptr;
  const std::scoped_lock lock(loans_mutex);
  const auto found = loans.find(name);
  return found == loans.end() ? nullptr : found->second;
}

std::string lent_text(const LentData& table) {
  TsvWriter tsv(collect<std::string>(table.columns, [](const LentColumn& column) {
    return column.name.empty() ? "Unnamed: 0" : column.name;
  }));
  const auto columns = collect<LentValues>(table.columns, [](auto& each) { return each.values(); });
  for (std::size_t row = 0; row < table.rows; ++row) {
    for (const LentValues& column : columns) tsv.add(column.text(row));
  }
  return tsv.text();
}

std::string lent_hash(const LentData& data) {
  std::string hashes;
  for (const std::string_view piece : data.pieces) hashes += hash_bytes(piece);
  for (const LentColumn& column : data.columns) {
    const LentValues values = column.values();
    std::string words = column.name;
    for (const std::string& word : values.words) words.append("\n").append(word);
    hashes += hash_bytes(words);
    hashes +=
        hash_bytes({reinterpret_cast<const char*>(values.numbers), data.rows * sizeof(double)});
  }
  return hash_bytes(hashes);
}

}  // namespace numerus::tables
