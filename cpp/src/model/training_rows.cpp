#include "model/training_rows.hpp"

#include "model/closed_loop.hpp"
#include "model/settings.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The rows that a reservoir needs to get over a wrong value.
constexpr Index recovery = 10;

}  // namespace

bool can_feed_back(const SeriesView& targets) {
  Index known = 0;
  Index usable = 0;
  Index recovered_at = 0;
  for (Index row = 0; row < targets.rows(); ++row) {
    bool is_gap = false;
    for (Index col = 0; col < targets.cols(); ++col)
      is_gap = is_gap || std::isnan(targets(row, col));
    if (is_gap) recovered_at = row + 1 + recovery;
    known += is_gap ? 0 : 1;
    usable += row >= recovered_at ? 1 : 0;
  }
  return 3 * usable >= known;
}

TrainingRows::TrainingRows(const FittedESN& model, const CheckedData& data, Index first_series,
                           bool continues)
    : model_(model),
      data_(data),
      traits_(traits_of(model.options.readout)),
      first_series_(first_series),
      first_step_(continues ? model.steps_seen : 0),
      start_(continues ? model.open_end.value_or(model.state) : Vector::Zero(model.state_size())),
      end_(Vector::Zero(model.state_size())),
      drives_(data.inputs),
      built_drives_(drives_.size()),
      skipped_(drives_.size()) {
  require(traits_.takes_context || data.context.size() == 0, traits_.kind,
          " takes no context: use GRNReadout");
  for (Index series = 0; series < size_of(drives_); ++series) {
    skip_missing_targets(series);
    build_drive(series);
    for (Index step = 0; step < drives_[series].rows(); ++step)
      count_ += weight(series, step) > 0 ? 1 : 0;
  }
}

bool TrainingRows::is_outlier(const Batch& weights, Index series, Index row, double value,
                              Index col) const {
  return !weights.empty() && model_.options.standardize && weights[series](row, 0) == 0 &&
         std::abs(model_.drive_scaler.apply(value, col)) > 25;
}

/// The outputs to feed back. A model that has learned already fills their gaps with its own.
Matrix TrainingRows::fed_back_outputs(Index series) const {
  if (!model_.options.feedback) return {};
  Matrix outputs = data_.targets[series].to_matrix();
  for (Index row = 0; row < outputs.rows(); ++row) {
    for (Index k = 0; k < outputs.cols(); ++k) {
      if (is_outlier(data_.weights, series, row, outputs(row, k), model_.first_feedback_col() + k))
        outputs(row, k) = std::nan("");
    }
  }
  if (!outputs.hasNaN()) return outputs;
  const bool is_feedback_given = !OpenSettings::of(model_.requested).feedback_scaling;
  if (!model_.trained() && is_feedback_given && !can_feed_back(data_.targets[series]))
    check_batch(data_.targets, "y, which is fed back,");
  if (!model_.trained() || data_.context.size() > 0) return outputs;
  const Loop loop{data_.inputs[series], 0, outputs.rows(), {}, outputs, start_.data()};
  run_loops_or_throw(model_, LoopWiring::of(model_, 0), {loop},
                     [&](Index, Index step, const Running& running, Index lane) {
                       for (Index k = 0; k < outputs.cols(); ++k) {
                         if (std::isnan(outputs(step, k)))
                           outputs(step, k) = running.outputs(k, lane);
                       }
                       return true;
                     });
  return outputs;
}

/// A series' inputs are its drive, unless more is to be added or some must be replaced. A value
/// that is missing, or is an outlier of weight zero, gives way to the one before it. The rows that
/// follow are then not fitted, until the reservoir has got over it.
void TrainingRows::build_drive(Index series) {
  const SeriesView& inputs = data_.inputs[series];
  bool as_given = model_.drive_size() == model_.inputs;
  for (Index row = 0; as_given && !data_.weights.empty() && row < inputs.rows(); ++row) {
    for (Index col = 0; col < inputs.cols(); ++col)
      as_given = as_given && !is_outlier(data_.input_weights, series, row, inputs(row, col), col);
  }
  if (as_given) return;

  const Matrix outputs = fed_back_outputs(series);
  Matrix& drive = built_drives_[series] = model_.drive_of(inputs);
  drives_[series] = drive;
  for (Index row = 0; row < drive.rows(); ++row) {
    for (Index col = 0; col < drive.cols(); ++col) {
      double& value = drive(row, col);
      const Index output = col - model_.first_feedback_col();
      bool unusable = false;
      if (output < 0) {
        unusable = is_outlier(data_.input_weights, series, row, value, col);
      } else if (row == 0) {
        value = model_.drive_scaler.undo(start_.tail(model_.outputs)[output], col);
      } else {
        value = outputs(row - 1, output);
        unusable = std::isnan(value);
      }
      if (!unusable) continue;
      value = row > 0 ? drive(row - 1, col) : model_.drive_scaler.offset[col];
      std::fill_n(skipped_[series].begin() + row, recovery, 1);
    }
  }
  for (Index k = 0; drives_.size() == 1 && k < model_.feedback_size(); ++k) {
    const Index col = model_.first_feedback_col() + k;
    const double last = outputs(drive.rows() - 1, k);
    end_.tail(model_.outputs)[k] =
        model_.drive_scaler.apply(std::isnan(last) ? drive(drive.rows() - 1, col) : last, col);
  }
}

