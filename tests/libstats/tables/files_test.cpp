#include "numerus/tables/files.hpp"

#include <sys/resource.h>

#include <csignal>
#include <random>

#include <gmock/gmock.h>

#include "libstats/tables/fixtures.hpp"
#include "support/errors.hpp"

namespace numerus::tables {
namespace {

using test::file_text;
using test::ScratchFolder;
using test::table_fixture;

/// Compresses to about half, so that it spans several of the reader's pieces.
std::string noisy_bytes(std::size_t size) {
  std::minstd_rand random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>('a' + random() % 16);
  return bytes;
}

TEST(ReadWatch, KnowsAFileThatChangedAfterItWasRead) {
  test::ScratchFolder scratch;
  const std::filesystem::path file = scratch.write("scores.tsv", "1\n2\n");
  const ReadWatch watch;
  (void)read_file(file);
  ReadWatch::check_unchanged(file);
  write_file(file, "2\n1\n");
  (void)hash_file(file);
  EXPECT_REFUSED(ReadWatch::check_unchanged(file), "changed while the command ran");
}

TEST(ByteReader, ReadsEveryMemberThatPythonWrote) {
  EXPECT_EQ(read_file(table_fixture("two_members.csv.gz")), file_text(table_fixture("pandas.csv")));
}

TEST(ByteReader, GivesTheSameBytesForAnyMixOfReadsAndSkips) {
  ScratchFolder folder;
  const std::string bytes = noisy_bytes(1'500'000);
  for (const char* name : {"plain", "packed.gz"}) {
    write_file(folder / name, bytes);
    ByteReader reader(folder / name);
    std::size_t position = 0;
    for (const std::size_t size : {1, 0, 7, 348, 300'001, 400'000}) {
      std::string piece(size, '\0');
      reader.read_exactly(piece.data(), size);
      ASSERT_TRUE(piece == bytes.substr(position, size)) << name << " at " << position;
      reader.skip(size);
      position += 2 * size;
    }
    EXPECT_REFUSED(reader.skip(bytes.size() - position + 1), "truncated");
  }
  EXPECT_LT(std::filesystem::file_size(folder / "packed.gz"), bytes.size() * 3 / 4);
}

TEST(ByteReader, ReadsManySmallMembersAndTrailingZeros) {
  ScratchFolder folder;
  const std::string member = file_text(table_fixture("two_members.csv.gz"));
  const std::string text = file_text(table_fixture("pandas.csv"));
  std::string packed;
  std::string expected;
  while (packed.size() < 600'000) {
    packed += member;
    expected += text;
  }
  EXPECT_TRUE(read_file(folder.write("many.gz", packed + std::string(100, '\0'))) == expected);
}

TEST(ByteReader, RefusesEveryTruncationAndABadChecksum) {
  ScratchFolder folder;
  write_file(folder / "whole.gz", noisy_bytes(100));
  std::string packed = file_text(folder / "whole.gz");
  for (std::size_t size = 2; size < packed.size(); ++size) {
    EXPECT_REFUSED(read_file(folder.write(std::to_string(size), packed.substr(0, size))),
                   "truncated")
        << size;
  }
  packed[packed.size() - 6] ^= 1;
  ByteReader reader(folder.write("bad.gz", packed));
  EXPECT_REFUSED(reader.finish(), "damaged");
}

TEST(ByteReader, NamesWhatCannotBeOpened) {
  const ScratchFolder folder;
  EXPECT_REFUSED(read_file(folder / "absent.csv"), "absent.csv: there is no such file");
  EXPECT_REFUSED(read_file(folder.path()), "folder");
}

TEST(AtomicFile, LeavesTheOldFileUntilCommitted) {
  ScratchFolder folder;
  const std::filesystem::path file = folder.write("a.txt", "old");
  AtomicFile(file).write("abandoned");
  EXPECT_EQ(file_text(file), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  write_file(file, "new");
  EXPECT_EQ(file_text(file), "new");
}

TEST(AtomicFile, KeepsTheOldFileWhenAWriteFails) {
  ScratchFolder folder;
  const std::filesystem::path file = folder.write("a.txt", "old");
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small = {.rlim_cur = 1000, .rlim_max = limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(write_file(file, std::string(5000, 'x')), InputError);
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(file_text(file), "old");
}

TEST(AtomicFile, ReportsAFullDisk) {
  EXPECT_REFUSED(write_file("/dev/full", "text"), "the disk is full");
}

TEST(Hash, IsXxh3OfTheStoredBytes) {
  EXPECT_EQ(hash_bytes(""), "2d06800538d394c2");  // xxHash's own test vector.
  ScratchFolder folder;
  const std::string bytes = noisy_bytes(600'000);
  EXPECT_EQ(hash_file(folder.write("a", bytes)), hash_bytes(bytes));
}

TEST(SourceFile, DropsTheVariableOrSheet) {
  EXPECT_EQ(source_file("a:b/data.MAT:x.y"), "a:b/data.MAT");
  EXPECT_EQ(source_file("book.xlsx:Wave 1"), "book.xlsx");
  EXPECT_EQ(source_file("12:30.csv"), "12:30.csv");
}

}  // namespace
}  // namespace numerus::tables
