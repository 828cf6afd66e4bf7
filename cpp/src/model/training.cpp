#include "model/training.hpp"

#include "readout/ridge.hpp"
#include "reservoir/windows.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// One call's data, as rows for the readouts.
class Lesson {
 public:
  Lesson(FittedESN& model, const TrainingData& data, Index first_series, bool continues)
      : model_(model),
        data_(data),
        traits_(traits_of(model.options.readout)),
        drives_(data.inputs),
        first_series_(first_series),
        first_step_(continues ? model.steps_seen : 0),
        start_(continues ? model.state : Vector::Zero(model.state_size())),
        end_(Vector::Zero(model.state_size())) {
    require(traits_.takes_context || data.context.size() == 0, traits_.kind,
            " takes no context: use GRNReadout");
    if (model.options.feedback) check_batch(data.targets, "y, which is fed back,");
    if (model.drive_size() > model.inputs) augment_drives();
    for (Index series = 0; series < size_of(drives_); ++series) {
      for (Index step = 0; step < drives_[series].rows(); ++step)
        rows_ += weight(series, step) > 0 ? 1 : 0;
    }
  }

  /// Calls `teach(readout, rows)` for each member, and moves the model to the data's end.
  void teach_members(const std::function<void(FittedReadout&, const TrainingSet&)>& teach) {
    const Columns columns = model_.columns();
    for (Index index = 0; index < size_of(model_.members); ++index) {
      FittedESN::Member& member = model_.members[index];
      const std::uint64_t seed = Random(model_.seed).bits() + index;
      FeatureWindows windows(member.reservoir, model_.drive_scaler, pieces(index, seed),
                             {model_.options.noise, model_.options.time_parallel},
                             {columns.padded(), 1, traits_.needs_order});
      const auto for_each = [&](const std::function<bool(const Samples&)>& visit) {
        windows.for_each([&](Matrix& table, const std::vector<FeatureWindows::Span>& spans) {
          const Samples window = samples(table, spans);
          return window.entries.empty() || visit(window);
        });
      };
      if (rows_ > 0) {
        teach(member.readout, {columns, rows_, for_each, data_.context, seed});
      } else {
        for_each([](const Samples&) { return true; });
      }
      require_finite(member.readout);
    }
    move_to_end();
  }

 private:
  Index first_feedback_col() const { return model_.inputs + model_.physical_size; }

  void augment_drives() {
    Vector fed_back = start_.tail(model_.feedback_size());
    for (Index k = 0; k < fed_back.size(); ++k)
      fed_back[k] = model_.drive_scaler.undo(fed_back[k], first_feedback_col() + k);
    for (Index series = 0; series < size_of(drives_); ++series) {
      augmented_.push_back(model_.augmented(data_.inputs[series], data_.targets[series], fed_back));
    }
    drives_ = batch_of(augmented_);
  }

  double weight(Index series, Index step) const {
    if (first_step_ + step < model_.washout) return 0;
    for (Index col = 0; col < model_.outputs; ++col) {
      if (std::isnan(data_.targets[series](step, col))) return 0;
    }
    return data_.weights.empty() ? 1 : data_.weights[series](step, 0);
  }

  std::vector<Piece> pieces(Index member, std::uint64_t seed) {
    const Index offset = member * model_.member_state_size();
    std::vector<Piece> all;
    for (Index series = 0; series < size_of(drives_); ++series) {
      const std::uint64_t noise_key =
          Random(Random(seed).bits() + first_series_ + series).bits() + first_step_;
      all.push_back({drives_[series], 0, start_.data() + offset,
                     drives_.size() == 1 ? end_.data() + offset : nullptr, noise_key});
    }
    return all;
  }

  /// Writes the constant and the targets beside the features.
  Samples samples(Matrix& table, const std::vector<FeatureWindows::Span>& spans) const {
    const Columns columns = model_.columns();
    Samples window{columns, table, {}};
    window.entries.reserve(table.rows());
    for (const FeatureWindows::Span& span : spans) {
      for (Index step = span.first_step, row = span.first_row; step < span.first_step + span.count;
           ++step, ++row) {
        const double row_weight = weight(span.series, step);
        if (row_weight == 0) continue;
        window.entries.push_back(
            {row, row_weight, first_series_ + span.series, first_step_ + step - model_.washout});
        table(row, 0) = traits_.fit_intercept ? 1 : 0;
        for (Index col = 0; col < columns.padded() - columns.unknowns(); ++col) {
          table(row, columns.unknowns() + col) =
              col < columns.targets
                  ? model_.target_scaler.apply(data_.targets[span.series](step, col), col)
                  : 0;
        }
      }
    }
    return window;
  }

  void move_to_end() {
    const SeriesView& last = data_.targets.back();
    model_.last_target = last.middle_rows(last.rows() - 1, 1).to_matrix().transpose();
    const bool single = drives_.size() == 1;
    for (Index k = 0; single && k < model_.feedback_size(); ++k) {
      end_.tail(model_.outputs)[k] =
          model_.drive_scaler.apply(model_.last_target[k], first_feedback_col() + k);
    }
    require<NumericalError>(end_.allFinite(), diverged_message);
    model_.state = end_;
    model_.series_seen = first_series_ + size_of(drives_);
    model_.steps_seen = single ? first_step_ + last.rows() : 0;
  }

  FittedESN& model_;
  const TrainingData& data_;
  ReadoutTraits traits_;
  std::vector<Matrix> augmented_;
  Batch drives_;
  Index first_series_;
  Index first_step_;
  Index rows_ = 0;
  Vector start_, end_;
};

}  // namespace

void learn(FittedESN& model, const TrainingData& data, bool continues) {
  continues = continues && model.steps_seen > 0;
  Lesson(model, data, model.series_seen - (continues ? 1 : 0), continues)
      .teach_members([&](FittedReadout& fitted, const TrainingSet& rows) {
        std::visit([&](const auto& readout) { train(readout, fitted, rows); },
                   model.options.readout);
      });
}

void accumulate(FittedESN& model, const TrainingData& data, Index first_series) {
  const auto* ridge = std::get_if<StandardRidge>(&model.options.readout);
  require(ridge != nullptr, "only StandardRidge can be fitted in parts, not ",
          traits_of(model.options.readout).kind);
  Lesson(model, data, first_series, false)
      .teach_members([&](FittedReadout& fitted, const TrainingSet& rows) {
        accumulate(*ridge, fitted, rows);
      });
}

void merge(FittedESN& model, const FittedESN& later) {
  require(later.seed == model.seed && later.members.size() == model.members.size(),
          "only parts of one prepared model can be merged");
  for (Index index = 0; index < size_of(model.members); ++index) {
    std::vector<LeastSquares>& summaries = model.members[index].readout.summaries;
    const std::vector<LeastSquares>& more = later.members[index].readout.summaries;
    for (std::size_t fold = 0; fold < more.size(); ++fold) {
      if (fold < summaries.size()) {
        summaries[fold].merge(more[fold]);
      } else {
        summaries.push_back(more[fold]);
      }
    }
  }
  model.state.setZero();
  model.steps_seen = 0;
  model.series_seen = later.series_seen;
  model.last_target = later.last_target;
}

void solve(FittedESN& model, const StandardRidge& ridge) {
  traits_of(ridge);
  model.options.readout = ridge;
  for (FittedESN::Member& member : model.members) {
    require(!member.readout.summaries.empty(), "there is no row to fit");
    solve(ridge, member.readout);
    require_finite(member.readout);
  }
}

}}
