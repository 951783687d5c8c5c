#include "frcnn/ops/top_k.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/smallest.h"
#include "frcnn/ops/internal/rank.h"

namespace frcnn {

absl::StatusOr<Tensor> TopK(const Tensor& scores, int64_t k) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(scores, "scores", {kAnyLength, kAnyLength}));
  FRCNN_REQUIRE(k >= 0, "k must not be negative, but is ", k);
  const int64_t length = scores.dim(1);
  k = std::min(k, length);
  Tensor indices = Tensor::Empty({scores.dim(0), k}, DType::kInt32);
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
