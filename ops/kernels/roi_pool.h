// Where RoI max pooling looks, and what it gives for one bin of one channel.

#ifndef FRCNN_OPS_KERNELS_ROI_POOL_H_
#define FRCNN_OPS_KERNELS_ROI_POOL_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/activations.h"
#include "frcnn/ops/kernels/team.h"
#include "frcnn/ops/roi_pool.h"

namespace frcnn {

// The batch index and four corners.
inline constexpr int64_t kRoiColumns = 5;

struct CellRange {
  int begin = 0;
  int end = 0;

  FRCNN_HOST_DEVICE bool empty() const { return end <= begin; }
};

// One side of a region, on a map that has `cells` cells along it.
class BinAxis {
 public:
  // `low` and `high` are in cells, unrounded.
  FRCNN_HOST_DEVICE BinAxis(float low, float high, int bins, int cells) {
    if (std::isnan(low) || std::isnan(high)) return;
    cells_ = cells;
    start_ = Nearest(low);
    bin_ = Greater(static_cast<float>(Nearest(high) - start_ + 1), 1) / bins;
  }

  FRCNN_HOST_DEVICE CellRange Cells(int bin) const {
    return {OnMap(std::floor(bin * bin_)), OnMap(std::ceil((bin + 1) * bin_))};
  }

 private:
  FRCNN_HOST_DEVICE static int Nearest(float position) {
    // Keeps the arithmetic on an absurd region within an int.
    constexpr float kFar = 1e9f;
    return static_cast<int>(std::round(Lesser(Greater(position, -kFar), kFar)));
  }

  FRCNN_HOST_DEVICE int OnMap(float offset) const {
    const int cell = start_ + static_cast<int>(offset);
    return cell < 0 ? 0 : cell < cells_ ? cell : cells_;
  }

  int cells_ = 0;
  int start_ = 0;
  float bin_ = 0;
};

// The checked sizes of one call.
struct RoiPoolShape {
  RoiPoolOptions options;
  int images;
  int height;
  int width;
  int channels;

  FRCNN_HOST_DEVICE int64_t Bins() const {
    return int64_t{options.height} * options.width;
  }

  FRCNN_HOST_DEVICE int CellStride() const {
    return options.feature_layout == Layout::kNhwc ? channels : 1;
  }
  FRCNN_HOST_DEVICE int ChannelStride() const {
    return options.feature_layout == Layout::kNhwc ? 1 : height * width;
  }
  // `cell` is y * width + x.
  FRCNN_HOST_DEVICE int32_t FeatureIndex(int image, int cell,
                                         int channel) const {
    return image * height * width * channels + cell * CellStride() +
           channel * ChannelStride();
  }

  // `roi` is a row of kRoiColumns.
  FRCNN_HOST_DEVICE BinAxis Rows(const float* roi) const {
    return {roi[2] * options.spatial_scale, roi[4] * options.spatial_scale,
            options.height, height};
  }
  FRCNN_HOST_DEVICE BinAxis Columns(const float* roi) const {
    return {roi[1] * options.spatial_scale, roi[3] * options.spatial_scale,
            options.width, width};
  }
};

// An item is an element of the result. The tests hold the tuned CPU pass to it.
struct RoiPoolKernel {
  RoiPoolShape shape;
  Activations features;
  const float* rois;
  Activations values;
  // May be null.
  int32_t* argmax;

  FRCNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t bins = shape.Bins();
    const bool channels_last = shape.options.pooled_layout == Layout::kNhwc;
    const int channel = (channels_last ? i : i / bins) % shape.channels;
    const int bin = (channels_last ? i / shape.channels : i) % bins;
    const float* roi = rois + i / (bins * shape.channels) * kRoiColumns;
    const CellRange rows = shape.Rows(roi).Cells(bin / shape.options.width);
    const CellRange columns =
        shape.Columns(roi).Cells(bin % shape.options.width);

    float best = 0;
    int32_t where = -1;
    if (!rows.empty() && !columns.empty()) {
      const int image = static_cast<int>(roi[0]);
      best = -INFINITY;
      where = shape.FeatureIndex(
          image, rows.begin * shape.width + columns.begin, channel);
      for (int y = rows.begin; y < rows.end; ++y) {
        for (int x = columns.begin; x < columns.end; ++x) {
          const int32_t index =
              shape.FeatureIndex(image, y * shape.width + x, channel);
          if (const float value = features.Get(index); value > best) {
            best = value;
            where = index;
          }
        }
      }
    }
    values.Set(i, best);
    if (argmax != nullptr) argmax[i] = where;
  }
};

// An item is an element of the pooled gradient.
struct RoiPoolBackwardKernel {
  static constexpr bool kScatters = true;

  Activations gradient;
  const int32_t* argmax;
  float* sums;
  int64_t size;

  FRCNN_HOST_DEVICE void operator()(int64_t i) const {
    if (argmax[i] >= 0 && argmax[i] < size)
      AtomicAdd(sums + argmax[i], gradient.Get(i));
  }
};

// Turns sets into rows of kRoiColumns, in which each frame is an image of its
// own. An item is a row.
struct IndexRoisKernel {
  BoxView sets;
  float* rois;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int t = item % sets.frames;
    const int64_t n = item / sets.frames / sets.capacity;
    const int64_t i = item / sets.frames % sets.capacity;
    const Box box = i < sets.Count(n) ? ToInclusive(sets.At(n, i)[t])
                                      : Box{NAN, NAN, NAN, NAN};
    float* row = rois + item * kRoiColumns;
    row[0] = n * sets.frames + t;
    row[1] = box.x1;
    row[2] = box.y1;
    row[3] = box.x2;
    row[4] = box.y2;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_ROI_POOL_H_
