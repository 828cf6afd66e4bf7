#pragma once

#include "echogate/readout/grn_readout.hpp"
#include "echogate/readout/lms.hpp"
#include "echogate/readout/ridge.hpp"
#include "echogate/readout/rls.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How features become outputs. See fitted_readout.hpp for what a new one needs.
using Readout = std::variant<StandardRidge, RLS, LMS, GRNReadout>;

extern template Value to_value(const Readout&);
extern template Readout from_value(const Value&);

/// What a model must know of its readout before training it.
struct ReadoutTraits {
  const char* kind;
  bool incremental, takes_context, needs_order, fit_intercept;
};

/// Throws std::invalid_argument if the readout's options are out of range.
ReadoutTraits traits_of(const Readout& readout);

/// Throws MemoryError, before any work, if least squares for this many `readouts` would not fit.
/// `hint` follows the sizes in its message.
void require_room_to_solve(Columns columns, Index readouts, const char* hint);

/// Throws NumericalError unless the linear stage is finite.
void require_finite(const FittedReadout& fitted);

Value save_readout(const FittedReadout& fitted);

/// Throws std::invalid_argument unless the value is a readout of this kind for these columns.
FittedReadout load_readout(const Value& value, const Readout& readout, Columns columns);

}}
