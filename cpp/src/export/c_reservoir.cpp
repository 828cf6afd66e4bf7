#include "export/c_reservoir.hpp"

#include "reservoir/drivers/euler.hpp"
#include "reservoir/drivers/gru.hpp"
#include "reservoir/drivers/rnn.hpp"

// The equation of each driver and feature stage, in C. One that has none here is refused by name.

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// One layer's step, in which `x` is its state.
struct CLayer {
  CSource& code;
  Layer layer;
  std::string input, feedback;

  /// Adds a statement that runs for each unit `i`.
  template <class... Parts>
  void each_unit(const Parts&... parts) const {
    code.for_each(layer.units, parts...);
  }

  void add_product(const std::string& out, const std::string& name, const std::string& in) const {
    code.add_product(out, name, layer.weights.at(name), in);
  }

  /// Declares `out` = W state + W_in u + W_fb y + b; with a `gate` such as "r", Wr and so on.
  void preactivation(const std::string& out, const std::string& state = "x",
                     const std::string& gate = "") const {
    code.scratch(out, layer.units);
    each_unit(out, "[i] = ", code.per_unit("b" + gate, dense_column(layer.at("b" + gate, 1))));
    add_product(out, "W" + gate + "_in", input);
    if (gate.empty() && layer.feedback > 0) add_product(out, "W_fb", feedback);
    add_product(out, "W" + gate, state);
  }
};

template <class Unknown>
void write_driver(const Unknown& /*driver*/, const CLayer& /*step*/) {
  fail<std::invalid_argument>("export_c has no C for the driver ", Unknown::kind);
}

void write_driver(const RNN& rnn, const CLayer& step) {
  step.preactivation("a");
  const Vector leaks = leaks_of(given_leaks(rnn), step.layer.units);
  const std::string next = step.code.activate(rnn.activation_function, "a[i]");
  if (leaks.minCoeff() == 1) return step.each_unit("x[i] = ", next);
  step.each_unit("x[i] += ", step.code.per_unit("leak", leaks), " * (", next, " - x[i])");
}

void write_driver(const MRNN& mrnn, const CLayer& step) {
  step.preactivation("a");
  const Vector kept = 1 - leaks_of(mrnn.leaky_coefficient, step.layer.units).array();
  step.each_unit("x[i] *= ", step.code.per_unit("kept", kept));
  for (Index k = 0; k < size_of(mrnn.scaling_factor); ++k) {
    step.each_unit("x[i] += ", step.code.number(mrnn.scaling_factor[k]), " * ",
                   step.code.activate(mrnn.activation_function[k], "a[i]"));
  }
}

void write_driver(const GRU& gru, const CLayer& step) {
  const std::vector<std::string> gates = gate_names(gru);
  for (Index k = 0; k < size_of(gates); ++k) {
    const std::string value = gates[k] + "[i]";
    step.preactivation(gates[k], "x", gates[k]);
    step.each_unit(value, " = ", step.code.activate(gru.activation_function[k], value));
  }
  step.code.scratch("gated", step.layer.units);
  step.each_unit("gated[i] = ", gates[0], "[i] * x[i]");
  step.preactivation("h", "gated");
  step.each_unit("h[i] = ", step.code.activate(gru.activation_function[2], "h[i]"));
  step.each_unit(gru.variant == GRUVariant::minimal ? "x[i] += f[i] * (h[i] - x[i])"
                                                    : "x[i] = h[i] + z[i] * (x[i] - h[i])");
}

void write_driver(const ES2N& es2n, const CLayer& step) {
  step.preactivation("a");
  step.code.scratch("rotated", step.layer.units);
  step.each_unit("rotated[i] = 0");
  step.add_product("rotated", "O", "x");
  step.each_unit("x[i] = rotated[i] + ", step.code.number(es2n.proximity), " * (",
                 step.code.activate(es2n.activation_function, "a[i]"), " - rotated[i])");
}

void write_driver(const EulerSN& euler, CLayer step) {
  step.layer = antisymmetric(step.layer, euler.diffusion);
  step.preactivation("a");
  step.each_unit("x[i] += ", step.code.number(euler.step_size), " * ",
                 step.code.activate(euler.activation_function, "a[i]"));
}

/// Opens a stage's block, in which `x` is the features so far, and `made` what it makes.
void open_stage(CSource& code, const char* kind, const Layout::Stage& at) {
  code.open_block(kind);
  code.line("const $real* const x = v + ", at.features.first, ";");
  code.line("$real* const made = v + ", at.made.first, ";");
}

