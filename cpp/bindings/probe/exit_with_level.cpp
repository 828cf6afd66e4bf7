// CMake runs this to learn which levels the building machine needs.

#include "cpu_level.hpp"

int main() { return echogate::probe::cpu_level(); }
