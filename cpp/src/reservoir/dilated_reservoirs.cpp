#include "reservoir/dilated_reservoirs.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "core/series.hpp"
#include "reservoir/cycle.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

// A run keeps one state for each of its dilation's phases, so these two bound its memory.
constexpr Index most_dilated_units = 32;
constexpr Index longest_dilation = 512;
constexpr Index most_channels_heard = 12;
constexpr double dilated_unit_work = 4;

/// Runs a reservoir over a reader's sequences, and calls `visit(time, states)` after each step.
template <class T, class Visit>
void run_dilated(const DilatedReservoir& reservoir, LaneReader<T>& reader, const Visit& visit) {
  const Cycle<T> cycle(reservoir.weights);
  const Index units = reservoir.weights.rows();
  const Index phases = std::min(reservoir.input.dilation, reader.longest());
  MatrixOf<T> states = MatrixOf<T>::Zero(phases * units, line_size<T>);
  for (Index time = 0, phase = 0; time < reader.longest(); ++time) {
    reader.advance();
    const Block<T> state(&states(phase * units, 0), units, line_size<T>);
    cycle.advance(state, reader.values());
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

/// The gain is drawn too, so that some reservoirs are nearly linear, and others saturate and so
/// resolve the small values of a heavy-tailed signal.
Matrix draw_cycle_weights(Index units, const Vector& input_sizes, Random& random) {
  const Index inputs = input_sizes.size();
  const double gain =
      0.2 * std::pow(7.5, random.uniform()) / std::sqrt(static_cast<double>(inputs));
  Matrix weights(units, 1 + inputs);
  for (Index unit = 0; unit < units; ++unit) {
    weights(unit, 0) = 0.3 * random.normal();
    for (Index k = 0; k < inputs; ++k)
      weights(unit, 1 + k) = gain / input_sizes[k] * random.normal();
  }
  return weights;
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
  run_dilated(reservoir, reader, [&](Index time, const auto& states) {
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
    reservoir.weights = draw_cycle_weights(size, heard_sizes(reader), source);
    reservoir.thresholds.resize(size, thresholds_per_unit);
    draw_thresholds(reservoir, examples.all(), reader, source);
  });
  return reservoirs;
}

DilatedReservoirs::DilatedReservoirs(std::vector<DilatedReservoir> reservoirs, Index channels,
                                     Precision dtype)
    : reservoirs_(std::move(reservoirs)), dtype_(dtype) {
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
    const Matrix& weights = reservoir.weights;
    require(weights.rows() == thresholds.rows() && weights.cols() == 1 + size_of(input.channels) &&
                weights.allFinite(),
            "a dilated reservoir's weights do not fit its units and channels");
    first_units_.push_back(first_units_.back() + thresholds.rows());
  }
}

void DilatedReservoirs::pool(const std::vector<Sequence>& sequences, const Scaler& scaler,
                             MatrixRef<double> features) const {
  if (dtype_ == Precision::float32) {
    pool_in<float>(sequences, scaler, features);
  } else {
    pool_in<double>(sequences, scaler, features);
  }
}

template <class T>
void DilatedReservoirs::pool_in(const std::vector<Sequence>& sequences, const Scaler& scaler,
                                MatrixRef<double>& features) const {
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
  parallel_for(groups * size_of(reservoirs_), work, [&](Index task) {
    const Index first = task / size_of(reservoirs_) * lanes;
    const Index count = std::min(lanes, size_of(sorted) - first);
    const Index index = task % size_of(reservoirs_);
    const DilatedReservoir& reservoir = reservoirs_[index];
    LaneReader<T> reader(reservoir.input, scaler, &sorted[first], count);
    ThresholdPool<T> pool(reservoir.thresholds);
    run_dilated(reservoir, reader, [&](Index /*time*/, const Block<T>& states) {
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
