#pragma once

#include "echogate/model/fitted_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A fitted ESN run one step at a time, with a state of its own.
///
/// Any number of streams may share one model across threads; each stream serves one thread at a
/// time. It keeps the model as it was, whatever happens to the ESN later.
class Stream {
 public:
  using Row = Eigen::Ref<const Vector, 0, Eigen::InnerStride<>>;

  /// Starts from the model's state. `context` is the series' row, for a readout that takes one.
  explicit Stream(std::shared_ptr<const FittedESN> model, const Matrix& context = {});

  Stream(const Stream& other);
  Stream& operator=(const Stream& other) { return *this = Stream(other); }
  Stream(Stream&&) = default;
  Stream& operator=(Stream&&) = default;
  ~Stream() = default;

  /// Takes one row of inputs and returns the outputs, which hold until the next step.
  ///
  /// Allocates nothing, unless the model calls a physical model or Python. A wrong size, NaN or
  /// infinity throws std::invalid_argument and leaves the state as it was; an output that is not
  /// finite throws NumericalError.
  const Vector& step(const Row& input);

  /// Updates this stream's RLS or LMS readout with the true target of the last step, and feeds
  /// that back if the model has feedback. A target with NaN is passed over.
  void learn(const Row& target);

  /// Feeds back `target` in the next step, in place of the last output.
  void force(const Row& target);

  Vector state() const;
  void set_state(const Vector& state);

  /// Goes back to the model's state. What it has learned stays.
  void reset() {
    set_state(model_->state);
    last_target_ = model_->last_target;
  }

  /// Copies the last step's signal, of each member in turn.
  template <class T>
  void read(Signal signal, T* row) const;

  /// The model with what this stream has learned, and with its state.
  FittedESN snapshot() const;

  const FittedESN& model() const { return *model_; }

 private:
  struct Member {
    std::unique_ptr<Stepper> stepper;
    Matrix projected;
    Head::Evaluator head;
  };

  const FittedReadout& readout(Index member) const;
  void add_output_of(Index member);

  std::shared_ptr<const FittedESN> model_;
  std::vector<Member> members_;
  std::vector<FittedReadout> learned_;  ///< Copied from the model at the first `learn`.
  Matrix context_;
  Matrix drive_;
  Matrix head_output_;
  Vector output_;
  Vector last_target_;
  Vector table_row_;
  bool stepped_ = false;
};

}}
