#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "core/product.hpp"
#include "nn/tensor.hpp"

// A network is a list of steps that read and write slots. The steps hold no numbers, and each
// works on a tile of rows, so that a tile goes through the whole network while it is in cache.
// steps.hpp adds steps to a graph, and passes.hpp runs it.

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

/// Names a matrix that has a row for each row of the input.
enum class Slot : int { input, context };

/// Where a slot lies: in a caller's array, between tiled steps, or beside one that spans the batch.
enum class Place { input, context, output, inner, boundary };
inline constexpr int place_count = 5;

struct SlotLayout {
  Index width;
  Place place;
  Index offset = 0;  ///< The total width of the slots before it in its place.
  Index stage = 0;   ///< Steps that span the batch cut the list into stages; this one writes it.
  const void* last_reader = nullptr;  ///< The step that a backward pass meets first.
};

/// Where a step leaves the gradient of a slot that it read, and whether others have left theirs.
template <class T>
struct InputGradient {
  T* data;
  Update update;

  bool adds() const { return update == Update::add; }
};

/// Memory for the slots of one place, one after another with room for `capacity` rows in each.
template <class T>
struct Area {
  T* data = nullptr;
  Index capacity = 0;
  bool whole = true;  ///< Whether it holds the whole batch, or only the current tile.
};

template <class T>
using Areas = std::array<Area<T>, place_count>;

/// All that a step sees: some consecutive rows of every slot, and the weights.
template <class T>
struct Tile {
  const SlotLayout* slots = nullptr;
  Index first_row = 0, rows = 0;
  Areas<T> values, gradients;

  const T* weights = nullptr;
  const T* prepared = nullptr;    ///< What the steps' `prepare` made of the weights.
  T* weight_gradients = nullptr;  ///< Steps add to it.
  T* batch_statistics = nullptr;  ///< Laid out like the weights; null unless training.

  bool training = false;
  bool needs_input_gradients = true;
  std::uint64_t seed = 0;

  /// In inference, row r of the tile has the context's row (context_phase + r) / context_repeats.
  Index context_repeats = 1, context_phase = 0;

  const SlotLayout& layout(Slot slot) const { return slots[static_cast<int>(slot)]; }
  Index width(Slot slot) const { return layout(slot).width; }
  Index size(Slot slot) const { return rows * width(slot); }
  T* value(Slot slot) const { return locate(values, layout(slot)); }
  T* gradient(Slot slot) const { return locate(gradients, layout(slot)); }

 private:
  T* locate(const Areas<T>& areas, const SlotLayout& slot) const {
    const Area<T>& area = areas[static_cast<int>(slot.place)];
    return area.data + (slot.offset * area.capacity) + (area.whole ? first_row * slot.width : 0);
  }
};

template <class T>
class Step {
 public:
  /// `reads` lists the slots that it passes gradients back to, each once. `overwrites` is a slot
  /// that it changes in place, and whose gradient it therefore owns.
  explicit Step(std::vector<Slot> reads, std::optional<Slot> overwrites = std::nullopt)
      : reads_(std::move(reads)), overwrites_(overwrites) {}
  virtual ~Step() = default;

  const std::vector<Slot>& reads() const { return reads_; }
  std::optional<Slot> overwrites() const { return overwrites_; }

  virtual void forward(const Tile<T>& tile) const = 0;

  /// From the gradient of its output, finds those of its inputs and adds to those of its weights.
  virtual void backward(const Tile<T>& tile) const = 0;

  /// Rearranges its weights into the form that `forward` reads fastest.
  virtual void prepare(const T* /*weights*/, T* /*prepared*/) const {}

  /// Whether, outside inference, its tile must be the whole batch.
  virtual bool spans_batch() const { return false; }

  /// Moves its running statistics towards those of a training batch of `rows` rows.
  virtual void track(const T* /*batch_statistics*/, Index /*rows*/, T* /*weights*/) const {}

 protected:
  /// The gradients of a slot's readers add up: the last reader assigns, and the others add.
  InputGradient<T> input_gradient(const Tile<T>& tile, Slot slot) const {
    const bool last = tile.layout(slot).last_reader == this;
    return {tile.gradient(slot), last ? Update::assign : Update::add};
  }

 private:
  std::vector<Slot> reads_;
  std::optional<Slot> overwrites_;
};

/// Inference has steps of its own: it keeps nothing for a backward pass, so it can take short cuts.
enum class Mode { taped, inference };

template <class T>
class Graph {
 public:
  using Steps = std::vector<std::shared_ptr<const Step<T>>>;

  /// A `context_size` of 0 means no context.
  Graph(Index input_size, Index context_size);

  Slot add_slot(Index width);

  /// Returns the entry's offset among the weights. Throws MemoryError if they would not fit.
  Index add_entry(Entry entry);

  /// Makes room for `size` prepared values, and returns their offset.
  Index reserve_prepared(Index size);

  /// Derives from the slots that the step reads where gradients add up, and which of them must be
  /// kept for the whole batch. Throws std::logic_error if it overwrites what another step read.
  void add_step(std::shared_ptr<const Step<T>> step, Mode mode);
  void add_step(const std::shared_ptr<const Step<T>>& step);  ///< For both modes.

  /// Ends the building. `output` must be written by the last step alone, and not read back.
  void finish(Slot output);

  Index width(Slot slot) const { return slots_[static_cast<int>(slot)].width; }
  Index width(Place place) const { return place_widths_[static_cast<int>(place)]; }
  const std::vector<SlotLayout>& slots() const { return slots_; }
  const std::vector<Entry>& entries() const { return entries_; }
  const Steps& steps(Mode mode) const { return steps_[static_cast<int>(mode)]; }
  Index weight_count() const { return weight_count_; }
  Index prepared_count() const { return prepared_count_; }
  bool spans_batch() const;

 private:
  SlotLayout& layout(Slot slot) { return slots_[static_cast<int>(slot)]; }
  void connect(const Step<T>& step);

  std::vector<SlotLayout> slots_;
  Index stage_ = 0;
  Index connected_slots_ = 2;  ///< Those after it were added for the next step to write.
  std::array<Index, place_count> place_widths_{};
  std::vector<Entry> entries_;
  std::array<Steps, 2> steps_;
  Index weight_count_ = 0;
  Index prepared_count_ = 0;
};

}}}
