#pragma once

#include <echogate/echogate.hpp>

// A test is a function declared by TEST. The first check that fails ends it.

#define TEST(name)                                                        \
  static void name();                                                     \
  static const bool name##_is_listed = check::add(__FILE__, #name, name); \
  static void name()

#define CHECK(...) check::that((__VA_ARGS__), #__VA_ARGS__, __LINE__)

/// Equal shapes, and no entry further apart than `tolerance`.
#define CHECK_CLOSE(actual, expected, tolerance) check::close(actual, expected, tolerance, __LINE__)

/// The statement throws an `Error` whose message contains `words`.
#define CHECK_THROWS(Error, words, ...) check::throws<Error>([&] { __VA_ARGS__; }, words, __LINE__)

namespace check {

/// Not a std::exception, so that nothing under test can catch it by accident.
struct Failure {
  std::string message;
};

bool add(const char* file, const char* name, void (*test)());

inline void that(bool holds, const std::string& claim, int line) {
  if (!holds) throw Failure{echogate::join("line ", line, ": ", claim)};
}

inline void close(const echogate::Matrix& actual, const echogate::Matrix& expected,
                  double tolerance, int line) {
  that(actual.rows() == expected.rows() && actual.cols() == expected.cols(), "shapes differ", line);
  const echogate::ArrayOf<double> gaps = (echogate::flat(actual) - echogate::flat(expected)).abs();
  if (!(gaps <= tolerance).all()) that(false, echogate::join("off by ", gaps.maxCoeff()), line);
}

template <class Error>
void throws(const std::function<void()>& statement, const char* words, int line) {
  try {
    statement();
  } catch (const Error& error) {
    const std::string message = error.what();
    return that(message.find(words) != std::string::npos, "the message is: " + message, line);
  }
  that(false, "nothing was thrown", line);
}

}  // namespace check
