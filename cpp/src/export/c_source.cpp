#include "export/c_source.hpp"

#include <algorithm>
#include <iomanip>
#include <limits>
#include <map>

#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Each named activation of `x`, by the same formula as in reservoir/activation.cpp.
const std::map<std::string, std::string>& activation_formulas() {
  static const std::map<std::string, std::string> formulas{
      {"tanh", "tanh@(x)"},
      {"sigmoid", "(tanh@(x / 2) + 1) / 2"},
      {"identity", "x"},
      {"relu", "x < 0 ? 0 : x"},
      {"elu", "x < 0 ? exp@(x) - 1 : x"},
      {"softsign", "x / (fabs@(x) + 1)"},
      {"half_tanh", "tanh@(x / 2) / 2"},
      {"scaled_atan", "atan@(1.5707963267948966@ * x) / 1.5707963267948966@"},
      {"isru", "x > 1e15@ ? 1 : x < -1e15@ ? -1 : x / sqrt@(x * x + 1)"}};
  return formulas;
}

constexpr auto dense_product = R"(/* out += weights * in */
static inline void $add_dense($real* out, long rows, long cols, const $real* weights,
    const $real* in) {
  for (long row = 0; row < rows; ++row) {
    $real sum = 0;
    for (long col = 0; col < cols; ++col) sum += *weights++ * in[col];
    out[row] += sum;
  }
}
)";

std::string sparse_product(const std::string& name, const std::string& index_type) {
  return c_text(
      "/* out += weights * in, from each row's number of entries, and their columns. */\n",
      "static inline void $", name, "($real* out, long rows, const ", index_type,
      "* lengths,\n    const ", index_type,
      R"(* columns, const $real* weights, const $real* in) {
  for (long row = 0; row < rows; ++row) {
    $real sum = 0;
    for (unsigned long left = lengths[row]; left > 0; --left) sum += *weights++ * in[*columns++];
    out[row] += sum;
  }
}
)");
}

}  // namespace

std::string c_string(std::string_view bytes) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-+.,:()[]=";
  std::string literal = "\"";
  for (const char byte : bytes) {
    const unsigned code = static_cast<unsigned char>(byte);
    literal += plain.find(byte) != std::string_view::npos
                   ? std::string(1, byte)
                   : c_text('\\', code / 64, code / 8 % 8, code % 8);
  }
  return literal + '"';
}

std::string CSource::number(double value) const {
  require(std::abs(value) <=
              (is_float() ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max()),
          "the model holds the value ", value, ", which is beyond the range of ",
          is_float() ? "float: export it with dtype=\"float64\"" : "double");
  if (is_float()) value = static_cast<float>(value);
  std::string digits = c_text(std::setprecision(is_float() ? 9 : 17), value);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return digits + '@';
}

std::string CSource::define(const std::string& type, const std::string& name,
                            const std::vector<std::string>& items) {
  constexpr std::size_t line_width = 96;
  check_interrupt();
  std::string full_name = c_text("$", scope_, name);
  constants_ += c_text("static const ", type, " ", full_name, "[", items.size(), "] = {");
  std::size_t width = line_width;
  for (const std::string& item : items) {
    if (width + item.size() > line_width) {
      constants_ += "\n ";
      width = 0;
    }
    constants_ += ' ' + item + ',';
    width += item.size() + 2;
  }
  constants_ += "\n};\n\n";
  return full_name;
}

std::string CSource::array(const std::string& name, const Matrix& values) {
  std::vector<std::string> items(values.size());
  std::transform(values.data(), values.data() + values.size(), items.begin(),
                 [&](double value) { return number(value); });
  return define("$real", name, items);
}

std::string CSource::per_unit(const std::string& name, const Vector& values) {
  if (values.minCoeff() == values.maxCoeff()) return number(values[0]);
  return array(name, values) + "[i]";
}

std::string CSource::helper(const std::string& name, const std::string& definition) {
  if (std::count(helper_names_.begin(), helper_names_.end(), name) == 0) {
    helper_names_.push_back(name);
    helpers_ += definition + '\n';
  }
  return '$' + name;
}

std::string CSource::activate(const Activation& activation, const std::string& argument) {
  const Value record = activation.to_value();
  require(record.type() == Value::Type::text, "export_c cannot write a custom ",
          "activation_function in C: use a built-in one by name");
  const auto& name = record.as<std::string>();
  const auto formula = activation_formulas().find(name);
  require(formula != activation_formulas().end(), "export_c has no C for the activation ", name);
  const std::string definition =
      c_text("static inline $real $", name, "($real x) { return ", formula->second, "; }\n");
  return c_text(helper(name, definition), "(", argument, ")");
}

void CSource::add_product(const std::string& out, const std::string& name,
                          const SparseMatrix& weights, const std::string& in) {
  if (weights.nonZeros() == 0) return;
  if (4 * weights.nonZeros() > 3 * weights.size()) {
    line(helper("add_dense", dense_product), "(", out, ", ", weights.rows(), ", ", weights.cols(),
         ", ", array(name, weights.toDense()), ", ", in, ");");
    return;
  }
  std::vector<std::string> lengths, columns, values;
  lengths.reserve(weights.rows());
  for (Index row = 0; row < weights.rows(); ++row) {
    const std::size_t before = columns.size();
    for (SparseMatrix::InnerIterator link(weights, row); link; ++link) {
      columns.push_back(std::to_string(link.col()));
      values.push_back(number(link.value()));
    }
    lengths.push_back(std::to_string(columns.size() - before));
  }
  const std::string size = weights.cols() < 256     ? "char"
                           : weights.cols() < 65536 ? "short"
                                                    : "long";
  const std::string type = "unsigned " + size;
  const std::string function = "add_sparse_" + size;
  // One at a time, since compilers evaluate arguments in different orders.
  std::string arrays = define(type, name + "_lengths", lengths);
  arrays += ", " + define(type, name + "_columns", columns);
  arrays += ", " + define("$real", name, values);
  line(helper(function, sparse_product(function, type)), "(", out, ", ", weights.rows(), ", ",
       arrays, ", ", in, ");");
}

void CSource::open_block(const std::string& comment) {
  line("{ /* ", comment, " */");
  marks_.push_back(work_used_);
}

void CSource::close_block() {
  work_used_ = marks_.back();
  marks_.pop_back();
  line("}");
}

void CSource::scratch(const std::string& name, Index count) {
  line("$real* const ", name, " = s->work + ", work_used_, ";");
  work_used_ += count;
  work_size_ = std::max(work_size_, work_used_);
}

void CSource::end_function(const std::string& signature) {
  functions_ += c_text("static inline ", signature, " {\n", body_, "}\n\n");
  body_.clear();
  work_used_ = 0;
}

std::string CSource::filled(const std::string& text, const std::string& prefix) const {
  std::string result;
  for (const char letter : text) {
    if (letter == '$') {
      result += prefix + '_';
    } else if (letter != '@') {
      result += letter;
    } else if (is_float()) {
      result += 'f';
    }
  }
  return result;
}

}}
