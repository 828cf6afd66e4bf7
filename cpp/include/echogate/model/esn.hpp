#pragma once

#include "echogate/readout/readouts.hpp"
#include "echogate/reservoir/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

struct ESNOptions : ReservoirOptions {
  /// Leaves the radius, the leak and the three scalings empty, for the fit to choose: see `tune`.
  ESNOptions();

  Readout readout = StandardRidge();

  /// How many leading rows of each series only warm the reservoir up. If empty: a fifth of one
  /// series, up to 100; for many, 100 unless one has under 500 rows; with no units, the delays.
  OrAuto<Index> washout;

  /// Centre and scale the inputs by their training statistics.
  bool standardize = true;

  /// The weights W_fb that feed the previous output into each layer. Training feeds the true one.
  /// If their scaling is empty, as by default, the fit decides whether to use feedback at all.
  std::optional<Several<Initializer>> feedback;

  /// The amplitude of uniform noise on the states while training.
  double noise = 0;

  /// How many independently drawn networks are fitted and averaged.
  Index ensemble = 1;

  /// An imperfect model from rows of inputs to rows of predictions, which join the inputs
  /// (Pathak et al. 2018). Each row of its result must depend on that row alone.
  MatrixFunction physical_model;

  /// Whether the fit chooses the empty settings on held-out rows, or takes those of `Settings`.
  /// If empty, it tunes unless you gave the penalty, the radius, or the input or bias scaling.
  OrAuto<bool> tune;

  /// Steadies a closed loop, by penalising the error that noise of this many standard deviations
  /// on the fed-back values would cause. If empty, the fit chooses it; with a given `reg` it is 0.
  OrAuto<double> sensitivity_penalty;

  /// Whether rows unlike the training data get a more cautious readout. Empty: they do if the
  /// penalty is automatic.
  OrAuto<bool> guard;

  /// Whether stretches of a long series may run side by side. That changes states by rounding only.
  bool time_parallel = true;

  std::optional<Index> n_threads;
  std::optional<Index> random_state;

  template <class Visitor>
  void fields(Visitor& visit) {
    ReservoirOptions::fields(visit);
    visit("readout", readout);
    visit("washout", washout);
    visit("standardize", standardize);
    visit("feedback", feedback);
    visit("noise", noise);
    visit("ensemble", ensemble);
    visit("physical_model", physical_model);
    visit("tune", tune);
    visit("sensitivity_penalty", sensitivity_penalty);
    visit("guard", guard);
    visit("time_parallel", time_parallel);
    visit("n_threads", n_threads);
    visit("random_state", random_state);
  }
};

struct TrainingData {
  Batch inputs;
  Batch targets = {};   ///< None: each row's target is the next row. A row with NaN is not fitted.
  Batch weights = {};   ///< None, or one column for each series.
  Matrix context = {};  ///< A row for each series, for readouts that take one.
  Schema schema = {};
};

/// How a call starts its series.
struct Start {
  Matrix initial_state = {};  ///< Empty for the model's; else one row for all, or one for each.
  Matrix context = {};        ///< A row for each series, for a readout that takes one.

  /// Optionally, the true first outputs of each series. A model with feedback feeds them back in
  /// place of its own, which settles its state. Other models, and `generate`, ignore them.
  Batch initial_outputs = {};
};

struct Generation {
  /// Series to run over first, from zero. Without any, the last training target is fed first.
  Batch prime = {};

  /// For each series, the inputs that are known instead of fed back: the columns of X after those
  /// of y, for the rows that follow the training data or the prime.
  Batch exogenous = {};

  Start start = {};
};

struct SpectrumOptions {
  Index n_exponents = 3;
  Index n_steps = 10000;  ///< Of the closed loop. The first tenth is not counted.
  double dt = 1;          ///< The time between rows. The exponents are per unit of that time.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("n_exponents", n_exponents);
    visit("n_steps", n_steps);
    visit("dt", dt);
  }
};

/// The values that a fit gives to the empty options. These defaults apply if it does not tune.
struct Settings {
  double radius = 0.8;
  Several<double> input_scaling = 0.12;  ///< One, or one for each input.
  double bias_scaling = 0.6;
  double leak = 1;
  double feedback_scaling = 0;  ///< 0 for no feedback.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("radius", radius);
    visit("input_scaling", input_scaling);
    visit("bias_scaling", bias_scaling);
    visit("leak", leak);
    visit("feedback_scaling", feedback_scaling);
  }
};

