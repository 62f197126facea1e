// The quick ways to read a number and to split a row, against the general ones.

#include <bit>
#include <cstdlib>

#include <gmock/gmock.h>

#include "numerus/core/random.hpp"
#include "numerus/tables/table.hpp"
#include "support/files.hpp"

namespace numerus::tables {
namespace {

TEST(TableFastPaths, ShortDecimalsGiveTheSameBitsAsStrtod) {
  RandomStream random(1, "short decimals");
  std::vector<std::string> cells = {"0.25", "-0", "-0.0", ".5",
                                    "-.5",  "5.", "1e3",  "999999999999999"};
  while (cells.size() < 3000) {
    std::string& cell = cells.emplace_back(1 + random.below(17), '0');
    for (char& digit : cell) digit = static_cast<char>('0' + random.below(10));
    if (random.below(4) > 0) cell.insert(random.below(cell.size()), 1, '.');
    if (random.below(2) > 0) cell.insert(0, 1, '-');
  }
  std::string text = "x,y\n";
  for (const std::string& cell : cells) text.append(cell).append(",0.5\n");
  test::ScratchFolder folder;
  const arma::vec values = read_table(folder.write("t.csv", text)).numbers(0);
  ASSERT_EQ(values.n_elem, cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double expected = std::strtod(cells[i].c_str(), nullptr);
    ASSERT_EQ(std::bit_cast<std::uint64_t>(values[i]), std::bit_cast<std::uint64_t>(expected))
        << cells[i];
  }
}

TEST(TableFastPaths, RowsOfEveryLengthSplitAlikeWithAndWithoutQuotes) {
  for (const char* line_end : {"\n", "\r\n"}) {
    std::string text = std::string("a,b,c").append(line_end);
    // Separators, quotes and line ends each fall on both sides of every 64th byte.
    for (std::size_t length = 1; length < 140; ++length) {
      text.append(length, 'x').append(",,1").append(line_end);
      text.append(length, 'x').append(",\"p,q\",2").append(line_end);
    }
    test::ScratchFolder folder;
    const Table table = read_table(folder.write("t.csv", text));
    ASSERT_EQ(table.row_count(), 2 * 139U);
    for (std::size_t row = 0; row < table.row_count(); ++row) {
      ASSERT_EQ(table.text(row, 0), std::string(row / 2 + 1, 'x'));
      ASSERT_EQ(table.text(row, 1), row % 2 == 0 ? "" : "p,q");
      ASSERT_EQ(table.text(row, 2), row % 2 == 0 ? "1" : "2");
    }
  }
}

}  // namespace
}  // namespace numerus::tables
