#include <cstdio>

#include <numerus/stats/quest.hpp>

int main() {
  const numerus::stats::Quest quest;
  std::printf("first intensity = %.4f\n", quest.next());
}
