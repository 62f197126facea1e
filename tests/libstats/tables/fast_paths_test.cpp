// The quick ways to read a number and to split a row, against the general ones.

#include <array>
#include <bit>
#include <cstdlib>

#include <gmock/gmock.h>

#include "libstats/stats/cpm/vector_targets.hpp"
#include "numerus/core/random.hpp"
#include "numerus/tables/table.hpp"
#include "support/errors.hpp"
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
  const std::string file = folder.write("t.csv", text);
  test::on_each_vector_target([&] {
    const arma::vec values = read_table(file).numbers(0);
    ASSERT_EQ(values.n_elem, cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const double expected = std::strtod(cells[i].c_str(), nullptr);
      ASSERT_EQ(std::bit_cast<std::uint64_t>(values[i]), std::bit_cast<std::uint64_t>(expected))
          << cells[i];
    }
  });
}

TEST(TableFastPaths, WhatOnlyLooksLikeANumberIsRefused) {
  test::ScratchFolder folder;
  std::string header = "a";
  std::string good = "0.5";
  std::string bad = "0.5";
  for (const char* cell : {"-", "-.", "1.2.3", "1-2", "--1", "1-", ".-1", "1/2", "1:2", "1 2"}) {
    header += "\tb";
    good += "\t0.5";
    bad.append("\t").append(cell);
  }
  const std::string file = folder.write("t.tsv", header + "\n" + good + "\n" + bad + "\n");
  test::on_each_vector_target([&] {
    const Table table = read_table(file);
    ASSERT_EQ(table.column_count(), 11U);
    for (std::size_t j = 1; j < 11; ++j) EXPECT_REFUSED(table.numbers(j), "is not a number");
  });
}

/// Mostly a short word, but also an empty or long cell, or one that needs quotes.
std::string random_cell(RandomStream& random, std::size_t longest) {
  std::string cell(random.below(random.below(8) == 0 ? longest : 20), 'x');
  for (char& letter : cell) letter = static_cast<char>('a' + random.below(2));
  if (cell.size() > 2 && random.below(4) == 0) cell[cell.size() / 2] = ",,,\"\n"[random.below(5)];
  return cell;
}

std::string as_csv(const std::string& cell, bool quoted) {
  if (!quoted && cell.find_first_of(",\"\n") == std::string::npos) return cell;
  std::string text = "\"";
  for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
  return text + '"';
}

TEST(TableFastPaths, RandomCellsComeBackFromBlocksOfShortAndLongRows) {
  RandomStream random(1, "cells");
  std::vector<std::string> cells;
  std::string text = "a,b,c,n\n";
  // Three blocks, of which only the last has rows too long for bounds of one byte.
  while (text.size() < 1'200'000) {
    for (int column = 0; column < 3; ++column) {
      cells.push_back(random_cell(random, text.size() < 1'100'000 ? 70 : 400));
      text += as_csv(cells.back(), random.below(3) == 0) + ',';
    }
    text += std::to_string(cells.size() / 3);
    text += std::array{"\n", "\n", "\n", "\r\n", ",\n", "\n,,,\n"}[random.below(6)];
  }
  test::ScratchFolder folder;
  const std::string file = folder.write("t.csv", text);
  test::on_each_vector_target([&] {
    const Table table = read_table(file);
    ASSERT_EQ(3 * table.row_count(), cells.size());
    for (std::size_t k = 0; k < cells.size(); ++k) ASSERT_EQ(table.text(k / 3, k % 3), cells[k]);
    EXPECT_TRUE(arma::all(table.numbers(3) == arma::regspace(1.0, table.row_count())));
    const Categories found = table.categories(1);
    for (std::size_t row = 0; row < table.row_count(); ++row) {
      const std::uint32_t code = found.codes[row];
      ASSERT_EQ(code == Categories::missing ? "" : found.levels[code], cells[3 * row + 1]);
    }
  });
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
