#include "reservoir/dilated_reservoirs.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "core/series.hpp"
#include "reservoir/drivers/rnn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

// A run keeps one state for each of its dilation's phases, so these two bound its memory.
constexpr Index most_dilated_units = 32;
constexpr Index longest_dilation = 512;
constexpr Index most_channels_heard = 12;
constexpr double dilated_unit_work = 10;

template <class T>
std::unique_ptr<Cell<T>> cell_of(const DilatedReservoir& reservoir) {
  return make_cell<T>(RNN{"tanh", 1.0}, {reservoir.thresholds.rows(),
                                         size_of(reservoir.input.channels), 0, reservoir.weights});
}

/// Runs a reservoir over a reader's sequences, and calls `visit(time, states)` after each step.
template <class T, class Visit>
void run_dilated(const DilatedReservoir& reservoir, const Cell<T>& cell, LaneReader<T>& reader,
                 const Visit& visit) {
  constexpr Index lanes = line_size<T>;
  const Index units = reservoir.thresholds.rows();
  const Index phases = std::min(reservoir.input.dilation, reader.longest());
  MatrixOf<T> states = MatrixOf<T>::Zero((phases + Step<T>::scratch_blocks) * units, lanes);
  const Block<T> all(states.data(), states.rows(), lanes);
  const Block<T> workspace = rows_of(all, phases * units, Step<T>::scratch_blocks * units);
  const Block<T> input(reader.values().data(), reader.values().rows(), lanes);
  for (Index time = 0, phase = 0; time < reader.longest(); ++time) {
    reader.advance();
    const Block<T> state = rows_of(all, phase * units, units);
    cell.advance({state, input, rows_of(all, 0, 0), workspace});
    visit(time, state);
    phase = phase + 1 == phases ? 0 : phase + 1;
  }
}

/// Reservoir `index` of `count`. Dilations are geometric from 1 to `widest`; views take turns.
DilatedInput draw_input(Index index, Index count, double widest, Index channels, Random& random) {
  const double place = static_cast<double>(index) / std::max(1.0, static_cast<double>(count - 1));
  DilatedInput input{std::lround(std::pow(widest, place)), static_cast<InputView>(index % 4)};
  input.channels.resize(channels);
  std::iota(input.channels.begin(), input.channels.end(), 0);
  random.shuffle(input.channels);
  input.channels.resize(std::min(channels, 2 + random.below(most_channels_heard - 1)));
  return input;
}

/// The root mean square of each channel that is heard; 1 if it is silent.
Vector heard_sizes(LaneReader<float> reader) {
  Matrix squares = Matrix::Zero(reader.values().rows(), reader.lanes);
  double steps = 0;
  for (Index time = 0; time < reader.longest(); ++time) {
    reader.advance();
    const Packet<double, LaneReader<float>::lanes> observed = reader.observed().cast<double>();
    for (Index channel = 0; channel < squares.rows(); ++channel) {
      packet_at<LaneReader<float>::lanes>(&squares(channel, 0)) +=
          observed * flat(reader.values().row(channel)).cast<double>().square();
    }
    steps += observed.sum();
  }
  const ArrayOf<double> sizes = (squares.rowwise().sum() / std::max(steps, 1.0)).array().sqrt();
  return (sizes > 1e-12).select(sizes, 1.0);
}

/// A cycle of units. Its gain is drawn too, so that some reservoirs are nearly linear, and others
/// saturate and so resolve the small values of a heavy-tailed signal.
std::map<std::string, SparseMatrix> draw_cycle(Index units, const Vector& input_sizes,
                                               Random& random) {
  const Index inputs = input_sizes.size();
  const double gain =
      0.2 * std::pow(7.5, random.uniform()) / std::sqrt(static_cast<double>(inputs));
  ScaledRand input_layer{{}, 1, Distribution::normal};
  for (const double size : input_sizes) input_layer.scaling.push_back(gain / size);
  const ScaledRand bias{0.3, 1, Distribution::normal};
  return {{"W", draw_weights(SimpleCycle{0.88}, "reservoir", units, units, random.split())},
          {"W_in", draw_weights(input_layer, "input_layer", units, inputs, random.split())},
          {"b", draw_weights(bias, "bias", units, 1, random.split())}};
}

/// Makes each threshold its unit's state at a random step of a random example.
void draw_thresholds(DilatedReservoir& reservoir, const std::vector<Sequence>& examples,
                     LaneReader<float> reader, Random& random) {
  struct Pick {
    Index time, lane, threshold;
  };
  std::vector<Pick> picks;
  for (Index threshold = 0; threshold < reservoir.thresholds.size(); ++threshold) {
    const Index lane = random.below(size_of(examples));
    picks.push_back({random.below(examples[lane].values.rows()), lane, threshold});
  }
  std::sort(picks.begin(), picks.end(), [](Pick a, Pick b) { return a.time < b.time; });
  auto pick = picks.begin();
  run_dilated(reservoir, *cell_of<float>(reservoir), reader, [&](Index time, const auto& states) {
    for (; pick != picks.end() && pick->time == time; ++pick) {
      reservoir.thresholds.data()[pick->threshold] =
          states(pick->threshold / thresholds_per_unit, pick->lane);
    }
  });
}

double widest_dilation(const Batch& sequences) {
  std::vector<Index> lengths;
  for (const SeriesView& sequence : sequences) lengths.push_back(sequence.rows());
  const auto median = lengths.begin() + (size_of(lengths) / 2);
  std::nth_element(lengths.begin(), median, lengths.end());
  return std::clamp<double>(static_cast<double>(*median) / 10, 1, longest_dilation);
}

}  // namespace

