#include "frcnn/ops/rows.h"

#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/rows.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

// Calls `visit` with a value of the unit in which elements of `type` move.
template <typename Visit>
void WithWord(DType type, Visit visit) {
  if (SizeOf(type) % sizeof(uint32_t) == 0) return visit(uint32_t{});
  visit(uint8_t{});
}

// Copies the first `bytes` of each image of `from` into that of `to`, from
// `offset` bytes on.
void CopyPerImage(const Tensor& from, int64_t bytes, const Tensor& to,
                  int64_t offset) {
  const int64_t images = from.dim(0);
  WithWord(from.dtype(), [&]<typename Word>(Word) {
    constexpr int64_t kSize = sizeof(Word);
    const auto stride = [&](const Tensor& tensor) {
      return static_cast<int64_t>(tensor.byte_size()) / images / kSize;
    };
    Launch(from.device(),
           CopyRowsKernel<Word>{
               .input = reinterpret_cast<const Word*>(from.address()),
               .input_stride = stride(from),
               .row_length = bytes / kSize,
               .output = reinterpret_cast<Word*>(to.address() + offset),
               .output_stride = stride(to)},
           images * bytes / kSize);
  });
}

}  // namespace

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
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({rows, indices}));
  Tensor gathered = rows.NewEmpty(shape);
  if (gathered.size() == 0) return gathered;
  const bool floats =
      rows.dtype() == DType::kFloat32 || rows.dtype() == DType::kBFloat16;
  WithWord(rows.dtype(), [&]<typename Word>(Word) {
    const int64_t words = gathered.byte_size() / sizeof(Word);
    const int64_t row_length = words / indices.size();
    Launch(device,
           GatherRowsKernel<Word>{
               .rows = reinterpret_cast<const Word*>(rows.address()),
               .image_stride = rows.dim(0) == 1 ? 0 : rows.dim(1) * row_length,
               .row_count = rows.dim(1),
               .row_length = row_length,
               .indices = indices.address<int32_t>(),
               .indices_per_image = indices.dim(1),
               .unused = static_cast<Word>(floats ? 0 : -1),
               .output = reinterpret_cast<Word*>(gathered.address())},
           words);
  });
  return gathered;
}

absl::StatusOr<Tensor> FirstRows(const Tensor& rows, int64_t count) {
  FRCNN_REQUIRE(rows.rank() >= 2 && count >= 0 && count <= rows.dim(1),
                "there are no ", count, " rows in ", ToString(rows.shape()));
  if (count == rows.dim(1)) return rows;
  Shape shape = rows.shape();
  shape[1] = count;
  Tensor first = rows.NewEmpty(shape);
  if (first.size() > 0)
    CopyPerImage(rows, first.byte_size() / shape[0], first, 0);
  return first;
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
  FRCNN_RETURN_IF_ERROR(CommonDevice(parts).status());
  Tensor joined = parts[0].NewEmpty(shape);
  if (joined.size() == 0) return joined;
  int64_t offset = 0;
  for (const Tensor& part : parts) {
    const int64_t bytes = part.byte_size() / shape[0];
    CopyPerImage(part, bytes, joined, offset);
    offset += bytes;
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
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({first.boxes, second.boxes}));
  const int64_t capacity = a.capacity + b.capacity;
  BoxSets both{first.boxes.NewEmpty(a.BoxShape(a.images, capacity)),
               Tensor::Empty({a.images}, DType::kInt32, device)};
  Launch(device,
         AppendBoxesKernel{a, b, Quads<Box>(both.boxes),
                           both.counts.address<int32_t>()},
         a.images * (capacity + 1));
  return both;
}

}  // namespace frcnn
