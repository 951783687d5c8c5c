#include "frcnn/ops/update.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/update.h"
#include "frcnn/ops/kernels/update.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

// Calls `launch(table, chunks)` until all `entries` have been in a table.
template <typename Entry, typename LaunchTable>
void ForEachTable(const std::vector<Entry>& entries, LaunchTable launch) {
  using Table = ChunkTable<Entry>;
  for (size_t first = 0; first < entries.size(); first += Table::kCapacity) {
    Table table = {};
    int32_t chunks = 0;
    for (size_t i = 0; i < Table::kCapacity && first + i < entries.size();
         ++i) {
      table.entries[i] = entries[first + i];
      chunks += CeilDiv(table.entries[i].size, Table::kChunk);
      table.ends[i] = chunks;
    }
    launch(table, chunks);
  }
}

template <typename Formula>
absl::Status Update(const typename Formula::Rule& rule, const UpdateStep& step,
                    std::span<const Updated> parameters) {
  for (const Tensor& scalar : {step.rate, step.number, step.gradient_norm}) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(scalar, "each of the step's tensors", {}));
  }
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({step.rate, step.number,
                                                        step.gradient_norm}));
  std::vector<UpdatedArrays> arrays;
  for (const Updated& p : parameters) {
    for (const Tensor& tensor :
         {p.weight, p.gradient, p.means[0], p.means[Formula::kMeans - 1]}) {
      FRCNN_RETURN_IF_ERROR(RequireShape(
          tensor, "each weight, gradient and mean", p.weight.shape()));
      FRCNN_RETURN_IF_ERROR(CommonDevice({tensor, step.rate}).status());
    }
    arrays.push_back(
        {p.gradient.address<float>(),
         {p.means[0].address<float>(), p.means[1].address<float>()},
         p.weight.address<float>(),
         p.weight.size(),
         p.rate_factor});
  }
  if (device) {
    ForEachTable(arrays, [&](const auto& table, int64_t chunks) {
      device->Launch(
          UpdateKernel<Formula>{table, rule, step.rate.address<float>(),
                                step.number.address<float>(),
                                step.gradient_norm.address<float>(),
                                step.max_gradient_norm},
          chunks);
    });
    return absl::OkStatus();
  }
  const float norm = *step.gradient_norm.data<float>();
  if (!std::isfinite(norm)) return absl::OkStatus();
  for (const UpdatedArrays& x : arrays) {
    // The gradient is read, and the weight and the means read and written.
    CountWork({.bytes = sizeof(float) * (3.0 + 2 * Formula::kMeans) * x.size});
    cpu::Update(Formula(rule, *step.rate.data<float>() * x.rate_factor,
                        *step.number.data<float>()),
                ClipFactor(norm, step.max_gradient_norm), x);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> GradientNorm(std::span<const Tensor> gradients,
                                    std::span<const Tensor> losses) {
  std::vector<Tensor> all(gradients.begin(), gradients.end());
  all.insert(all.end(), losses.begin(), losses.end());
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice(all));
  std::vector<SquaresKernel::Entry> entries;
  int64_t chunks = 0;
  for (const Tensor& tensor : all) {
    const bool is_loss = entries.size() >= gradients.size();
    FRCNN_RETURN_IF_ERROR(
        is_loss ? RequireShape(tensor, "each loss", {})
                : RequireShape(tensor, "each gradient", tensor.shape()));
    entries.push_back(
        {tensor.address<float>(), tensor.size(), is_loss ? 0.f : 1.f});
    chunks += CeilDiv(tensor.size(), ChunkTable<SquaresKernel::Entry>::kChunk);
  }

  const Tensor sums = Tensor::Empty({chunks}, DType::kFloat32, device);
  float* next = sums.address<float>();
  ForEachTable(entries, [&](const auto& table, int64_t count) {
    if (device) {
      device->Launch(SquaresKernel{table, next}, count);
    } else {
      ParallelForRanges(count, 8, [&](int64_t begin, int64_t end) {
        for (int64_t item = begin; item < end; ++item) {
          const auto chunk = table.Find(item);
          next[item] = cpu::SumOfSquares(chunk.entry.values + chunk.begin,
                                         chunk.size, chunk.entry.weight);
        }
      });
    }
    next += count;
  });
  Tensor norm = sums.NewEmpty({});
  Launch(device,
         NormKernel{sums.address<float>(), chunks, norm.address<float>()}, 1);
  return norm;
}

absl::Status SgdUpdate(const SgdRule& rule, const UpdateStep& step,
                       std::span<const Updated> parameters) {
  return Update<SgdFormula>(rule, step, parameters);
}

absl::Status AdamWUpdate(const AdamWRule& rule, const UpdateStep& step,
                         std::span<const Updated> parameters) {
  return Update<AdamWFormula>(rule, step, parameters);
}

}  // namespace frcnn