void TrainingRows::skip_missing_targets(Index series) {
  const SeriesView targets = data_.targets[series];
  skipped_[series].resize(targets.rows() + recovery);
  for (Index step = 0; step < targets.rows(); ++step) {
    Index missing = 0;
    for (Index col = 0; col < targets.cols(); ++col)
      missing += std::isnan(targets(step, col)) ? 1 : 0;
    skipped_[series][step] = static_cast<char>(missing > 0);
  }
}

double TrainingRows::weight(Index series, Index step) const {
  if (first_step_ + step < model_.washout || skipped_[series][step] != 0) return 0;
  return data_.weights.empty() ? 1 : data_.weights[series](step, 0);
}

TrainingSet TrainingRows::of(Index member) {
  const Columns columns = model_.columns();
  const std::uint64_t seed = Random(model_.seed).bits() + member;
  if (std::exchange(windows_member_, member) != member) {
    const Index offset = member * model_.member_state_size();
    std::vector<Piece> pieces;
    for (Index series = 0; series < size_of(drives_); ++series) {
      const std::uint64_t noise_key =
          Random(Random(seed).bits() + first_series_ + series).bits() + first_step_;
      pieces.push_back({drives_[series], 0, start_.data() + offset,
                        drives_.size() == 1 ? end_.data() + offset : nullptr, noise_key});
    }
    windows_.reset();
    windows_.emplace(
        model_.members[member].reservoir, model_.drive_scaler, std::move(pieces),
        RunOptions{model_.options.noise, model_.options.time_parallel},
        FeatureWindows::Shape{columns.padded(), Columns::first_feature, traits_.needs_order});
  }
  const auto for_each = [this](const std::function<bool(const Samples&)>& visit) {
    windows_->for_each([&](Matrix& table, const std::vector<FeatureWindows::Span>& spans) {
      const Samples window = samples(table, spans);
      return window.entries.empty() || visit(window);
    });
  };
  return {columns, count_, for_each, data_.context, seed};
}

Samples TrainingRows::samples(Matrix& table, const std::vector<FeatureWindows::Span>& spans) const {
  Samples window{model_.columns(), table, {}};
  window.entries.reserve(table.rows());
  for (const FeatureWindows::Span& span : spans) {
    for (Index step = span.first_step, row = span.first_row; step < span.first_step + span.count;
         ++step, ++row) {
      const double row_weight = weight(span.series, step);
      if (row_weight == 0) continue;
      window.entries.push_back(
          {row, row_weight, first_series_ + span.series, first_step_ + step - model_.washout});
    }
  }
  const Index count = size_of(window.entries);
  parallel_blocks(
      count, 512, static_cast<double>(8 * count * model_.outputs), [&](Index first, Index rows) {
        for (Index index = first; index < first + rows; ++index) {
          const Samples::Entry& entry = window.entries[index];
          const SeriesView targets = data_.targets[entry.series - first_series_];
          const Index step = entry.step + model_.washout - first_step_;
          window.columns.complete_row(&table(entry.row, 0), traits_.fit_intercept, [&](Index k) {
            return model_.target_scaler.apply(targets(step, k), k);
          });
        }
      });
  return window;
}

void TrainingRows::move_to_end(FittedESN& model) const {
  const SeriesView& last = data_.targets.back();
  const bool single = drives_.size() == 1;
  model.last_target = last.middle_rows(last.rows() - 1, 1).to_matrix().transpose();
  const SeriesView last_drive = drives_.back().middle_rows(drives_.back().rows() - 1, 1);
  model.last_input = last_drive.to_matrix().leftCols(model.inputs).transpose();
  model.state = end_;
  require<NumericalError>(model.state.allFinite(), diverged_message);
  model.open_end.reset();
  model.series_seen = first_series_ + size_of(drives_);
  model.steps_seen = single ? first_step_ + last.rows() : 0;
}

}}
