#pragma once

#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string>

#include "echogate/core/types.hpp"

// Bad arguments throw std::invalid_argument, and failed file operations std::system_error.

namespace echogate { inline namespace ECHOGATE_ABI {

/// A computation diverged or did not converge.
struct NumericalError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A model was used before it was fitted.
struct NotFittedError : std::logic_error {
  using std::logic_error::logic_error;
};

/// A model file is damaged, or of a kind or version that cannot be read.
struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A job was refused because it needs more memory than the machine has.
struct MemoryError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Parts come by value, so that string literals of all lengths share one instantiation.
template <class Error, class... Parts>
[[noreturn]] EIGEN_DONT_INLINE void fail(Parts... parts) {  // NOLINT(performance-*-value-param)
  throw Error(join(parts...));
}

/// Unless `condition` holds, throws `Error` with the parts joined into its message.
template <class Error = std::invalid_argument, class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail<Error>(parts...);
}

inline void require_not_negative(const char* name, double value) {
  require(std::isfinite(value) && value >= 0, name, " must be finite and not negative, got ",
          value);
}

}}
