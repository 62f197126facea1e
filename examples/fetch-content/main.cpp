#include <cstdio>

#include <numerus/stats/weber.hpp>

int main() { std::printf("P(10 against 8) = %.5f\n", numerus::stats::weber_p_correct(10, 8, 0.2)); }
