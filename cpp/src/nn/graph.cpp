#include "nn/graph.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/memory.hpp"
#include "core/simd.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

template <class T>
Graph<T>::Graph(Index input_size, Index context_size)
    : slots_{{input_size, Place::input}, {context_size, Place::context}} {}

template <class T>
Slot Graph<T>::add_slot(Index width) {
  slots_.push_back({width, Place::inner});
  return static_cast<Slot>(slots_.size() - 1);
}

template <class T>
Index Graph<T>::add_entry(Entry entry) {
  // A network in use holds its weights, their two prepared forms, and an updated copy.
  constexpr double copies = 4;
  const double size = static_cast<double>(entry.rows()) * static_cast<double>(entry.shape.back());
  require_memory(copies * (static_cast<double>(weight_count_) + size) * sizeof(T), "the network");
  entry.offset = weight_count_;
  weight_count_ += round_up(entry.size(), line_size<T>);
  return entries_.emplace_back(std::move(entry)).offset;
}

template <class T>
Index Graph<T>::reserve_prepared(Index size) {
  return std::exchange(prepared_count_, prepared_count_ + round_up(size, line_size<T>));
}

template <class T>
void Graph<T>::connect(const Step<T>& step) {
  if (step.spans_batch()) ++stage_;
  for (; connected_slots_ < size_of(slots_); ++connected_slots_) {
    slots_[connected_slots_].stage = stage_;
    if (step.spans_batch()) slots_[connected_slots_].place = Place::boundary;
  }
  // An inner slot's gradient lives only as long as its tile, so it cannot cross stages.
  const auto use = [&](SlotLayout& slot) {
    if (slot.place == Place::inner && slot.stage != stage_) slot.place = Place::boundary;
  };
  if (const std::optional<Slot> changed = step.overwrites()) {
    SlotLayout& slot = layout(*changed);
    if (slot.last_reader != nullptr || slot.place == Place::input || slot.place == Place::context)
      throw std::logic_error("a step overwrites values that are still needed: copy them first");
    use(slot);
  }
  for (const Slot read : step.reads()) {
    layout(read).last_reader = &step;
    use(layout(read));
  }
  if (step.spans_batch()) ++stage_;
}

template <class T>
void Graph<T>::add_step(std::shared_ptr<const Step<T>> step, Mode mode) {
  if (mode == Mode::taped) connect(*step);
  steps_[static_cast<int>(mode)].push_back(std::move(step));
}

template <class T>
void Graph<T>::add_step(const std::shared_ptr<const Step<T>>& step) {
  add_step(step, Mode::taped);
  add_step(step, Mode::inference);
}

template <class T>
void Graph<T>::finish(Slot output) {
  layout(output).place = Place::output;
  for (SlotLayout& slot : slots_) {
    Index& width = place_widths_[static_cast<int>(slot.place)];
    slot.offset = std::exchange(width, width + slot.width);
  }
}

template <class T>
bool Graph<T>::spans_batch() const {
  const Steps& taped = steps(Mode::taped);
  return std::any_of(taped.begin(), taped.end(),
                     [](const auto& step) { return step->spans_batch(); });
}

template class Graph<float>;
template class Graph<double>;

}}}
