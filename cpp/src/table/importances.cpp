#include "table/importances.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Adjacent columns among those that the networks read.
struct ColumnGroup {
  Index first, size;
  double effect = 0;  ///< The weighted sum of the squared moves of the outputs.
};

/// Halves the `count` groups of several columns that have most effect. The halves go last.
/// Returns where they start.
Index halve_strongest(std::vector<ColumnGroup>& groups, Index count) {
  const auto priority = [](const ColumnGroup& group) { return group.size > 1 ? group.effect : -1; };
  std::stable_sort(groups.begin(), groups.end(),
                   [&](const auto& a, const auto& b) { return priority(a) < priority(b); });
  std::vector<ColumnGroup> halves;
  for (; count > 0 && groups.back().size > 1; --count) {
    const ColumnGroup whole = groups.back();
    groups.pop_back();
    halves.push_back({whole.first, whole.size / 2});
    halves.push_back({whole.first + (whole.size / 2), whole.size - (whole.size / 2)});
  }
  groups.insert(groups.end(), halves.begin(), halves.end());
  return size_of(groups) - size_of(halves);
}

}  // namespace

template <class T>
Vector shuffle_importances(const FittedTable& fit, const nn::Examples<T>& examples, Random random) {
  const std::vector<Index> used = used_columns(fit.columns);
  const Index columns = size_of(used);
  const Index count = std::min(examples.rows(), std::clamp<Index>(20'000 / columns, 32, 1000));
  std::vector<Index> order(examples.rows());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  const nn::Examples<T> sample = examples.select(order.data(), count);
  const Matrix usual = fit.outputs(sample);

  std::vector<ColumnGroup> groups(std::min<Index>(columns, 100));
  for (Index index = 0; index < size_of(groups); ++index) {
    const Index first = columns * index / size_of(groups);
    groups[index] = {first, (columns * (index + 1) / size_of(groups)) - first};
  }
  const auto measure_from = [&](Index start) {
    const double work = 1e4 * static_cast<double>(sample.x.size());
    parallel_for(size_of(groups) - start, work, [&](Index index) {
      ColumnGroup& group = groups[start + index];
      nn::Examples<T> shuffled = sample;
      for (Index row = 0; row < count; ++row) {
        std::copy_n(&sample.x((row + 1) % count, 2 * group.first), 2 * group.size,
                    &shuffled.x(row, 2 * group.first));
      }
      const Matrix moved = fit.outputs(shuffled) - usual;
      for (Index row = 0; row < count; ++row)
        group.effect += sample.weights(row, 0) * moved.row(row).squaredNorm();
    });
  };
  measure_from(0);
  for (int round = 0; round < 10; ++round) measure_from(halve_strongest(groups, 10));

  Vector importances = Vector::Zero(size_of(fit.columns));
  for (const ColumnGroup& group : groups) {
    for (Index index = group.first; index < group.first + group.size; ++index)
      importances[used[index]] = std::sqrt(group.effect / static_cast<double>(group.size));
  }
  if (importances.sum() == 0) importances.setOnes();
  return importances / importances.sum();
}

template Vector shuffle_importances(const FittedTable&, const nn::Examples<float>&, Random);
template Vector shuffle_importances(const FittedTable&, const nn::Examples<double>&, Random);

}}
