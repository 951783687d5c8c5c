// Sorts each image's candidates on a device. All images share one sort, with
// the image in the keys' high bits: that uses the whole GPU, where a segmented
// sort would give each image one block.

#ifndef FRCNN_OPS_INTERNAL_SORT_ROWS_H_
#define FRCNN_OPS_INTERNAL_SORT_ROWS_H_

#include <bit>
#include <cstdint>

#include "frcnn/ops/accelerator.h"
#include "frcnn/ops/kernels/sort_keys.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Both are [N, M].
struct SortedRows {
  // uint64: (image << Key::kBits) | key, ascending.
  Tensor keys;
  // int32: the candidate of each, where the lower wins a tie.
  Tensor indices;
};

template <typename Key>
SortedRows SortRows(Device* device, const Key& key, int64_t images,
                    int64_t length) {
  const auto allocate = [&] {
    return SortedRows{Tensor::Empty({images, length}, DType::kUInt64, device),
                      Tensor::Empty({images, length}, DType::kInt32, device)};
  };
  const SortedRows unsorted = allocate();
  SortedRows sorted = allocate();
  if (images * length == 0) return sorted;
  uint64_t* keys = unsorted.keys.address<uint64_t>();
  int32_t* indices = unsorted.indices.address<int32_t>();
  device->Launch(SortKeysKernel<Key>{key, length, keys, indices},
                 images * length);
  Accelerator::Of(device).Sort(
      {.count = images * length,
       .bits = Key::kBits + 64 -
               std::countl_zero(static_cast<uint64_t>(images - 1)),
       .keys = keys,
       .values = indices,
       .sorted_keys = sorted.keys.address<uint64_t>(),
       .sorted_values = sorted.indices.address<int32_t>()});
  return sorted;
}

}  // namespace frcnn

#endif  // FRCNN_OPS_INTERNAL_SORT_ROWS_H_
