// Data in the caller's memory, which readers take in place of a file.
#pragma once

#include <any>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace numerus::tables {

struct LentValues {
  /// One for each row, and NaN where missing. If there are words, positions among them.
  const double* numbers = nullptr;
  std::vector<std::string> words;
  /// Whether the words are levels, in their order, even where they read as numbers.
  bool is_factor = false;

  [[nodiscard]] std::string text(std::size_t row) const;
};

struct LentColumn {
  std::string name;  ///< Empty for a first column of row names.
  /// Called only if the column is used, from any thread. The numbers must last as long as it does.
  std::function<LentValues()> values;
};

/// The bytes of a file, or the columns of a table.
struct LentData {
  std::string ending;  ///< Of such a file's name, such as ".npy".
  std::vector<std::string_view> pieces;
  std::vector<LentColumn> columns;
  std::size_t index_columns = 0;  ///< The first columns, which name the rows of an array.
  std::size_t rows = 0;
  /// For one of a collection, such as a subject's scan: its name there, or "" in a plain list.
  std::optional<std::string> key;
  std::any
      object;  ///< What no file could hold, such as a function, for the one option that takes it.
};

/// While it exists, its name stands for the data wherever a file is read. Nothing is copied.
class Loan {
 public:
  /// The name is `<label>`, with a number added if another loan has that.
  Loan(const std::string& label, LentData data);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// Null unless a Loan has this name.
[[nodiscard]] std::shared_ptr<const LentData> find_loan(const std::string& name);

}  // namespace numerus::tables
