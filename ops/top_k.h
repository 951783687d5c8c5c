// The highest scores of each image.

#ifndef FRCNN_OPS_TOP_K_H_
#define FRCNN_OPS_TOP_K_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// For `scores` [N, M], int32 [N, min(k, M)]: indices by descending score. The
// lower index wins a tie, and NaN comes last.
absl::StatusOr<Tensor> TopK(const Tensor& scores, int64_t k);

}  // namespace frcnn

#endif  // FRCNN_OPS_TOP_K_H_
