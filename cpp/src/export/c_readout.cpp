#include "export/c_readout.hpp"

#include "readout/grn_head.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr auto affine_sum =
    R"(/* row[count] + row . x. Large weights cancel, so Kahan's sum carries what each addition loses. */
static inline $real $affine(const $real* row, const $real* x, long count) {
  $real sum = row[count], lost = 0;
  for (long i = 0; i < count; ++i) {
    const $real term = row[i] * x[i] - lost, next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  return sum;
}
)";

std::string guarded_outputs() {
  return c_text(R"(/* The squared novelty of the features x to one rung of a guard. */
static inline $real $probe(const $real* probes, long rung, const $real* x, long count) {
  const long each = )",
                Guard::probe_count, R"(;
  $real sum = 0;
  for (long i = rung * each; i < (rung + 1) * each; ++i) {
    const $real value = $affine(probes + i * (count + 1), x, count);
    sum += value * value;
  }
  return sum;
}

/* Blends a ladder of ever more cautious readouts by their expected errors, and returns the
   novelty. Up to the harmless novelty, only the lowest rung counts. */
static inline $real $guard($real* y, const $real* x, long count, long rungs, const $real* readouts,
    const $real* probes, const $real* variances, $real harmless) {
  const $real lowest = $probe(probes, 0, x, count), novelty = sqrt@(lowest);
  const long top = novelty > harmless ? rungs - 1 : 0;
  $real least_above = 1;
  for (long rung = top; rung >= 0; --rung) {
    const $real square = rung > 0 ? $probe(probes, rung, x, count) : lowest;
    const $real usual = variances[rung], variance = square < 1 ? usual : usual * square;
    const $real allowed = least_above > usual ? least_above : usual;
    for (long k = 0; k < $outputs; ++k) {
      const $real own = $affine(readouts + (rung * $outputs + k) * (count + 1), x, count);
      y[k] = rung == top || variance <= allowed ? own : y[k] + allowed / variance * (own - y[k]);
    }
    if (variance < least_above) least_above = variance;
  }
  return novelty;
}
)");
}

/// The rows of the models in turn, each with its intercept last.
Matrix affine_rows(const std::vector<LinearModel>& models) {
  const Index rows = models.front().weights.rows();
  Matrix all(size_of(models) * rows, models.front().weights.cols() + 1);
  for (Index index = 0; index < size_of(models); ++index)
    all.middleRows(index * rows, rows) << models[index].weights, models[index].intercept;
  return all;
}

LinearModel some_rows(const LinearModel& model, Index first, Index count) {
  return {model.weights.middleRows(first, count), model.intercept.segment(first, count)};
}

/// Declares `out`, and sets it to the model's results for `in`.
void write_linear(CSource& code, const std::string& out, const std::string& name,
                  const LinearModel& model, const std::string& in) {
  const Index count = model.weights.cols();
  code.scratch(out, model.weights.rows());
  code.for_each(model.weights.rows(), out, "[i] = ", code.helper("affine", affine_sum), "(",
                code.array(name, affine_rows({model})), " + i * ", count + 1, ", ", in, ", ", count,
                ")");
}

/// The typical error that float adds to an output, in deviations of the targets. A rounding error
/// is about a quarter of its bound.
double output_rounding(const LinearModel& readout) {
  return float_rounding_of(readout.weights) / std::sqrt(readout.weights.rows()) / 4;
}

/// A guard's rungs, with the readout itself as the lowest.
struct Ladder {
  std::vector<LinearModel> readouts, probes;
  Vector errors;

  Ladder(const LinearModel& lowest, const Guard& guard)
      : readouts{lowest}, probes(guard.probes), errors(guard.errors) {
    readouts.insert(readouts.end(), guard.fallbacks.begin(), guard.fallbacks.end());
  }

  /// Counts float's rounding as part of each rung's usual error and usual novelty, as a fit in
  /// float would have. The rungs below the one that then errs least are of no use, and go.
  void allow_for_float() {
    for (Index rung = 0; rung < errors.size(); ++rung) {
      errors[rung] =
          std::hypot(errors[rung], output_rounding(readouts[rung]) / Guard::tolerable_error);
      const double usual_novelty = std::hypot(1, float_rounding_of(probes[rung].weights));
      probes[rung].weights /= usual_novelty;
      probes[rung].intercept /= usual_novelty;
    }
    const Index best = std::min_element(errors.begin(), errors.end()) - errors.begin();
    readouts.erase(readouts.begin(), readouts.begin() + best);
    probes.erase(probes.begin(), probes.begin() + best);
    errors = errors.tail(size_of(probes)).eval();
  }
};

