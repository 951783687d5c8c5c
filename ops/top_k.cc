#include "frcnn/ops/top_k.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/smallest.h"
#include "frcnn/ops/internal/sort_rows.h"
#include "frcnn/ops/kernels/rank.h"
#include "frcnn/ops/kernels/rows.h"
#include "frcnn/ops/kernels/top_k.h"

namespace frcnn {

absl::StatusOr<Tensor> TopK(const Tensor& scores, int64_t k) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(scores, "scores", {kAnyLength, kAnyLength}));
  FRCNN_REQUIRE(k >= 0, "k must not be negative, but is ", k);
  const int64_t length = scores.dim(1);
  k = std::min(k, length);
  Device* device = scores.device();
  Tensor indices = Tensor::Empty({scores.dim(0), k}, DType::kInt32, device);
  if (device) {
    const SortedRows sorted =
        SortRows(device, ScoreKey{scores.address<float>(), length},
                 scores.dim(0), length);
    device->Launch(
        CopyRowsKernel<uint32_t>{
            .input = reinterpret_cast<uint32_t*>(sorted.indices.address()),
            .input_stride = length,
            .row_length = k,
            .output = reinterpret_cast<uint32_t*>(indices.address()),
            .output_stride = k},
        indices.size());
    return indices;
  }
  ParallelFor(scores.dim(0), [&](int64_t n) {
    const float* row = scores.data<float>() + n * length;
    Smallest<uint64_t> best(k);
    for (int64_t i = 0; i < length; ++i) best.Offer(Rank(row[i], i));
    std::vector<uint64_t> ranks = std::move(best).Take();
    std::ranges::sort(ranks);
    std::ranges::transform(ranks, indices.data<int32_t>() + n * k, IndexOfRank);
  });
  return indices;
}

}  // namespace frcnn
