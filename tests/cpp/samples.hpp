#pragma once

#include <echogate/echogate.hpp>

#include "core/archive.hpp"
#include "core/parallel.hpp"
#include "model/fitted_esn.hpp"

// Data and small fitted models, for the tests, the exchange with Python and the fuzzer.

namespace samples {

using namespace echogate;

/// Uniform in [-1, 1).
Matrix noise(Index rows, Index cols, std::uint64_t seed = 0);

/// One column that no linear readout can fit: the product of the first and last.
Matrix product_of_columns(const Matrix& X);

ESNOptions seeded(Index res_size);

/// Options for every driver in both precisions, and for every readout and feature stage.
std::map<std::string, ESNOptions> esn_variants(Index res_size);

/// An ESN from two columns to one.
ESN fitted_esn(const ESNOptions& options);

/// The content of a model file of every kind, by name. All take two columns.
std::map<std::string, Value> saved_models();

/// Restores a model of any kind, and gives what it predicts from these rows.
Matrix predict_with(const Value& saved, const Matrix& X);

/// A model file around any body, written from docs/model-file.md alone.
std::string framed(std::string_view body, std::uint32_t version = 2);
inline constexpr std::size_t header_bytes = 20;
inline constexpr std::size_t checksum_bytes = 4;

template <class T>
std::string bytes_of(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace samples