/// Declares `y`, and sets it to the ladder's outputs.
void write_guarded(CSource& code, const Ladder& ladder) {
  const Matrix& lowest = ladder.readouts.front().weights;
  const Vector errors = ladder.errors.cwiseMax(code.is_float() ? 1e-15 : 0);  // they get squared
  code.helper("affine", affine_sum);
  std::string arrays = code.array("readouts", affine_rows(ladder.readouts));
  arrays += ", " + code.array("probes", affine_rows(ladder.probes));
  arrays += ", " + code.array("variances", errors.array().square());
  code.scratch("y", lowest.rows());
  code.line("s->novelty += ", code.helper("guard", guarded_outputs()), "(y, features, ",
            lowest.cols(), ", ", errors.size(), ", ", arrays, ", ",
            code.number(Guard::harmless_novelty(errors)), ");");
}

/// Adds a stack of gated residual networks' outputs for `z` and `context` to `sum`.
void write_network(CSource& code, const nn::Layer<double>& network, const std::string& name) {
  const auto& stack = std::get<nn::GRNStackOptions>(network.architecture());
  require(!stack.norm, "export_c has no C for a readout's network with a norm");
  const nn::StateDict<double> state = network.state_dict();
  std::string x = "z";
  for (Index block = 0; block < stack.n_blocks; ++block) {
    const auto entry = [&](const char* part) { return c_text("blocks.", block, ".", part); };
    const auto local = [&](const char* part) { return c_text(part, block); };
    const auto linear = [&](const char* part, const std::string& in) {
      write_linear(code, local(part), name + local(part),
                   {state.at(entry(part) + ".weight"), flat(state.at(entry(part) + ".bias"))}, in);
      return local(part);
    };
    const Index size = stack.hidden_size;
    const std::string hidden = linear("dense1", x);
    if (stack.context_size)
      code.add_product(hidden, name + local("c"), state.at(entry("c.weight")).sparseView(),
                       "context");
    code.for_each(size, hidden, "[i] = ", code.activate("elu", hidden + "[i]"));
    const std::string gate = linear("gate", linear("dense2", hidden));
    const std::string skip =
        state.count(entry("skip_layer.weight")) > 0 ? linear("skip_layer", x) : x;
    code.for_each(size, gate, "[i] = ", skip, "[i] + ", gate, "[i] * ",
                  code.activate("sigmoid", c_text(gate, "[", size, " + i]")));
    x = gate;
  }
  write_linear(code, "head", name + "head", {state.at("head.weight"), flat(state.at("head.bias"))},
               x);
  code.for_each(stack.output_size, "sum[i] += head[i]");
}

/// Moves `y` towards the networks' mean, as GRNHead describes.
void write_head(CSource& code, const GRNHead& head, const LinearModel& components) {
  write_linear(code, "z", "components", components, "features");
  code.scratch("sum", head.outputs());
  code.line("$real length = 0;");
  code.for_each(head.components(), "length += z[i] * z[i]");
  if (head.context_size() > 0) {
    code.scratch("context", head.context_size());
    const std::string offset = code.per_unit("context_offset", head.context.offset);
    code.for_each(head.context_size(), "context[i] = (s->context[i] - ", offset, ") * ",
                  code.per_unit("context_gain", head.context.scale.cwiseInverse()));
    code.for_each(head.context_size(), "length += context[i] * context[i]");
  }
  code.for_each(head.outputs(), "sum[i] = 0");
  for (Index index = 0; index < size_of(head.networks); ++index) {
    code.open_block(c_text("Network ", index));
    write_network(code, head.networks[index], c_text("network", index, "_"));
    code.close_block();
  }
  code.line("const $real trust = 2 - sqrt@(length) / ", code.number(head.reach), ";");
  code.for_each(head.outputs(), "if (trust > 0) y[i] += (trust < 1 ? trust : 1) * ",
                code.per_unit("blend", head.blend), " * (sum[i] / ", head.networks.size(),
                " - y[i])");
}

}  // namespace

void write_readout(CSource& code, const FittedReadout& readout, bool rounded_features) {
  const Index outputs = readout.outputs();
  const LinearModel ridge = some_rows(readout.linear, 0, outputs);
  const bool rounding_is_new = code.is_float() && !rounded_features;
  if (readout.guard) {
    Ladder ladder(ridge, *readout.guard);
    if (rounding_is_new) ladder.allow_for_float();
    write_guarded(code, ladder);
  } else {
    require(!rounding_is_new || output_rounding(ridge) < Guard::tolerable_error,
            "this readout's weights are so large that float's rounding would move its outputs by ",
            output_rounding(ridge), " deviations: export it with dtype=\"float64\", or fit it ",
            "with dtype=\"float32\" or a larger reg");
    write_linear(code, "y", "readout", ridge, "features");
  }
  const auto* head = dynamic_cast<const GRNHead*>(readout.head.get());
  require(head != nullptr || !readout.head, "export_c has no C for this readout's head");
  if (head != nullptr && !head->networks.empty())
    write_head(code, *head, some_rows(readout.linear, outputs, head->components()));
  code.for_each(outputs, "output[i] += y[i]");
}

}}