std::vector<DilatedReservoir> DilatedReservoirs::draw(Index units, bool bidirectional,
                                                      const Batch& sequences, const Scaler& scaler,
                                                      Random random) {
  // With few units, many small reservoirs do better than a few large ones.
  const Index count =
      std::max(divide_up(units, most_dilated_units), std::min<Index>(divide_up(units, 8), 32));
  std::vector<DilatedReservoir> reservoirs(bidirectional ? 2 * count : count);
  std::vector<Random> sources;
  while (sources.size() < reservoirs.size()) sources.push_back(random.split());
  const double widest = widest_dilation(sequences);
  const double work =
      dilated_unit_work * static_cast<double>(units) * static_cast<double>(total_rows(sequences));
  parallel_for(size_of(reservoirs), work, [&](Index index) {
    Random& source = sources[index];
    Batch chosen(LaneReader<float>::lanes);
    for (SeriesView& example : chosen) example = sequences[source.below(size_of(sequences))];
    const BridgedSequences examples(chosen, scaler);

    DilatedReservoir& reservoir = reservoirs[index];
    const Index place = index % count;
    const Index size = ((place + 1) * units / count) - (place * units / count);
    reservoir.input = draw_input(place, count, widest, scaler.cols(), source);
    reservoir.input.backwards = index >= count;
    const LaneReader<float> reader(reservoir.input, scaler, examples.all().data(), size_of(chosen));
    reservoir.weights = draw_cycle(size, heard_sizes(reader), source);
    reservoir.thresholds.resize(size, thresholds_per_unit);
    draw_thresholds(reservoir, examples.all(), reader, source);
  });
  return reservoirs;
}

DilatedReservoirs::DilatedReservoirs(std::vector<DilatedReservoir> reservoirs, Index channels,
                                     Precision dtype)
    : reservoirs_(std::move(reservoirs)) {
  if (dtype == Precision::float64) cells_ = Cells<double>();
  for (const DilatedReservoir& reservoir : reservoirs_) {
    const DilatedInput& input = reservoir.input;
    const Matrix& thresholds = reservoir.thresholds;
    require(input.dilation >= 1 && input.dilation <= longest_dilation, "a dilation must be 1 to ",
            longest_dilation, ", got ", input.dilation);
    require(!input.channels.empty() && size_of(input.channels) <= most_channels_heard &&
                std::all_of(input.channels.begin(), input.channels.end(),
                            [&](Index channel) { return channel >= 0 && channel < channels; }),
            "a dilated reservoir must hear 1 to ", most_channels_heard, " of the ", channels,
            " channels");
    require(thresholds.rows() >= 1 && thresholds.rows() <= most_dilated_units &&
                thresholds.cols() == thresholds_per_unit && thresholds.allFinite(),
            "a dilated reservoir needs ", thresholds_per_unit,
            " finite thresholds for each of 1 to ", most_dilated_units, " units");
    first_units_.push_back(first_units_.back() + thresholds.rows());
    if (dtype == Precision::float64) {
      std::get<Cells<double>>(cells_).push_back(cell_of<double>(reservoir));
    } else {
      std::get<Cells<float>>(cells_).push_back(cell_of<float>(reservoir));
    }
  }
}

void DilatedReservoirs::pool(const std::vector<Sequence>& sequences, const Scaler& scaler,
                             MatrixRef<double> features) const {
  std::visit([&](const auto& cells) { pool_with(cells, sequences, scaler, features); }, cells_);
}

template <class T>
void DilatedReservoirs::pool_with(const Cells<T>& cells, const std::vector<Sequence>& sequences,
                                  const Scaler& scaler, MatrixRef<double>& features) const {
  // Sequences of like length share lanes, and the longest start first.
  std::vector<Index> rows(sequences.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(), [&](Index a, Index b) {
    return sequences[a].values.rows() > sequences[b].values.rows();
  });
  std::vector<Sequence> sorted;
  sorted.reserve(rows.size());
  for (const Index row : rows) sorted.push_back(sequences[row]);

  constexpr Index lanes = line_size<T>;
  const Index all_units = first_units_.back();
  const Index groups = divide_up(size_of(sorted), lanes);
  const double work = dilated_unit_work * static_cast<double>(groups * lanes * all_units) *
                      static_cast<double>(sorted.front().values.rows());
  parallel_for(groups * size_of(cells), work, [&](Index task) {
    const Index first = task / size_of(cells) * lanes;
    const Index count = std::min(lanes, size_of(sorted) - first);
    const Index index = task % size_of(cells);
    const DilatedReservoir& reservoir = reservoirs_[index];
    LaneReader<T> reader(reservoir.input, scaler, &sorted[first], count);
    ThresholdPool<T> pool(reservoir.thresholds);
    run_dilated(reservoir, *cells[index], reader, [&](Index /*time*/, const Block<T>& states) {
      pool.add(states, reader.observed(), reader.progress());
    });
    const Matrix pooled = pool.finish();
    const Index units = reservoir.thresholds.rows();
    for (Index lane = 0; lane < count; ++lane) {
      for (Index k = 0; k < features_per_unit; ++k) {
        features.row(rows[first + lane]).segment((k * all_units) + first_units_[index], units) =
            pooled.col(lane).segment(k * units, units);
      }
    }
  });
}

}}
