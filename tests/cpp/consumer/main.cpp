#include <echogate/data/datasets.hpp>
#include <iostream>

// The library allocates the matrix, and this program frees it.
int main() { std::cout << echogate::datasets::lorenz(7).size() << '\n'; }
