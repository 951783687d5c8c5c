// Picks and joins the rows of each image. A row is all that follows the second
// axis, and may be of any type.

#ifndef FRCNN_OPS_ROWS_H_
#define FRCNN_OPS_ROWS_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// [N, S, ...] from `rows`, which is [N, R, ...], or [1, R, ...] for all images.
// `indices` is int32 [N, S], in which -1 gives an unused row.
absl::StatusOr<Tensor> GatherRows(const Tensor& rows, const Tensor& indices);

// [N, count, ...]: the first rows of each image.
absl::StatusOr<Tensor> FirstRows(const Tensor& rows, int64_t count);

// Joins one or more tensors [N, R_i, ...] along their second axis.
absl::StatusOr<Tensor> ConcatRows(std::span<const Tensor> parts);

// Each image's used rows of `first`, directly followed by those of `second`.
// The capacity is the sum of theirs.
absl::StatusOr<BoxSets> AppendBoxes(const BoxSets& first,
                                    const BoxSets& second);

}  // namespace frcnn

#endif  // FRCNN_OPS_ROWS_H_
