#include "frcnn/ops/rows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

absl::StatusOr<Tensor> GatherRows(const Tensor& rows, const Tensor& indices) {
  FRCNN_RETURN_IF_ERROR(RequireShape(indices, "indices",
                                     {kAnyLength, kAnyLength}, DType::kInt32));
  const int64_t images = indices.dim(0);
  FRCNN_REQUIRE(rows.rank() >= 2 && (rows.dim(0) == images || rows.dim(0) == 1),
                "rows ", ToString(rows.shape()), " do not suit indices ",
                ToString(indices.shape()));
  FRCNN_RETURN_IF_ERROR(RequireIndices(indices, "the selection", rows.dim(1)));

  Shape shape = rows.shape();
  shape[0] = images;
  shape[1] = indices.dim(1);
  Tensor gathered = Tensor::Empty(shape, rows.dtype());
  if (gathered.size() == 0) return gathered;
  const size_t row_bytes = gathered.bytes().size() / indices.size();
  const int unused_byte = rows.dtype() == DType::kFloat32 ? 0 : 0xFF;
  std::byte* to = gathered.bytes().data();
  for (int64_t n = 0; n < images; ++n) {
    const std::byte* from = rows[rows.dim(0) == 1 ? 0 : n].bytes().data();
    const Tensor image_indices = indices[n];
    for (const int32_t index : image_indices.values<int32_t>()) {
      if (index < 0) {
        std::memset(to, unused_byte, row_bytes);
      } else {
        std::memcpy(to, from + index * row_bytes, row_bytes);
      }
      to += row_bytes;
    }
  }
  return gathered;
}

absl::StatusOr<Tensor> ConcatRows(std::span<const Tensor> parts) {
  FRCNN_REQUIRE(!parts.empty() && parts[0].rank() >= 2,
                "there are no rows to join");
  Shape shape = parts[0].shape();
  shape[1] = kAnyLength;
  int64_t total = 0;
  for (const Tensor& part : parts) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(part, "each part", shape, parts[0].dtype()));
    total += part.dim(1);
  }
  shape[1] = total;
  Tensor joined = Tensor::Empty(shape, parts[0].dtype());
  std::byte* to = joined.bytes().data();
  for (int64_t n = 0; n < shape[0]; ++n) {
    for (const Tensor& part : parts)
      to = std::ranges::copy(part[n].bytes(), to).out;
  }
  return joined;
}

absl::StatusOr<BoxSets> AppendBoxes(const BoxSets& first,
                                    const BoxSets& second) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView a, ViewBoxes(first, "the first boxes"));
  FRCNN_ASSIGN_OR_RETURN(const BoxView b,
                         ViewBoxes(second, "the second boxes"));
  FRCNN_REQUIRE(a.images == b.images && a.frames == b.frames, "boxes ",
                ToString(second.boxes.shape()), " cannot follow boxes ",
                ToString(first.boxes.shape()));
  BoxSets both{Tensor::Zeros(a.BoxShape(a.images, a.capacity + b.capacity)),
               Tensor::Empty({a.images}, DType::kInt32)};
  for (int64_t n = 0; n < a.images; ++n) {
    Box* to = std::copy_n(a.At(n, 0).boxes, a.Count(n) * a.frames,
                          Quads<Box>(both.boxes[n]));
    std::copy_n(b.At(n, 0).boxes, b.Count(n) * b.frames, to);
    both.counts.data<int32_t>()[n] = a.Count(n) + b.Count(n);
  }
  return both;
}

}  // namespace frcnn
