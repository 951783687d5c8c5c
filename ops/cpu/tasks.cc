#include "frcnn/ops/cpu/tasks.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/elementwise.h"

namespace frcnn::cpu {

Partition::Partition(int64_t length, int64_t unit, int64_t parts)
    : length_(length),
      unit_(unit),
      units_(CeilDiv(length, unit)),
      parts_(std::max<int64_t>(1, std::min(parts, units_))) {}

Partition Partition::WithLimit(int64_t length, int64_t unit, int64_t limit) {
  return {length, unit, CeilDiv(length, limit)};
}

int64_t Partition::longest() const { return CeilDiv(units_, parts_) * unit_; }

Range Partition::operator[](int64_t part) const {
  return {part * units_ / parts_ * unit_,
          std::min(length_, (part + 1) * units_ / parts_ * unit_)};
}

void ForEachTask(int64_t count, int64_t scratch_floats,
                 absl::FunctionRef<void(int64_t, float*)> run) {
  const int64_t workers = std::min<int64_t>(count, ThreadCount());
  const Tensor scratch = Tensor::Empty({workers, RoundUp(scratch_floats, 16)});
  std::atomic<int64_t> next = 0;
  ParallelFor(workers, [&](int64_t worker) {
    float* own = scratch.data<float>() + worker * scratch.dim(1);
    for (int64_t task = next++; task < count; task = next++) run(task, own);
  });
}

Tensor SumWeightGradient(
    const Shape& shape, const Partition& outputs, const Partition& columns,
    int64_t items, int64_t scratch_floats,
    absl::FunctionRef<void(const GradientTask&, float*)> run) {
  constexpr int64_t kLeastItems = 48;
  const int64_t threads = ThreadCount();
  const int64_t blocks = outputs.parts() * columns.parts();
  // The fewest splits that keep the threads busy for 85% of the time.
  int64_t wanted = 1;
  while (100 * blocks * wanted < 85 * RoundUp(blocks * wanted, threads))
    ++wanted;
  const Partition splits(items, 1, std::min(wanted, items / kLeastItems));

  std::vector<Tensor> sums(splits.parts());
  for (Tensor& sum : sums) sum = Tensor::Empty(shape);
  ForEachTask(blocks * splits.parts(), scratch_floats,
              [&](int64_t task, float* scratch) {
                const int64_t split = task / blocks;
                run({.outputs = outputs[task % blocks / columns.parts()],
                     .columns = columns[task % columns.parts()],
                     .items = splits[split],
                     .gradient = sums[split].data<float>()},
                    scratch);
              });
  // The shapes are equal, so this cannot fail.
  for (size_t i = 1; i < sums.size(); ++i)
    AddInto(sums[i], sums[0]).IgnoreError();
  return sums[0];
}

}  // namespace frcnn::cpu
