// Variants of the MAT and npy formats, from other writers or built byte by byte.

#include <gmock/gmock.h>

#include "libimaging/raw_files.hpp"
#include "libstats/tables/fixtures.hpp"
#include "numerus/analysis/connectomes.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/npy_rows.hpp"
#include "numerus/tables/table.hpp"
#include "support/errors.hpp"

namespace numerus::tables {
namespace {

using namespace analysis;

using test::Bytes;
using test::table_fixture;
using testing::ElementsAre;

std::vector<std::string> first_texts(const std::string& source) {
  const Table table = read_table(source);
  std::vector<std::string> texts(table.row_count());
  for (std::size_t row = 0; row < texts.size(); ++row) texts[row] = table.text(row, 0);
  return texts;
}

TEST(MatFiles, GiveWhatOctaveSaved) {
  for (const char* name : {"octave_v6.mat", "octave_v7.mat"}) {
    SCOPED_TRACE(name);
    const std::string file = table_fixture(name);
    EXPECT_THAT(first_texts(file + ":rows"), ElementsAre("Zoë", "s 2", "Ünï😀"));
    EXPECT_THAT(first_texts(file + ":cells"), ElementsAre("Zoë", "s 2", "Ünï😀"));
    EXPECT_THAT(read_array(file + ":flags").values, ElementsAre(1, 0, 1));
    EXPECT_THAT(read_array(file + ":score").values, ElementsAre(4, 5, 6)) << "as appended";
    EXPECT_THAT(read_table(file + ":records").numbers(1), ElementsAre(testing::IsNan(), -3));
    EXPECT_REFUSED(ConnectomeStack(file + ":grid"), "2 x 2 grid of arrays");
    EXPECT_REFUSED(read_array(file + ":thin"), "full()");
    EXPECT_REFUSED(read_array(file + ":roots"), "real numbers");
  }
}

/// A MAT file with one 2 x 2 variable, whose name is a small data element.
template <class Stored>
std::string mat5_file(bool swapped, int matlab_class, int type, const std::vector<Stored>& values) {
  Bytes bytes{std::string(124, ' '), swapped};
  bytes.append(std::int16_t{0x100}).append(std::int16_t{'M' << 8 | 'I'});
  const auto size = static_cast<int>(values.size() * sizeof(Stored));
  const int padded = size <= 4 ? 0 : (size + 7) / 8 * 8;
  for (const int word : {14, 48 + padded, 6, 8, matlab_class, 0, 5, 8, 2, 2, 1 << 16 | 1}) {
    bytes.append(word);
  }
  bytes.text += std::string("x\0\0\0", 4);
  if (size <= 4) {
    bytes.append(size << 16 | type);
  } else {
    bytes.append(type).append(size);
  }
  for (const Stored value : values) bytes.append(value);
  bytes.text.resize(184 + padded);
  return bytes.text;
}

TEST(MatFiles, DoublesAndCharactersMayBeStoredInAnyTypeAndByteOrder) {
  test::ScratchFolder folder;
  for (const bool swapped : {false, true}) {
    const auto doubles = [&]<class Stored>(int type, Stored last) {
      const std::string file = mat5_file<Stored>(swapped, 6, type, {1, 2, 3, last});
      EXPECT_THAT(read_array(folder.write("a.mat", file)).values, ElementsAre(1, 2, 3, last));
    };
    doubles(1, std::int8_t{-100});
    doubles(2, std::uint8_t{200});
    doubles(3, std::int16_t{-300});
    doubles(4, std::uint16_t{40'000});
    doubles(5, -70'000);
    doubles(6, 3'000'000'000U);
    doubles(7, 0.5F);
    doubles(9, 0.1);
    doubles(12, std::int64_t{-5'000'000'000});
    doubles(13, std::uint64_t{5'000'000'000});

    const auto rows = [&]<class Stored>(int type, const std::vector<Stored>& units) {
      return first_texts(folder.write("a.mat", mat5_file(swapped, 4, type, units)));
    };
    EXPECT_THAT(rows(2, std::vector<std::uint8_t>{0xe9, 'c', 'b', 0}), ElementsAre("éb", "c"));
    EXPECT_THAT(rows(16, std::vector<std::uint8_t>{0xc3, 0xa9, 'c', 'b', 0}),
                ElementsAre("éb", "c"));
    EXPECT_THAT(rows(17, std::vector<char16_t>{0xd83d, u'é', 0xde00, u' '}),
                ElementsAre("😀", "é"));
    EXPECT_THAT(rows(18, std::vector{U'😀', U'c', U'é', U'd'}), ElementsAre("😀é", "cd"));
  }
}

TEST(NpyFiles, EachVersionAndSpellingOfTheHeaderIsReadOrRefused) {
  test::ScratchFolder folder;
  const auto read = [&](char version, const std::string& dictionary) {
    Bytes bytes{std::string("\x93NUMPY") + version + '\0'};
    bytes.append(static_cast<std::uint16_t>(dictionary.size()));
    if (version > 1) bytes.append(std::uint16_t{0});
    return read_array(folder.write("a.npy", bytes.text + dictionary + "\1\2\3\4")).values;
  };
  const std::string by_rows = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }\n";
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_THAT(read(version, by_rows), ElementsAre(1, 3, 2, 4));
  }
  EXPECT_THAT(read(1, R"({"shape":(2L,2L),"fortran_order":True,"descr":"|i1"})"),
              ElementsAre(1, 2, 3, 4));
  EXPECT_REFUSED(read(4, by_rows), "version 4");
  EXPECT_REFUSED(read(1, "{'descr': '|u1', 'fortran_order': true, 'shape': (2, 2)}"),
                 "not a NumPy");
  EXPECT_REFUSED(read(1, "{'descr': '|O', 'fortran_order': False, 'shape': (4,)}"), "astype(str)");
}

TEST(NpyFiles, TheHeaderOfAVectorIsNumPys) {
  EXPECT_EQ(npy_header(">f2", {6}), test::file_text(table_fixture("halves.npy")).substr(0, 128));
}

}  // namespace
}  // namespace numerus::tables
