#include "echogate/nn/layer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/fields.hpp"
#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/core/options.hpp"
#include "echogate/core/random.hpp"
#include "nn/architecture.hpp"
#include "nn/packets.hpp"
#include "nn/passes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

template <class T>
constexpr Precision precision_of =
    std::is_same_v<T, float> ? Precision::float32 : Precision::float64;

/// Throws std::invalid_argument, giving the place, at the first value that is not finite.
template <class T>
void require_finite(const TensorView<T>& array, const std::string& name) {
  Index size = array.given ? 1 : 0;
  for (const Index length : array.shape) size *= length;
  if (all_finite(array.data, size)) return;
  const T* const found =
      std::find_if(array.data, array.data + size, [](T value) { return !std::isfinite(value); });
  Shape place = array.shape;
  Index rest = found - array.data;
  for (auto axis = place.rbegin(); axis != place.rend(); ++axis) {
    rest /= std::exchange(*axis, rest % *axis);
  }
  const std::string what =
      std::isnan(*found) ? "NaN" : join("infinity, or a value too large for ", dtype_name<T>, ",");
  fail<std::invalid_argument>(name, " contains ", what, " at ", describe(place));
}

/// Names the cause of an output that is not finite.
template <class T>
[[noreturn]] void refuse_output(const TensorView<T>& x, const TensorView<T>& context) {
  require_finite(x, "x");
  require_finite(context, "context");
  fail<NumericalError>("the layer's output overflowed ", dtype_name<T>,
                       ": its input or its weights are too large");
}

/// The rows of a call. A static context is repeated into `storage`.
template <class T>
Inputs<T> rows_of(const TimeFold& fold, const TensorView<T>& x, const TensorView<T>& context,
                  MatrixOf<T>& storage) {
  if (!fold.has_static_context()) return {fold.rows(), x.data, context.data};
  storage = fold.repeat_over_time(context);
  return {fold.rows(), x.data, storage.data()};
}

/// Throws std::invalid_argument unless `given` has the names and shapes of `expected`.
void check_entries(const std::map<std::string, Shape>& expected,
                   const std::map<std::string, Shape>& given, const char* what) {
  std::string faults;
  const auto report = [&](const std::string& name, const std::string& fault) {
    faults += (faults.empty() ? "'" : "; '") + name + "' " + fault;
  };
  for (const auto& [name, shape] : expected) {
    const auto found = given.find(name);
    if (found == given.end()) {
      report(name, "of shape " + describe(shape) + " is missing");
    } else if (found->second != shape) {
      report(name, "must have shape " + describe(shape) + ", got " + describe(found->second));
    }
  }
  for (const auto& entry : given) {
    if (expected.count(entry.first) == 0) report(entry.first, "is unexpected");
  }
  require(faults.empty(), what, " does not fit the layer: ", faults);
}

template <class T>
ArrayOf<T> pack_entries(const Graph<T>& graph, const NamedViews<T>& arrays, const char* what,
                        bool trained_only) {
  std::map<std::string, Shape> expected;
  std::map<std::string, Shape> given;
  for (const Entry& entry : graph.entries()) {
    if (entry.trained || !trained_only) expected[entry.name] = entry.shape;
  }
  for (const auto& [name, array] : arrays) given[name] = array.shape;
  check_entries(expected, given, what);

  ArrayOf<T> values = ArrayOf<T>::Zero(graph.weight_count());
  for (const Entry& entry : graph.entries()) {
    if (trained_only && !entry.trained) continue;
    const TensorView<T>& array = arrays.at(entry.name);
    require_finite(array, what + ("['" + entry.name + "']"));
    std::copy_n(array.data, entry.size(), &values[entry.offset]);
  }
  return values;
}

/// A StateDict holds a vector as a matrix of one row.
template <class T>
NamedViews<T> views_of(const StateDict<T>& state, const Graph<T>& graph) {
  NamedViews<T> views(state.begin(), state.end());
  for (const Entry& entry : graph.entries()) {
    const auto found = views.find(entry.name);
    if (found == views.end() || entry.shape.size() != 1) continue;
    Shape& shape = found->second.shape;
    if (shape.front() == 1) shape.erase(shape.begin());
  }
  return views;
}

