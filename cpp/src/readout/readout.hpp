#pragma once

#include "readout/fitted_readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

extern template Value to_value(const Readout&);
extern template Readout from_value(const Value&);

/// Throws std::invalid_argument if the readout's options are out of range.
ReadoutTraits traits_of(const Readout& readout);
ReadoutTraits traits_of(const StandardRidge& ridge);
ReadoutTraits traits_of(const RLS& rls);
ReadoutTraits traits_of(const LMS& lms);
ReadoutTraits traits_of(const GRNReadout& options);

/// Learns from the rows; an incremental readout adds them to what it has learned.
void train(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data);
void train(const RLS& rls, FittedReadout& fitted, const TrainingSet& data);
void train(const LMS& lms, FittedReadout& fitted, const TrainingSet& data);
void train(const GRNReadout& options, FittedReadout& fitted, const TrainingSet& data);

/// The second half of a GRNReadout's training, once its ridge part is solved.
void train_head(const GRNReadout& options, FittedReadout& fitted, const TrainingSet& data);

/// The ridge that a readout is, or begins with. RLS and LMS have none.
std::optional<StandardRidge> ridge_of(const Readout& readout);

/// Learns from one row of a table, which it may destroy.
void learn_one(const Readout& readout, FittedReadout& fitted, Vector& row);
void learn_one(const RLS& rls, FittedReadout& fitted, Vector& row);
void learn_one(const LMS& lms, FittedReadout& fitted, Vector& row);

/// Throws MemoryError, before any work, if least squares for this many `readouts` would not fit.
/// `hint` follows the sizes in its message.
void require_room_to_solve(Columns columns, Index readouts, const char* hint);

/// Throws NumericalError unless the linear stage is finite.
void require_finite(const FittedReadout& fitted);

Value save_readout(const FittedReadout& fitted);

/// Throws std::invalid_argument unless the value is a readout of this kind for these columns.
FittedReadout load_readout(const Value& value, const Readout& readout, Columns columns);

}}
