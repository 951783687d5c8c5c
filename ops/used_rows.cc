#include "frcnn/ops/used_rows.h"

#include <algorithm>

#include "frcnn/base/status.h"

namespace frcnn {
namespace {

absl::Status RequireRows(const Tensor& tensor, int64_t rows) {
  FRCNN_REQUIRE(tensor.rank() > 0 && tensor.dim(0) == rows, "expected ", rows,
                " rows, not ", ToString(tensor.shape()));
  return absl::OkStatus();
}

Shape WithRows(Shape shape, int64_t rows) {
  shape[0] = rows;
  return shape;
}

}  // namespace

absl::StatusOr<UsedRows> UsedRows::Of(const Tensor& counts, int64_t most) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(counts, "counts", {kAnyLength}, DType::kInt32));
  FRCNN_REQUIRE(most > 0, "a head needs room for a region");
  if (counts.device()) return UsedRows(counts.size(), most);
  int64_t capacity = 1;
  for (const int64_t count : counts.values<int32_t>())
    capacity = std::clamp(count, capacity, most);
  UsedRows rows(counts.size(), capacity);
  rows.used_.emplace();
  for (int64_t row = 0; row < rows.rows_; ++row) {
    if (row % capacity < counts.data<int32_t>()[row / capacity])
      rows.used_->push_back(row);
  }
  return rows;
}

absl::Status UsedRows::DropUnlabelled(const Tensor& labels) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(labels, "labels", {rows_, kAnyLength}, DType::kInt32));
  if (!used_) return absl::OkStatus();
  std::erase_if(*used_, [&](int64_t row) {
    return std::ranges::all_of(labels[row].values<int32_t>(),
                               [](int32_t label) { return label < 0; });
  });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> UsedRows::Pack(const Tensor& rows) const {
  FRCNN_RETURN_IF_ERROR(RequireRows(rows, rows_));
  if (!used_ || packed_rows() == rows_) return rows;
  Tensor packed = rows.NewEmpty(WithRows(rows.shape(), packed_rows()));
  for (int64_t i = 0; i < packed_rows(); ++i)
    packed[i].CopyFrom(rows[(*used_)[i]]);
  return packed;
}

absl::StatusOr<Tensor> UsedRows::Unpack(const Tensor& packed) const {
  FRCNN_RETURN_IF_ERROR(RequireRows(packed, packed_rows()));
  if (!used_ || packed_rows() == rows_) return packed;
  Tensor rows = Tensor::Zeros(WithRows(packed.shape(), rows_), packed.dtype());
  for (int64_t i = 0; i < packed_rows(); ++i)
    rows[(*used_)[i]].CopyFrom(packed[i]);
  return rows;
}

}  // namespace frcnn