/// A layer as its file holds it.
struct LayerRecord {
  std::string kind_name;
  Value options;  ///< The fields of the Architecture of that kind.
  Precision dtype = Precision::float32;
  std::optional<Index> random_state;
  Index next_seed = 0;
  bool over_time = false;
  Value state;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("kind", kind_name);
    visit("options", options);
    visit("dtype", dtype);
    visit("random_state", random_state);
    visit("next_seed", next_seed);
    visit("over_time", over_time);
    visit("state", state);
  }

  void set_architecture(const Architecture& architecture) {
    Value::Record record = to_value(architecture).as<Value::Record>();
    kind_name = record.extract("kind").mapped().as<std::string>();
    options = Value::of(std::move(record));
  }

  Architecture architecture() const {
    Value::Record record = options.as<Value::Record>();
    record["kind"] = Value::of(kind_name);
    return from_value<Architecture>(Value::of(std::move(record)));
  }

  template <class T>
  StateDict<T> state_dict() const {
    StateDict<T> matrices;
    for (const auto& [name, value] : state.as<Value::Record>()) {
      if (dtype == Precision::float32) {
        matrices[name] = value.template as<MatrixOf<float>>().template cast<T>();
      } else {
        matrices[name] = value.template as<Matrix>().template cast<T>();
      }
    }
    return matrices;
  }
};

}  // namespace

/// What a layer shares with the TemporalLayers around it.
template <class T>
struct Layer<T>::State {
  State(const Architecture& options, std::optional<Index> seed)
      : architecture(options),
        graph(std::make_shared<const Graph<T>>(build_graph<T>(options))),
        random_state(seed) {}

  void adopt(ArrayOf<T> weights) {
    network = std::make_shared<const Network<T>>(graph, std::move(weights));
  }

  const Architecture architecture;
  const std::shared_ptr<const Graph<T>> graph;
  const std::optional<Index> random_state;
  std::atomic<std::uint64_t> next_seed = 0;  ///< Of dropout's masks.
  std::mutex mutex;                          ///< Guards `network`.
  std::shared_ptr<const Network<T>> network;
};

template <class T>
Layer<T>::Layer(const Architecture& architecture, std::optional<Index> random_state)
    : state_(std::make_shared<State>(architecture, random_state)) {
  Random random(resolve_seed(random_state));
  state_->next_seed = random.bits();
  ArrayOf<T> weights = ArrayOf<T>::Zero(graph().weight_count());
  for (const Entry& entry : entries()) {
    for (Index index = 0; index < entry.size(); ++index) {
      if (index % 65536 == 65535) check_interrupt();
      weights[entry.offset + index] = entry.center + (entry.spread * random.symmetric());
    }
  }
  state_->adopt(std::move(weights));
}

template <class T>
TimeFold Layer<T>::fold(const TensorView<T>& x, const TensorView<T>& context) const {
  return {x.shape, context.given ? &context.shape : nullptr, input_size(), context_size(),
          over_time_ ? true : is_temporal(architecture())};
}

template <class T>
MatrixOf<T> Layer<T>::operator()(const TensorView<T>& x, const TensorView<T>& context) const {
  const Team team;
  const TimeFold time = fold(x, context);
  const Inputs<T> inputs{time.rows(), x.data, context.data, time.context_repeats()};
  MatrixOf<T> y = large_matrix<T>(inputs.rows, output_size(), "the output");
  if (!infer(*network(), inputs, y.data())) refuse_output(x, context);
  return y;
}

template <class T>
Forward<T> Layer<T>::forward(const TensorView<T>& x, const TensorView<T>& context,
                             const ForwardOptions& options) {
  const Team team;
  typename Tape<T>::Content tape{network(), fold(x, context), {}};
  Recording<T>& recording = tape.recording;
  recording.training = options.training;
  if (options.training) recording.seed = options.seed ? *options.seed : state_->next_seed++;

  MatrixOf<T> repeated;
  const Inputs<T> inputs = rows_of(tape.fold, x, context, repeated);
  MatrixOf<T> y = large_matrix<T>(inputs.rows, output_size(), "the output");
  if (!record(*tape.network, inputs, y.data(), recording)) refuse_output(x, context);
  track_statistics(*this, recording);
  return {std::move(y), {std::make_shared<const typename Tape<T>::Content>(std::move(tape))}};
}

