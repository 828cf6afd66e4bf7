#include <fstream>

#include "check.hpp"
#include "samples.hpp"

using namespace samples;

namespace {

std::string tag(Value::Type type) { return bytes_of(type); }
std::string count(std::uint64_t value) { return bytes_of(value); }

/// The body of a 1 x 3 sparse matrix that holds 0.5 in this column.
std::string sparse_row(std::int32_t col) {
  return tag(Value::Type::sparse_matrix) + count(1) + count(3) + bytes_of<std::int32_t>(1) +
         bytes_of(col) + bytes_of(0.5);
}

}  // namespace

TEST(the_bytes_are_those_of_the_manual) {
  SparseMatrix row(1, 3);
  row.insert(0, 2) = 0.5;
  const Value record = Value::of(Value::Record{{"W", Value::of(row)}});
  const std::string narrowed = bytes_of<std::uint8_t>(12) + count(1) + count(3) +
                               bytes_of<std::int32_t>(1) + bytes_of<std::uint16_t>(2) +
                               bytes_of(0.5);
  CHECK(encode(record) == framed(tag(Value::Type::record) + count(1) + count(1) + "W" + narrowed));
}

TEST(a_sparse_matrix_keeps_columns_beyond_16_bits) {
  SparseMatrix row(1, 70'000);
  row.insert(0, 69'999) = 0.5;
  CHECK(decode(encode(Value::of(row))).as<SparseMatrix>().coeff(0, 69'999) == 0.5);
}

TEST(every_kind_of_model_survives_its_file) {
  const Matrix X = noise(20, 2, 1);
  for (const auto& [name, saved] : saved_models()) {
    CHECK_CLOSE(predict_with(decode(encode(saved)), X), predict_with(saved, X), 0);
  }
}

TEST(a_loaded_model_predicts_the_same_bits) {
  const Matrix X = noise(20, 2, 1);
  const ESN model = fitted_esn(seeded(30));
  model.save("saved.echogate");
  CHECK_CLOSE(ESN::load("saved.echogate").predict(X), model.predict(X), 0);
  CHECK_THROWS(FormatError, "ESNClassifier", ESNClassifier::load("saved.echogate"));
  CHECK_THROWS(std::system_error, "missing", ESN::load("missing.echogate"));
  CHECK_THROWS(std::system_error, "cannot save", model.save("missing/saved.echogate"));
}

TEST(a_matrix_of_floats_takes_half_the_room_and_stays_double) {
  const Matrix half = Matrix::Constant(1, 1, 0.5);
  const std::string file = encode(Value::of(half));
  CHECK(file == framed(bytes_of<std::uint8_t>(11) + count(1) + count(1) + bytes_of(0.5F)));
  CHECK(decode(file).as<Matrix>() == half);
}

TEST(a_model_can_be_saved_for_prediction_alone_or_as_c) {
  const Matrix X = noise(20, 2, 1);
  const ESN model = fitted_esn(seeded(30));
  model.save("small.echogate", false);
  ESN loaded = ESN::load("small.echogate");
  CHECK_CLOSE(loaded.predict(X), model.predict(X), 0);
  CHECK_THROWS(std::invalid_argument, "trainable", loaded.partial_fit(X, product_of_columns(X)));

  // A locale that writes 1234.5 as 1.234,5 must not reach the header.
  struct Continental : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\1"; }
  };
  const auto header = [&] {
    loaded.export_c("exported.h", {"pump", Precision::float32});
    return join(std::ifstream("exported.h").rdbuf());
  };
  const std::string plain = header();
  const std::locale before = std::locale::global({std::locale(), new Continental});
  const std::string continental = header();
  std::locale::global(before);
  CHECK(plain.find("typedef float pump_real;") != std::string::npos);
  CHECK(continental == plain);
}

TEST(every_truncation_and_flipped_bit_is_refused) {
  const std::string file = framed(sparse_row(2));
  CHECK(decode(file).as<SparseMatrix>().coeff(0, 2) == 0.5);
  for (std::size_t bit = 0; bit < file.size() * 8; ++bit) {
    std::string flipped = file;
    flipped[bit / 8] ^= 1 << (bit % 8);
    CHECK_THROWS(FormatError, "model file", decode(flipped));
    CHECK_THROWS(FormatError, "model file", decode(file.substr(0, bit / 8)));
  }
}

TEST(a_valid_checksum_does_not_excuse_the_content) {
  CHECK_THROWS(FormatError, "upgrade", decode(framed(sparse_row(2), format_version + 1)));
  CHECK_THROWS(FormatError, "out of range", decode(framed(sparse_row(3))));
  CHECK_THROWS(FormatError, "out of range", decode(framed(sparse_row(-1))));
  CHECK_THROWS(FormatError, "bytes remain",
               decode(framed(tag(Value::Type::matrix) + count(1 << 30) + count(1 << 30))));
  CHECK_THROWS(FormatError, "unknown type", decode(framed(tag(Value::Type::function))));
  std::string nested;
  for (int depth = 0; depth < 1000; ++depth) nested += tag(Value::Type::list) + count(1);
  CHECK_THROWS(FormatError, "too deeply", decode(framed(nested)));
}

TEST(a_small_file_cannot_ask_for_a_long_memory) {
  auto saved = saved_models().at("classifier").as<Value::Record>();
  auto options = from_value<ClassifierOptions>(saved.at("options"));
  options.states_type = {ExtendedStates{}, Delays{1, 200'000}};
  saved["options"] = to_value(options);
  CHECK_THROWS(FormatError, "Delays", restore<ESNClassifier>(Value::of(saved)));
}
