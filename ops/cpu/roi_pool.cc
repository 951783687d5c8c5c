// Bins are pooled channels last, a few vectors of channels at a time. The other
// layouts are transposed on the way in or, one region at a time, on the way
// out.

#include "frcnn/ops/cpu/roi_pool.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/roi_pool.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/roi_pool.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {

using Ints = hn::RebindToSigned<Floats>;
inline constexpr Ints kInts;

// to[j][i] = from[i][j], for a matrix of `rows` x `columns` whose rows are
// `from_stride` apart. It only moves bits, so it serves int32 too.
HWY_FLATTEN void TransposeMatrix(const float* from, int64_t from_stride,
                                 int64_t rows, int64_t columns, float* to) {
  ForEachVector(0, columns, [&](auto across) {
    const auto move = [&](auto down) {
      Vector square[kLanes];
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kLanes; ++i)
        square[i] = across.Load(
            from + (down.offset + std::min(i, down.lanes - 1)) * from_stride);
      Transpose(square);
      HWY_UNROLL(16)
      for (int64_t j = 0; j < kLanes; ++j) {
        if (j < across.lanes)
          down.Store(square[j], to + (across.offset + j) * rows);
      }
    };
    // Stores that miss the cache leave it one at a time; prefetches overlap.
    const float* next = to + (across.offset + kLanes) * rows;
    for (int64_t i = 0; i < kLanes * rows; i += 16) hwy::Prefetch(next + i);
    if (rows < kLanes) return move(Cursor<true>{0, rows});
    // Masked stores are slow, so the last square overlaps the one before.
    for (int64_t i = 0; i < rows; i += kLanes)
      move(Cursor<false>{std::min(i, rows - kLanes), kLanes});
  });
}

// Pools kVectors vectors of channels from `c` on, the last with `lanes` lanes
// if kPartial. `features` is channels last, whatever `shape` says of argmax.
template <int kVectors, bool kPartial, bool kArgmax>
HWY_INLINE void PoolChannels(const RoiPoolShape& shape, const float* features,
                             int image, CellRange rows, CellRange columns,
                             int c, int lanes, float* values, int32_t* argmax) {
  const int depth = shape.channels;
  const int width = shape.width;
  const int cell_stride = shape.CellStride();
  const float* map =
      features + int64_t{image} * shape.height * width * depth + c;
  Vector best[kVectors];
  hn::Vec<Ints> where[kVectors];
  HWY_UNROLL(4)
  for (int i = 0; i < kVectors; ++i) {
    best[i] = hn::Set(kFloats, -INFINITY);
    where[i] =
        hn::Set(kInts, (rows.begin * width + columns.begin) * cell_stride);
  }
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int cell = y * width + columns.begin; cell < y * width + columns.end;
         ++cell) {
      const auto here = hn::Set(kInts, cell * cell_stride);
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i) {
        const Vector value = Cursor<kPartial>{i * kLanes, lanes}.Load(
            map + int64_t{cell} * depth);
        const auto higher = value > best[i];
        best[i] = hn::IfThenElse(higher, value, best[i]);
        where[i] =
            hn::IfThenElse(hn::RebindMask(kInts, higher), here, where[i]);
      }
    }
  }
  const auto lane_offsets =
      hn::Iota(kInts, 0) * hn::Set(kInts, shape.ChannelStride());
  HWY_UNROLL(4)
  for (int i = 0; i < kVectors; ++i) {
    const int first = c + i * kLanes;
    Cursor<kPartial>{first, lanes}.Store(best[i], values);
    if constexpr (kArgmax) {
      const auto index = where[i] + lane_offsets +
                         hn::Set(kInts, shape.FeatureIndex(image, 0, first));
      if constexpr (kPartial) {
        hn::StoreN(index, kInts, argmax + first, lanes);
      } else {
        hn::StoreU(index, kInts, argmax + first);
      }
    }
  }
}

// Writes one region's bins, channels last and `stride` apart.
template <bool kArgmax>
void PoolBins(const RoiPoolShape shape, const float* features, const float* roi,
              int64_t stride, float* values, int32_t* argmax) {
  const int image = static_cast<int>(roi[0]);
  const int depth = shape.channels;
  const BinAxis down = shape.Rows(roi);
  const BinAxis across = shape.Columns(roi);
  for (int y = 0; y < shape.options.height; ++y) {
    const CellRange rows = down.Cells(y);
    for (int x = 0; x < shape.options.width; ++x) {
      const CellRange columns = across.Cells(x);
      if (rows.empty() || columns.empty()) {
        std::fill_n(values, depth, 0);
        if constexpr (kArgmax) std::fill_n(argmax, depth, -1);
      } else {
        int c = 0;
        for (; c + 4 * kLanes <= depth; c += 4 * kLanes) {
          PoolChannels<4, false, kArgmax>(shape, features, image, rows, columns,
                                          c, kLanes, values, argmax);
        }
        for (; c < depth; c += kLanes) {
          PoolChannels<1, true, kArgmax>(shape, features, image, rows, columns,
                                         c, std::min<int>(kLanes, depth - c),
                                         values, argmax);
        }
      }
      values += stride;
      if constexpr (kArgmax) argmax += stride;
    }
  }
}