template <class T>
Gradients<T> Layer<T>::backward(const Tape<T>& tape, const TensorView<T>& dy,
                                bool needs_input_gradients) const {
  require(tape.content && &tape.content->network->graph() == &graph(),
          "expected a tape from this layer's forward, got a tape of another network");
  const auto& pass = *tape.content;
  const Shape shape = pass.fold.shape_with(output_size());
  if (dy.shape != shape) {
    fail<std::invalid_argument>("dy must have the output's shape, ", describe(shape), ", got ",
                                describe(dy.shape));
  }
  const Team team;
  Gradients<T> gradients =
      backpropagate(*pass.network, pass.recording, dy.data, needs_input_gradients);
  if (!all_finite(gradients.parameters.data(), gradients.parameters.size())) {
    require_finite(dy, "dy");
    fail<NumericalError>("the gradients overflowed ", dtype_name<T>);
  }
  if (!needs_input_gradients) return {{}, {}, std::move(gradients.parameters)};
  if (pass.fold.has_static_context())
    gradients.context = pass.fold.sum_over_time(gradients.context);
  return gradients;
}

template <class T>
void Layer<T>::load_state_dict(const StateDict<T>& state) {
  ArrayOf<T> loaded = pack(views_of(state, graph()), "state_dict");
  update([&](ArrayOf<T>& weights) { weights.swap(loaded); });
}

template <class T>
StateDict<T> Layer<T>::unpack(const ArrayOf<T>& values) const {
  require(values.size() == graph().weight_count(), "expected ", graph().weight_count(),
          " values, got ", values.size());
  StateDict<T> state;
  for (const Entry& entry : entries()) {
    state[entry.name] = matrix_at(&values[entry.offset], entry.rows(), entry.shape.back());
  }
  return state;
}

template <class T>
ArrayOf<T> Layer<T>::pack(const NamedViews<T>& arrays, const char* what, bool trained_only) const {
  return pack_entries(graph(), arrays, what, trained_only);
}

template <class T>
void Layer<T>::update(const std::function<void(ArrayOf<T>&)>& change) {
  if (entries().empty()) return;
  const InterruptScope uninterrupted(nullptr);  // a poll may wait for a thread that waits here
  const std::lock_guard lock(state_->mutex);
  ArrayOf<T> weights = state_->network->weights();
  change(weights);
  require(weights.size() == graph().weight_count(), "an update must keep the number of weights");
  // Weights that are loaded again and again, as from PyTorch, need not be prepared again.
  if (std::memcmp(weights.data(), state_->network->weights().data(), weights.size() * sizeof(T)) ==
      0)
    return;
  require<NumericalError>(all_finite(weights.data(), weights.size()), "the weights overflowed ",
                          dtype_name<T>);
  state_->adopt(std::move(weights));
}

template <class T>
std::shared_ptr<const Network<T>> Layer<T>::network() const {
  const std::lock_guard lock(state_->mutex);
  return state_->network;
}

template <class T>
const Graph<T>& Layer<T>::graph() const {
  return *state_->graph;
}

template <class T>
const Architecture& Layer<T>::architecture() const {
  return state_->architecture;
}

template <class T>
StateDict<T> Layer<T>::state_dict() const {
  return unpack(network()->weights());
}

template <class T>
const std::vector<Entry>& Layer<T>::entries() const {
  return graph().entries();
}

template <class T>
Index Layer<T>::input_size() const {
  return graph().width(Place::input);
}

template <class T>
Index Layer<T>::context_size() const {
  return graph().width(Place::context);
}

template <class T>
Index Layer<T>::output_size() const {
  return graph().width(Place::output);
}

template <class T>
Value Layer<T>::to_value() const {
  LayerRecord record;
  record.set_architecture(architecture());
  record.dtype = precision_of<T>;
  record.random_state = state_->random_state;
  record.next_seed = static_cast<Index>(state_->next_seed);
  record.over_time = over_time_;
  record.state = echogate::to_value(state_dict());
  return write_fields(record);
}

template <class T>
Layer<T> Layer<T>::from_value(const Value& value) {
  const auto record = echogate::from_value<LayerRecord>(value);
  require(record.random_state.value_or(0) >= 0, "random_state is negative");
  auto state = std::make_shared<State>(record.architecture(), record.random_state);
  const Graph<T>& graph = *state->graph;
  state->next_seed = record.next_seed;
  state->adopt(pack_entries(graph, views_of(record.state_dict<T>(), graph), "the state", false));
  return {std::move(state), record.over_time};
}

template class Layer<float>;
template class Layer<double>;

}}}
