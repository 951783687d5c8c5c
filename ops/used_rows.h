// Which of each image's regions a costly head runs on.
//
// A device's step cannot read the counts, so there the head runs on all rows
// that might be used, and Pack and Unpack do nothing. On the host it runs on
// the used rows alone. This class is the only place where the two differ.

#ifndef FRCNN_OPS_USED_ROWS_H_
#define FRCNN_OPS_USED_ROWS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

class UsedRows {
 public:
  // Image n uses its first `counts[n]` rows (int32 [N]), but at most `most`,
  // which is positive.
  static absl::StatusOr<UsedRows> Of(const Tensor& counts, int64_t most);

  // R: enough rows for any image, and at least 1.
  int64_t capacity() const { return capacity_; }
  // U.
  int64_t packed_rows() const { return used_ ? std::ssize(*used_) : rows_; }

  // Leaves out the rows whose `labels`, int32 [N * R, L], are all negative.
  absl::Status DropUnlabelled(const Tensor& labels);

  // From [N * R, ...] to [U, ...], of any type. U may be 0.
  absl::StatusOr<Tensor> Pack(const Tensor& rows) const;
  // The way back, with zeros in the rows that were left out.
  absl::StatusOr<Tensor> Unpack(const Tensor& packed) const;

 private:
  UsedRows(int64_t images, int64_t capacity)
      : rows_(images * capacity), capacity_(capacity) {}

  int64_t rows_;
  int64_t capacity_;
  // Unset on a device.
  std::optional<std::vector<int64_t>> used_;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_USED_ROWS_H_