template <class Unknown>
void write_stage(const Unknown& /*stage*/, CSource& /*code*/, const Layout::Stage& /*at*/) {
  fail<std::invalid_argument>("export_c has no C for the feature stage ", Unknown::kind);
}

void write_stage(const StandardStates& /*stage*/, CSource& /*code*/, const Layout::Stage& /*at*/) {}

void write_stage(const ExtendedStates& /*stage*/, CSource& code, const Layout::Stage& at) {
  code.for_each(at.made.count, "v[", at.made.first, " + i] = s->drive[i]");
}

void write_stage(const SquaredStates& /*stage*/, CSource& code, const Layout::Stage& at) {
  open_stage(code, SquaredStates::kind, at);
  code.for_each(at.made.count, "made[i] = x[i] * x[i]");
  code.close_block();
}

template <int First, int Second>
void write_nlat(const NLAT<First, Second>& /*stage*/, CSource& code, const Layout::Stage& at) {
  open_stage(code, "NLAT", at);
  code.for_each(at.made.count, "made[i] = x[i]");
  code.line("for (long i = ", First < 0 ? 2 : 0, "; i < ", at.made.count - std::max(Second, 0),
            "; i += 2) made[i] = x[i + ", First, "] * x[i + ", Second, "];");
  code.close_block();
}

void write_stage(const NLAT1& stage, CSource& code, const Layout::Stage& at) {
  write_nlat(stage, code, at);
}
void write_stage(const NLAT2& stage, CSource& code, const Layout::Stage& at) {
  write_nlat(stage, code, at);
}
void write_stage(const NLAT3& stage, CSource& code, const Layout::Stage& at) {
  write_nlat(stage, code, at);
}

void write_stage(const Delays& delays, CSource& code, const Layout::Stage& at) {
  const Index size = at.features.count;
  open_stage(code, "Delays, whose past is kept newest first", at);
  code.line("$real* const past = v + ", at.memory.first, ";");
  code.for_each(at.made.count, "made[i] = past[((i / ", size, " + 1) * ", delays.stride, " - 1) * ",
                size, " + i % ", size, "]");
  code.line("for (long i = ", at.memory.count - 1, "; i >= ", size, "; --i) past[i] = past[i - ",
            size, "];");
  code.for_each(size, "past[i] = x[i]");
  code.close_block();
}

constexpr auto polynomial_products =
    R"(/* The products that start with x[i] are x[i] times a tail of those of the degree below. */
static inline void $polynomial($real* made, const $real* x, long count, long order) {
  const $real* lower_end = x + count;
  long lower_count = count;
  for (long degree = 2; degree <= order; ++degree) {
    const $real* const first = made;
    for (long i = 0, tail = lower_count; i < count; ++i) {
      for (const $real* lower = lower_end - tail; lower < lower_end; ++lower)
        *made++ = x[i] * *lower;
      if (i + 1 < count) tail = (long)((long long)tail * (count - i - 1) / (count - i + degree - 2));
    }
    lower_end = made;
    lower_count = (long)(made - first);
  }
}
)";

void write_stage(const Polynomial& polynomial, CSource& code, const Layout::Stage& at) {
  code.line(code.helper("polynomial", polynomial_products), "(v + ", at.made.first, ", v + ",
            at.features.first, ", ", at.features.count, ", ", polynomial.order, ");");
}

}  // namespace

void write_reservoir(CSource& code, const FittedESN& model, const Layout& layout, Index member) {
  const ESNOptions& options = model.options;
  const Reservoir::Weights& weights = model.members[member].reservoir.weights();
  Layout::Range previous{layout.units.first, 0};
  for (Index index = 0; index < size_of(weights); ++index) {
    const Layout::Range units{previous.first + previous.count, layout.layer_sizes[index]};
    const bool stacked = options.wiring == Wiring::deep && index > 0;
    const CLayer step{code,
                      {units.count, stacked ? previous.count : layout.inputs, model.feedback_size(),
                       weights[index]},
                      stacked ? c_text("v + ", previous.first) : "s->drive",
                      c_text("s->drive + ", layout.inputs)};
    code.set_scope(c_text("member", member, "_layer", index, "_"));
    std::visit(
        [&](const auto& driver) {
          code.open_block(c_text("Layer ", index, ": ", driver.kind));
          code.line("$real* const x = v + ", units.first, ";");
          write_driver(driver, step);
          code.close_block();
        },
        options.reservoir_driver.pick(index));
    previous = units;
  }
  for (Index index = 0; index < size_of(layout.stages); ++index) {
    std::visit([&](const auto& stage) { write_stage(stage, code, layout.stages[index]); },
               options.states_type[index]);
  }
}

}}
