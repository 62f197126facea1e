// Stands in a package's bin/ under each program's name, and starts that program with the bundled
// loader and libraries. It is linked statically, so it needs nothing of the system, and it sets no
// variable, so sbatch and other children get the user's own environment.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

namespace {

int fail(const char* what) {
  std::fprintf(stderr,
               "numerus: cannot use %s: %s.\nKeep the unpacked folder whole. To call a program "
               "from elsewhere, link to it rather than copy it.\n",
               what, std::strerror(errno));
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  std::array<char, PATH_MAX> buffer{};
  if (readlink("/proc/self/exe", buffer.data(), buffer.size() - 1) < 0) {
    return fail("/proc/self/exe");
  }
  const std::string self = buffer.data();
  const std::size_t slash = self.rfind('/');
  const std::string name = self.substr(slash + 1);
  const std::string inner = self.substr(0, slash) + "/../libexec/numerus/";
  // This link gives the process its name in ps and top. It points into bin/, so the program's
  // /proc/self/exe has the launchers beside it, for other parts and for Slurm scripts.
  const std::string loader = inner + "loader/" + name;
  const std::string program = inner + name;

  // The option takes the place of LD_LIBRARY_PATH, which a cluster's modules may have filled.
  std::vector<const char*> words = {loader.c_str(), "--library-path", "$ORIGIN/../../lib/numerus",
                                    program.c_str()};
  words.insert(words.end(), argv + 1, argv + argc + 1);
  execv(loader.c_str(), const_cast<char* const*>(words.data()));
  return fail(loader.c_str());
}