/// What a fit found and did.
struct FitReport {
  /// Closed loops from 16 places in the training data, under one penalty on sensitivity.
  struct LoopTrial {
    double sensitivity_penalty = 0;
    double sound_share = 0;  ///< The share that stayed near the data and kept moving.

    template <class Visitor>
    void fields(Visitor& visit) {
      visit("sensitivity_penalty", sensitivity_penalty);
      visit("sound_share", sound_share);
    }
  };

  Index rows = 0;  ///< How many rows were fitted.
  Settings settings = {};
  Index candidates = 0;  ///< How many settings were tried; 0 if it did not tune.

  /// The cross-validated error of a one-step prediction, in standard deviations of the targets.
  /// Empty if the penalty was given.
  std::optional<double> validation_error = {};

  /// The one in use; see ESNOptions::sensitivity_penalty.
  double sensitivity_penalty = 0;
  std::vector<LoopTrial> loop_trials = {};
  std::optional<bool> closed_loop_held = {};  ///< Empty if no loop was tried.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("rows", rows);
    visit("settings", settings);
    visit("candidates", candidates);
    visit("validation_error", validation_error);
    visit("sensitivity_penalty", sensitivity_penalty);
    visit("loop_trials", loop_trials);
    visit("closed_loop_held", closed_loop_held);
  }
};

/// A linear readout in the caller's units. On rows like the training data, the outputs are
/// weights * features + intercept.
struct Coefficients {
  Matrix weights;  ///< A row for each output, and a column for each member's features in turn.
  Vector intercept;
  std::optional<double> penalty;  ///< The first member's. LMS has none.
};

struct CExportOptions {
  /// The prefix of every name in the header, so that several models can share a program. Empty:
  /// made from the file's name.
  std::optional<std::string> name = {};

  /// Whether the code computes in float or in double. Empty: as the model does.
  std::optional<Precision> dtype = {};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("name", name);
    visit("dtype", dtype);
  }
};

struct FittedESN;

/// A fitted ESN run one step at a time, with a state of its own.
///
/// Any number of streams may share one model across threads; each stream serves one thread at a
/// time. A stream is unaffected if its ESN is later fitted again or destroyed.
class Stream {
 public:
  using Row = Eigen::Ref<const Vector, 0, Eigen::InnerStride<>>;

  /// Starts from the model's state. `context` is the series' row, for a readout that takes one.
  explicit Stream(const std::shared_ptr<const FittedESN>& model, const Matrix& context = {});

  Stream(const Stream& other);
  Stream& operator=(const Stream& other) { return *this = Stream(other); }
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  /// Takes one row of inputs and returns the outputs, which hold until the next step.
  ///
  /// Allocates nothing, unless the model calls a physical model or Python. A wrong size, NaN or
  /// infinity throws std::invalid_argument and leaves the state as it was; an output that is not
  /// finite throws NumericalError.
  const Vector& step(const Row& input);

  /// A step for which readings are missing: those that are NaN, or with no argument all of them.
  ///
  /// Where the model was fitted to predict an input's next value, its own prediction stands in for
  /// the reading. Any other input keeps its last value.
  const Vector& coast(const Row& input);
  const Vector& coast();

  /// The last step's ESN::novelty. Empty before the first step, or if the model has no guard.
  std::optional<double> novelty() const;

  /// Updates this stream's RLS or LMS readout with the true target of the last step, and feeds
  /// that back if the model has feedback. A target with NaN is skipped.
  void learn(const Row& target);

  /// Feeds back `target` in the next step, in place of the last output.
  void force(const Row& target);

  Vector state() const;
  void set_state(const Vector& state);

  /// Goes back to the model's state. What it has learned stays.
  void reset();

  /// The model with what this stream has learned, and with its state.
  FittedESN snapshot() const;

  const FittedESN& model() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// An echo state network: a fixed random reservoir, and a readout trained on its states.
///
/// Rows are time steps. Const calls never change the model and are safe from several threads.
/// Copies are cheap and independent, and a fit that throws leaves the earlier one intact.
class ESN : public Persistent<ESN> {
 public:
  explicit ESN(ESNOptions options = {}) : options_(std::move(options)) {}
  explicit ESN(Index res_size, ESNOptions options = {});
  explicit ESN(FittedESN fitted);

