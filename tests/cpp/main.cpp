// Runs the tests of the file whose name is given, such as test_esn.

#include <iostream>

#include "check.hpp"

namespace {

struct Test {
  std::string file;
  const char* name;
  void (*run)();
};

std::vector<Test>& all_tests() {
  static std::vector<Test> tests;
  return tests;
}

bool passes(const Test& test) {
  try {
    test.run();
    return true;
  } catch (const check::Failure& failure) {
    std::cout << test.name << " failed at " << failure.message << '\n';
  } catch (const std::exception& error) {
    std::cout << test.name << " threw: " << error.what() << '\n';
  }
  return false;
}

}  // namespace

bool check::add(const char* file, const char* name, void (*test)()) {
  all_tests().push_back({std::filesystem::path(file).stem().string(), name, test});
  return true;
}

int main(int argc, char** argv) {
  int passed = 0;
  int failed = 0;
  for (const Test& test : all_tests()) {
    if (argc < 2 || test.file == argv[1]) ++(passes(test) ? passed : failed);
  }
  std::cout << passed << " passed, " << failed << " failed\n";
  return passed > 0 && failed == 0 ? 0 : 1;
}
