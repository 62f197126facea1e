#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <vector>

#include <gmock/gmock.h>

#include "numerus/store/file_lock.hpp"
#include "support/files.hpp"

namespace {
std::atomic<bool> flock_is_missing = false;
}

/// Takes the place of the C library's, to act as a file system that has no locks.
extern "C" int flock(int descriptor, int operation) noexcept {
  if (!flock_is_missing) return static_cast<int>(syscall(SYS_flock, descriptor, operation));
  errno = ENOSYS;
  return -1;
}

namespace numerus {
namespace {

struct WithoutFlock : testing::Test {
  WithoutFlock() { flock_is_missing = true; }
  ~WithoutFlock() override { flock_is_missing = false; }

  test::ScratchFolder scratch;
  std::filesystem::path file = scratch / "lock";
};

TEST_F(WithoutFlock, OneHoldsTheLockAtATime) {
  std::atomic<int> inside = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 20; ++round) {
        const FileLock lock(file);
        EXPECT_EQ(++inside, 1);
        EXPECT_FALSE(FileLock(file, false).held());
        --inside;
      }
    });
  }
}

TEST_F(WithoutFlock, TheLockOfADeadHolderIsFree) {
  const pid_t child = fork();
  if (child == 0) {
    const FileLock lock(file);
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  EXPECT_TRUE(FileLock(file, false).held());

  const std::filesystem::path holder = scratch.write("lock.holder", "elsewhere 1\n");
  EXPECT_FALSE(FileLock(file, false).held());
  last_write_time(holder, last_write_time(holder) - std::chrono::minutes(2));
  EXPECT_TRUE(FileLock(file, false).held());
}

}  // namespace
}  // namespace numerus
