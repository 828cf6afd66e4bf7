#include "core/archive.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/parallel.hpp"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Model files are copied from memory, which must be little-endian"
#endif

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

using Type = Value::Type;

constexpr std::string_view magic = "ECHOGATE";
constexpr std::size_t header_size = magic.size() + sizeof(std::uint32_t) + sizeof(std::uint64_t);
constexpr int max_depth = 32;

/// The tag of a double matrix whose values are all floats, and are stored as such.
constexpr auto narrowed_matrix = static_cast<std::uint8_t>(11);

/// The tag of a sparse matrix whose columns are stored in 16 bits.
constexpr auto narrowed_sparse_matrix = static_cast<std::uint8_t>(12);

bool holds_only_floats(const Matrix& matrix) {
  return std::all_of(matrix.data(), matrix.data() + matrix.size(), [](double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() &&
           static_cast<float>(value) == value;
  });
}

/// The CRC-32 of zlib and PNG, eight bytes at a time.
std::uint32_t checksum(std::string_view bytes) {
  static const auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> made{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t crc = byte;
      for (auto& table : made) {
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xedb88320U);
        table[byte] = crc;
      }
    }
    return made;
  }();
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    if (bytes.size() % (1U << 24U) < 8) check_interrupt();
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = 0;
    for (unsigned byte = 0; byte < 8; ++byte) crc ^= tables[7 - byte][(word >> (8 * byte)) & 255U];
  }
  for (const unsigned char byte : bytes) crc = (crc >> 8U) ^ tables[0][(crc ^ byte) & 255U];
  return ~crc;
}

class Encoder {
 public:
  std::string bytes;

  template <class T>
  void put(const T* items, Index count) {
    if (count > 0) bytes.append(reinterpret_cast<const char*>(items), count * sizeof(T));
  }
  template <class T>
  void put(T item) {
    put(&item, 1);
  }
  void put_count(Index count) { put<std::uint64_t>(count); }

  void put_value(const Value& value, std::string_view name) {
    if (value.type() == Type::matrix && holds_only_floats(value.as<Matrix>())) {
      put(narrowed_matrix);
      return put_dense<float>(value.as<Matrix>().cast<float>());
    }
    if (value.type() == Type::sparse_matrix && value.as<SparseMatrix>().cols() <= UINT16_MAX) {
      put(narrowed_sparse_matrix);
      return put_sparse<std::uint16_t>(value.as<SparseMatrix>());
    }
    put(value.type());
    switch (value.type()) {
      case Type::none:
        return;
      case Type::boolean:
        return put<std::uint8_t>(value.as<bool>() ? 1 : 0);
      case Type::integer:
        return put<std::int64_t>(value.as<Index>());
      case Type::number:
        return put(value.as<double>());
      case Type::text:
        return put_text(value.as<std::string>());
      case Type::matrix:
        return put_dense(value.as<Matrix>());
      case Type::single_matrix:
        return put_dense(value.as<MatrixOf<float>>());
      case Type::sparse_matrix:
        return put_sparse<int>(value.as<SparseMatrix>());
      case Type::list:
        put_count(size_of(value.as<Value::List>()));
        for (const Value& item : value.as<Value::List>()) put_value(item, name);
        return;
      case Type::record:
        put_count(size_of(value.as<Value::Record>()));
        for (const auto& [key, item] : value.as<Value::Record>()) {
          put_text(key);
          put_value(item, key);
        }
        return;
      case Type::function:
        fail<std::invalid_argument>(
            "a model with a custom ", name,
            " cannot be saved: a model file holds no code, so that it is safe to open and runs "
            "in any language. Use a built-in one by name or, in Python, pickle the model");
    }
  }

 private:
  void put_text(const std::string& text) {
    put_count(size_of(text));
    bytes += text;
  }

  template <class T>
  void put_dense(const MatrixOf<T>& matrix) {
    put_count(matrix.rows());
    put_count(matrix.cols());
    put(matrix.data(), matrix.size());
  }

  template <class Column>
  void put_sparse(SparseMatrix matrix) {
    matrix.makeCompressed();
    put_count(matrix.rows());
    put_count(matrix.cols());
    put(matrix.outerIndexPtr() + 1, matrix.rows());
    for (Index entry = 0; entry < matrix.nonZeros(); ++entry)
      put(static_cast<Column>(matrix.innerIndexPtr()[entry]));
    put(matrix.valuePtr(), matrix.nonZeros());
  }
};

