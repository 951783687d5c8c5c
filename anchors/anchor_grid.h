// The anchors of a padded batch: A reference boxes at each cell of each map.
//
//   absl::StatusOr<AnchorGrid> grid = MakeAnchorGrid(
//       AnchorOptions(), 480, 640, {{.height = 30, .width = 40, .stride =
//       16}});

#ifndef FRCNN_ANCHORS_ANCHOR_GRID_H_
#define FRCNN_ANCHORS_ANCHOR_GRID_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/anchors/anchors.pb.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// One feature map.
struct AnchorLevel {
  int64_t height = 0;
  int64_t width = 0;
  // The network's: image pixels to a cell.
  int64_t stride = 0;
};

struct AnchorGrid {
  // [1, M, (T,) 4], the same for every image. Anchor a of cell (y, x) of level
  // l has the index offsets[l] + (y * width + x) * A + a. Within a cell, sizes
  // change faster than aspect ratios.
  Tensor boxes;
  std::vector<AnchorLevel> levels;
  // One more than there are levels; the last is M.
  std::vector<int64_t> offsets;
  // A.
  int per_cell = 0;
};

// A, or an error if `options` are invalid or do not suit `level_count` maps.
absl::StatusOr<int> AnchorsPerCell(const AnchorOptions& options,
                                   int level_count, int frames = 1);

// With more than one frame, anchors are tubes, as `options.tubes()` says.
absl::StatusOr<AnchorGrid> MakeAnchorGrid(
    const AnchorOptions& options, int64_t padded_height, int64_t padded_width,
    const std::vector<AnchorLevel>& levels, int frames = 1,
    Device* device = nullptr);

}  // namespace frcnn

#endif  // FRCNN_ANCHORS_ANCHOR_GRID_H_