  /// What the next `fit` will use.
  ESNOptions& options() { return options_; }
  const ESNOptions& options() const { return options_; }

  /// Throws NotFittedError before the first fit.
  const FittedESN& fitted() const;

  const FitReport& report() const;

  /// The options with all that the fit chose filled in. A fit with them gives the same model.
  ESNOptions chosen_options() const;

  Index state_size() const;

  /// A layer's matrices by name: "W", "W_in", "b" and so on.
  const std::map<std::string, SparseMatrix>& weights(Index layer = 0, Index member = 0) const;

  /// Empty unless the readout is trained and linear.
  std::optional<Coefficients> coefficients() const;

  /// Learns to predict the next row of X.
  ESN& fit(const SeriesView& X) { return fit(TrainingData{{X}}); }
  ESN& fit(const SeriesView& X, const SeriesView& y) { return fit(TrainingData{{X}, {y}}); }
  ESN& fit(const TrainingData& data);

  /// Learns from more data, under the options of the first call. The first rows are held until the
  /// data's scale is known. If `continues`, the one series goes on where training ended; otherwise
  /// each starts from zero.
  ESN& partial_fit(const TrainingData& data, bool continues);
  ESN& partial_fit(const SeriesView& X, const SeriesView& y) {
    return partial_fit(TrainingData{{X}, {y}}, true);
  }

  /// A copy whose ridge readout is solved again for another penalty, without the data.
  ESN with_penalty(double reg) const;

  /// The outputs for these inputs. Those of a batch come stacked, one series after another.
  Matrix predict(const Batch& X, const Start& start = {}) const;
  Matrix predict(const SeriesView& X, const Start& start = {}) const {
    return predict(Batch{X}, start);
  }

  /// A column with a score for each step: up to about 1, the step is like the training data.
  /// Throws std::invalid_argument if the model has no guard.
  Matrix novelty(const Batch& X, const Start& start = {}) const;
  Matrix novelty(const SeriesView& X, const Start& start = {}) const {
    return novelty(Batch{X}, start);
  }

  /// The states, or all that the readout sees, a row for each step. T is double or float.
  template <class T = double>
  MatrixOf<T> transform(const Batch& X, const Start& start = {},
                        Signal signal = Signal::states) const;
  Matrix transform(const SeriesView& X, const Start& start = {}) const {
    return transform(Batch{X}, start);
  }

  /// Runs in closed loop: each output is the next input. With several primes, their results
  /// come stacked. Throws NumericalError, with the step, if the loop blows up.
  Matrix generate(Index steps, const Generation& generation = {}) const;
  Matrix generate(Index steps, const SeriesView& prime) const {
    return generate(steps, Generation{{prime}});
  }

  /// Many closed loops, each disturbed at every step by one of the model's own one-step errors, so
  /// that their spread is the forecast's uncertainty. They come stacked, by prime and then by path.
  Matrix sample(Index steps, Index paths = 100, const Generation& generation = {},
                std::optional<Index> random_state = {}) const;

  /// The largest Lyapunov exponents of the closed loop, in falling order: the rates at which nearby
  /// paths part or meet. Throws NumericalError if the loop blows up.
  Vector lyapunov_spectrum(const SpectrumOptions& options = {},
                           const Generation& generation = {}) const;

  Stream stream(const Matrix& context = {}) const;

  /// Gives a loaded hybrid model its physical model back.
  void set_physical_model(const MatrixFunction& physical_model);

  /// Writes the model file. Unless it is `trainable`, the file leaves out what only further
  /// training needs, which is most of it. The loaded model then predicts the same, but refuses
  /// `partial_fit`, `with_penalty` and a stream's `learn`.
  void save(const std::filesystem::path& path, bool trainable = true) const;

  /// Writes one C99 header with the weights, a state struct, `reset`, `step` and `coast`, which do
  /// what a stream's do. It needs only <math.h>, and never allocates.
  ///
  /// Throws std::invalid_argument, naming the cause, for a model that calls the user's own code, or
  /// whose readout weights are so large that float's rounding would spoil the outputs.
  void export_c(const std::filesystem::path& path, const CExportOptions& options = {}) const;

  Value to_value() const;
  static ESN from_value(const Value& value);

 private:
  ESNOptions options_;
  std::shared_ptr<const FittedESN> fitted_;
};

}}