// Pools regions [begin, end) from channels-last `features`.
void PoolRegions(const RoiPoolShape& shape, const float* features,
                 const float* rois, int64_t begin, int64_t end,
                 const RoiPooled& pooled) {
  const int64_t depth = shape.channels;
  const int64_t size = shape.Bins() * depth;
  const bool keep_argmax = pooled.argmax.defined();
  const bool transposed = shape.options.pooled_layout == Layout::kNchw;
  // Padding keeps the bins that a transposition reads out of one cache set.
  const int64_t stride = transposed ? depth + kLanes : depth;
  const Shape scratch = {shape.Bins(), stride};
  const Tensor bin_values = transposed ? Tensor::Empty(scratch) : Tensor();
  const Tensor bin_argmax =
      transposed ? Tensor::Empty(scratch, DType::kInt32) : Tensor();
  for (int64_t r = begin; r < end; ++r) {
    float* values = pooled.values.data<float>() + r * size;
    int32_t* argmax =
        keep_argmax ? pooled.argmax.data<int32_t>() + r * size : nullptr;
    (keep_argmax
         ? PoolBins<true>
         : PoolBins<false>)(shape, features, rois + r * kRoiColumns, stride,
                            transposed ? bin_values.data<float>() : values,
                            transposed ? bin_argmax.data<int32_t>() : argmax);
    if (!transposed) continue;
    TransposeMatrix(bin_values.data<float>(), stride, shape.Bins(), depth,
                    values);
    if (keep_argmax) {
      TransposeMatrix(
          reinterpret_cast<const float*>(bin_argmax.data<int32_t>()), stride,
          shape.Bins(), depth, reinterpret_cast<float*>(argmax));
    }
  }
}

// Row `y` of an image's [C, H, W] planes, as [W, C].
void InterleaveRow(const RoiPoolShape& shape, const float* planes, int64_t y,
                   float* row) {
  TransposeMatrix(planes + y * shape.width, shape.ChannelStride(),
                  shape.channels, shape.width, row);
}

}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {

HWY_EXPORT(PoolRegions);
HWY_EXPORT(InterleaveRow);

namespace {

constexpr int64_t kRoisPerTask = 8;
constexpr int64_t kFloatsPerCacheLine = 16;
constexpr int64_t kPrefetchedBins = 4;

Tensor ChannelsLast(const Tensor& features, const RoiPoolShape& shape) {
  if (shape.options.feature_layout == Layout::kNhwc) return features;
  Tensor result =
      Tensor::Empty({shape.images, shape.height, shape.width, shape.channels});
  ParallelFor(int64_t{shape.images} * shape.height, [&](int64_t row) {
    HWY_DYNAMIC_DISPATCH(InterleaveRow)(
        shape, features[row / shape.height].data<float>(), row % shape.height,
        result.data<float>() + row * shape.width * shape.channels);
  });
  return result;
}

}  // namespace

void cpu::RoiPool(const RoiPoolShape& shape, const Tensor& features,
                  const Tensor& rois, const RoiPooled& pooled) {
  const Tensor maps = ChannelsLast(features, shape);
  ParallelForRanges(rois.dim(0), kRoisPerTask, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(PoolRegions)(shape, maps.data<float>(),
                                      rois.data<float>(), begin, end, pooled);
  });
}

absl::Status cpu::RoiPoolBackward(const Tensor& gradient, const Tensor& argmax,
                                  bool channels_last,
                                  const Tensor& feature_gradient) {
  const int64_t depth = argmax.dim(channels_last ? -1 : -3);
  // A task owns a range of channels and takes the bins in order, so it needs no
  // atomics and the sums do not depend on the cuts.
  const int64_t channel_size =
      channels_last ? 1 : argmax.dim(-2) * argmax.dim(-1);
  const int64_t grain =
      RoundUp(CeilDiv(depth, ThreadCount()), kFloatsPerCacheLine);
  std::atomic<bool> fits = true;
  ParallelForRanges(depth, grain, [&](int64_t begin, int64_t end) {
    const float* from = gradient.data<float>();
    const int32_t* indices = argmax.data<int32_t>();
    float* to = feature_gradient.data<float>();
    const int64_t limit = feature_gradient.size();
    const int64_t size = gradient.size();
    const int64_t row_size = depth * channel_size;
    // Hardware prefetching would run on into the other tasks' channels.
    const int64_t ahead = channels_last ? kPrefetchedBins * row_size : 0;
    for (int64_t row = 0; row < size; row += row_size) {
      const int64_t last = row + end * channel_size;
      for (int64_t line = row + begin * channel_size; line < last;
           line += kFloatsPerCacheLine) {
        if (line + ahead < size) {
          hwy::Prefetch(from + line + ahead);
          hwy::Prefetch(indices + line + ahead);
        }
        const int64_t line_end = std::min(line + kFloatsPerCacheLine, last);
        for (int64_t i = line; i < line_end; ++i) {
          if (static_cast<uint32_t>(indices[i]) < limit) [[likely]] {
            to[indices[i]] += from[i];
          } else if (indices[i] != -1) {
            fits = false;
          }
        }
      }
    }
  });
  FRCNN_REQUIRE(fits, "argmax points past a feature_gradient of ",
                ToString(feature_gradient.shape()));
  return absl::OkStatus();
}

}  // namespace frcnn
#endif  // HWY_ONCE