/// Every size is checked against the bytes that remain before anything is allocated for it.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }

  template <class T>
  T take() {
    T item{};
    take(&item, 1);
    return item;
  }

  Value take_value(int depth) {
    require<FormatError>(depth < max_depth, "the model file is nested too deeply");
    const auto tag = take<std::uint8_t>();
    if (tag == narrowed_matrix) return Value::of<Matrix>(take_dense<float>().cast<double>());
    if (tag == narrowed_sparse_matrix) return take_sparse<std::uint16_t>();
    switch (static_cast<Type>(tag)) {
      case Type::none:
        return {};
      case Type::boolean:
        return Value::of(take<std::uint8_t>() != 0);
      case Type::integer:
        return Value::of(static_cast<Index>(take<std::int64_t>()));
      case Type::number:
        return Value::of(take<double>());
      case Type::text:
        return Value::of(take_text());
      case Type::matrix:
        return Value::of(take_dense<double>());
      case Type::single_matrix:
        return Value::of(take_dense<float>());
      case Type::sparse_matrix:
        return take_sparse<int>();
      case Type::list: {
        Value::List list;
        for (Index left = take_count(); left > 0; --left) list.push_back(take_value(depth + 1));
        return Value::of(std::move(list));
      }
      case Type::record: {
        Value::Record record;
        for (Index left = take_count(); left > 0; --left) {
          std::string key = take_text();
          record[std::move(key)] = take_value(depth + 1);
        }
        return Value::of(std::move(record));
      }
      default:
        throw FormatError("the model file holds a value of unknown type");
    }
  }

 private:
  void expect(Index count, std::size_t item_size) const {
    require<FormatError>(count >= 0 && static_cast<std::size_t>(count) <= rest_.size() / item_size,
                         "the model file claims ", count, " items where only ", rest_.size(),
                         " bytes remain");
  }

  template <class T>
  void take(T* items, Index count) {
    expect(count, sizeof(T));
    rest_.copy(reinterpret_cast<char*>(items), count * sizeof(T));
    rest_.remove_prefix(count * sizeof(T));
  }

  Index take_count() {
    const auto count = take<std::uint64_t>();
    require<FormatError>(count < INT32_MAX, "the model file claims an impossible size, ", count);
    return static_cast<Index>(count);
  }

  std::string take_text() {
    const Index length = take_count();
    expect(length, 1);
    std::string text(length, ' ');
    take(text.data(), length);
    return text;
  }

  template <class T>
  MatrixOf<T> take_dense() {
    const Index rows = take_count();
    const Index cols = take_count();
    expect(rows * cols, sizeof(T));
    MatrixOf<T> matrix(rows, cols);
    take(matrix.data(), matrix.size());
    return matrix;
  }

  template <class Column>
  Value take_sparse() {
    const Index rows = take_count();
    const Index cols = take_count();
    expect(rows, sizeof(int));
    SparseMatrix matrix(rows, cols);
    int* const starts = matrix.outerIndexPtr();
    take(starts + 1, rows);
    require<FormatError>(std::is_sorted(starts, starts + rows + 1),
                         "the model file holds a sparse matrix whose rows are out of order");
    expect(starts[rows], sizeof(Column) + sizeof(double));
    matrix.resizeNonZeros(starts[rows]);
    std::generate_n(matrix.innerIndexPtr(), starts[rows], [&] { return take<Column>(); });
    take(matrix.valuePtr(), starts[rows]);
    for (Index row = 0; row < rows; ++row) {
      Index previous = -1;
      for (SparseMatrix::InnerIterator link(matrix, row); link; previous = link.col(), ++link) {
        require<FormatError>(link.col() > previous && link.col() < cols, "the model file holds ",
                             "a sparse index out of range or order: ", link.col(), " of ", cols);
      }
    }
    return Value::of(std::move(matrix));
  }

  std::string_view rest_;
};

}  // namespace

std::string encode(const Value& value) {
  Encoder encoder{std::string(magic)};
  encoder.put<std::uint32_t>(format_version);
  encoder.put_count(0);
  encoder.put_value(value, "function");
  const std::uint64_t length = encoder.bytes.size() - header_size;
  std::memcpy(&encoder.bytes[header_size - sizeof length], &length, sizeof length);
  encoder.put(checksum(encoder.bytes));
  return std::move(encoder.bytes);
}

Value decode(std::string_view bytes) {
  constexpr std::size_t frame_size = header_size + sizeof(std::uint32_t);
  require<FormatError>(bytes.substr(0, magic.size()) == magic, "not an echogate model file");
  require<FormatError>(bytes.size() >= frame_size, "the model file is truncated");
  Decoder header(bytes.substr(magic.size()));
  const auto version = header.take<std::uint32_t>();
  require<FormatError>(version >= 1 && version <= format_version, "the model file has version ",
                       version, ", but this echogate reads up to version ", format_version,
                       ": upgrade echogate");
  const auto length = header.take<std::uint64_t>();
  require<FormatError>(length == bytes.size() - frame_size, "the model file is truncated or ",
                       "damaged: it should hold ", length, " bytes of data, but has ",
                       bytes.size() - frame_size);
  const std::string_view covered = bytes.substr(0, header_size + length);
  require<FormatError>(
      Decoder(bytes.substr(covered.size())).take<std::uint32_t>() == checksum(covered),
      "the model file is damaged: its checksum does not match");
  Decoder body(covered.substr(header_size));
  Value value = body.take_value(0);
  require<FormatError>(body.at_end(), "the model file has bytes after its content");
  return value;
}

}}
