#pragma once

#include <locale>

#include "echogate/reservoir/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Like `join`, but numbers are written as C reads them, whatever the program's locale.
template <class... Parts>
std::string c_text(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// A C string literal of these bytes. Whatever could mean anything else is written in octal.
std::string c_string(std::string_view bytes);

/// The constants and functions of a C header, as they are written.
///
/// In all its text `$` stands for the model's prefix, and `@` for the suffix of <math.h>'s
/// functions, so that `$real y = tanh@(x)` may become `pump_real y = tanhf(x)`. The functions see
/// the state struct as `s`.
class CSource {
 public:
  explicit CSource(Precision precision) : precision_(precision) {}

  bool is_float() const { return precision_ == Precision::float32; }

  /// Starts the names of the constants that follow.
  void set_scope(std::string scope) { scope_ = std::move(scope); }

  /// A literal. Throws std::invalid_argument if the value is beyond the precision's range.
  std::string number(double value) const;

  /// Defines a constant array of the values, row by row, and returns its name.
  std::string array(const std::string& name, const Matrix& values);

  /// An expression for value `i`, which is a literal if all the values are the same.
  std::string per_unit(const std::string& name, const Vector& values);

  /// Defines the function `$name` unless that has been done, and returns its name.
  std::string helper(const std::string& name, const std::string& definition);

  /// An expression for the activation of `argument`. Throws std::invalid_argument for a callable.
  std::string activate(const Activation& activation, const std::string& argument);

  /// Adds a line to the function that is being written.
  template <class... Parts>
  void line(const Parts&... parts) {
    body_ += c_text(std::string(2 * (marks_.size() + 1), ' '), parts..., "\n");
  }

  /// Adds a statement that runs for each `i` below `count`.
  template <class... Parts>
  void for_each(Index count, const Parts&... parts) {
    if (count > 0) line("for (long i = 0; i < ", count, "; ++i) ", parts..., ";");
  }

  /// Adds `out += weights * in`, and the constants that it needs.
  void add_product(const std::string& out, const std::string& name, const SparseMatrix& weights,
                   const std::string& in);

  /// A block in braces, whose scratch is free again after it.
  void open_block(const std::string& comment);
  void close_block();

  /// Declares `name` as a pointer to `count` values of the state's `work`.
  void scratch(const std::string& name, Index count);
  Index work_size() const { return work_size_; }

  /// Makes a function of the lines so far.
  void end_function(const std::string& signature);

  /// The constants, the helpers and the functions.
  std::string definitions() const { return constants_ + helpers_ + functions_; }

  /// `text` with its `$` and `@` filled in.
  std::string filled(const std::string& text, const std::string& prefix) const;

 private:
  std::string define(const std::string& type, const std::string& name,
                     const std::vector<std::string>& items);

  Precision precision_;
  std::string scope_, constants_, helpers_, functions_, body_;
  std::vector<std::string> helper_names_;
  std::vector<Index> marks_;  ///< For each open block, the scratch that was in use before it.
  Index work_used_ = 0;
  Index work_size_ = 1;  ///< C has no empty arrays.
};

}}
