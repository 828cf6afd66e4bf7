#include "readout/readout.hpp"

#include "core/memory.hpp"
#include "grn_head.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

template Value to_value(const Readout&);
template Readout from_value(const Value&);

namespace {

struct SavedReadout {
  FittedReadout& fitted;
  Value head;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("weights", fitted.linear.weights);
    visit("intercept", fitted.linear.intercept);
    visit("head", head);
    visit("guard", fitted.guard);
    visit("sensitivity", fitted.sensitivity);
    visit("summaries", fitted.summaries);
    visit("penalty", fitted.penalty);
  }
};

}  // namespace

ReadoutTraits traits_of(const Readout& readout) {
  return std::visit([](const auto& chosen) { return traits_of(chosen); }, readout);
}

std::optional<StandardRidge> ridge_of(const Readout& readout) {
  if (const auto* ridge = std::get_if<StandardRidge>(&readout)) return *ridge;
  if (const auto* network = std::get_if<GRNReadout>(&readout)) return StandardRidge(network->reg);
  return {};
}

void learn_one(const Readout& readout, FittedReadout& fitted, Vector& row) {
  if (const auto* rls = std::get_if<RLS>(&readout)) return learn_one(*rls, fitted, row);
  if (const auto* lms = std::get_if<LMS>(&readout)) return learn_one(*lms, fitted, row);
  throw std::invalid_argument("only the RLS and LMS readouts learn in a stream");
}

void require_room_to_solve(Columns columns, Index readouts, const char* hint) {
  const double triangle = static_cast<double>(LeastSquares::height(columns)) *
                          static_cast<double>(columns.padded()) * sizeof(double);
  require_memory(
      triangle * (2 + (2 * static_cast<double>(readouts))),
      join("a readout of ", columns.features, " features and ", columns.targets, " outputs", hint));
}

void require_finite(const FittedReadout& fitted) {
  require<NumericalError>(fitted.linear.weights.allFinite() && fitted.linear.intercept.allFinite(),
                          diverged_message);
}

Value save_readout(const FittedReadout& fitted) {
  return to_value(SavedReadout{const_cast<FittedReadout&>(fitted),
                               fitted.head ? fitted.head->to_value() : Value()});
}

FittedReadout load_readout(const Value& value, const Readout& readout, Columns columns) {
  FittedReadout fitted;
  SavedReadout saved{fitted, {}};
  read_fields(value, saved);
  if (saved.head.type() != Value::Type::none) {
    require(std::holds_alternative<GRNReadout>(readout), "this readout has no head");
    fitted.head = GRNHead::load(saved.head);
  }
  const auto& [weights, intercept] = fitted.linear;
  bool fits = fitted.summaries.size() <= 2 && weights.allFinite() && intercept.allFinite();
  if (fitted.trained() || fitted.head) {
    fits = fits && weights.cols() == columns.features && intercept.size() == weights.rows() &&
           fitted.outputs() == columns.targets &&
           (!fitted.head || fitted.head->inputs() == weights.rows());
  }
  for (const LeastSquares& summary : fitted.summaries) {
    fits = fits && summary.columns().features == columns.features &&
           summary.columns().targets == columns.targets &&
           (fitted.trained() || std::holds_alternative<StandardRidge>(readout)) &&
           (!summary.is_loose() || ridge_of(readout));
  }
  if (fitted.guard)
    fits = fits && fitted.trained() && ridge_of(readout) && fitted.guard->has_shape(columns);
  if (fitted.sensitivity) {
    fits = fits && fitted.sensitivity->columns().features == columns.features &&
           fitted.sensitivity->columns().targets == columns.targets;
  }
  require(fits, "the readout does not fit ", columns.features, " features and ", columns.targets,
          " outputs");
  return fitted;
}

}}
