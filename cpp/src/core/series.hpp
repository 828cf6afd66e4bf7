#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Index total_rows(const Batch& batch);

/// For messages: "X" if there is one series, else "X[3]".
std::string series_name(const Batch& batch, Index series, std::string_view name);

enum class Gaps { refused, allowed };

/// Throws std::invalid_argument unless the batch has series, each with rows and with `cols`
/// columns (or, if that is negative, as many as the first), and every value is finite. `gaps`
/// says whether NaN may mark a missing value. Messages call the data `name`, and give the place.
void check_batch(const Batch& batch, std::string_view name, Index cols = -1,
                 Gaps gaps = Gaps::refused);

/// Throws std::invalid_argument unless `other` has the series and rows of `X`.
void check_same_rows(const Batch& X, const Batch& other, std::string_view name);

}}
