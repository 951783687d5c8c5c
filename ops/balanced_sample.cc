#include "frcnn/ops/balanced_sample.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/smallest.h"
#include "frcnn/ops/internal/sort_rows.h"
#include "frcnn/ops/kernels/balanced_sample.h"

namespace frcnn {
namespace {

// Writes up to `quota` indices of the wanted kind to `out`; returns their end.
int32_t* Draw(std::span<const int32_t> labels, bool positive, int64_t quota,
              RandomKey key, int32_t* out) {
  Smallest<std::pair<uint64_t, int32_t>> drawn(quota);
  for (int32_t i = 0; i < std::ssize(labels); ++i) {
    if (positive ? labels[i] > 0 : labels[i] == 0)
      drawn.Offer({key.Bits(i), i});
  }
  int32_t* end = out;
  for (const auto& [priority, index] : std::move(drawn).Take()) *end++ = index;
  std::sort(out, end);
  return end;
}

Selection SampleOnDevice(const Tensor& labels, int64_t size, int64_t quota,
                         const Tensor& random_keys, Purpose purpose) {
  const int64_t images = labels.dim(0);
  const int64_t length = labels.dim(1);
  const SortedRows sorted =
      SortRows(labels.device(),
               SampleKey{labels.address<int32_t>(), length,
                         random_keys.address<uint64_t>(), purpose},
               images, length);
  Selection sample{labels.NewEmpty({images, size}), labels.NewEmpty({images})};
  labels.device()->Launch(
      TakeSampleKernel{sorted.keys.address<uint64_t>(),
                       sorted.indices.address<int32_t>(), length, size, quota,
                       sample.indices.address<int32_t>(),
                       sample.counts.address<int32_t>()},
      images * size);
  return sample;
}

}  // namespace

absl::StatusOr<Selection> BalancedSample(const Tensor& labels, int size,
                                         double positive_fraction,
                                         const Tensor& random_keys,
                                         Purpose purpose, bool round_quota) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(labels, "labels", {kAnyLength, kAnyLength}, DType::kInt32));
  const int64_t images = labels.dim(0);
  FRCNN_RETURN_IF_ERROR(
      RequireShape(random_keys, "random_keys", {images}, DType::kUInt64));
  FRCNN_REQUIRE(size > 0, "the number of samples must be positive, not ", size);
  FRCNN_REQUIRE(positive_fraction >= 0 && positive_fraction <= 1,
                "the fraction of positive samples must be from 0 to 1, not ",
                positive_fraction);

  const double share = size * positive_fraction;
  const int64_t quota = round_quota ? std::nearbyint(share) : std::floor(share);
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({labels, random_keys}));
  if (device) return SampleOnDevice(labels, size, quota, random_keys, purpose);
  Selection sample{Tensor::Full<int32_t>({images, size}, -1),
                   Tensor::Empty({images}, DType::kInt32)};
  ParallelFor(images, [&](int64_t n) {
    const RandomKey key =
        RandomKey(random_keys.data<uint64_t>()[n]).Fork(purpose);
    const std::span<const int32_t> row = labels[n].values<int32_t>();
    int32_t* const begin = sample.indices[n].data<int32_t>();
    int32_t* end = Draw(row, /*positive=*/true, quota, key, begin);
    end = Draw(row, /*positive=*/false, size - (end - begin), key, end);
    sample.counts.data<int32_t>()[n] = end - begin;
  });
  return sample;
}

}  // namespace frcnn
