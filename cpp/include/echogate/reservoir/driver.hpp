#pragma once

#include "echogate/reservoir/drivers/es2n.hpp"
#include "echogate/reservoir/drivers/euler.hpp"
#include "echogate/reservoir/drivers/gru.hpp"
#include "echogate/reservoir/drivers/mrnn.hpp"
#include "echogate/reservoir/drivers/rnn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A layer's state equation. See drivers/cell.hpp for what a new one needs.
using Driver = std::variant<RNN, MRNN, GRU, ES2N, EulerSN>;

}}
