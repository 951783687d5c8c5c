#include "frcnn/anchors/anchor_grid.h"

#include <algorithm>
#include <cmath>

#include "frcnn/base/status.h"
#include "frcnn/geometry/box.h"
#include "frcnn/ops/tile_boxes.h"

namespace frcnn {
namespace {

std::vector<float> AspectRatios(const AnchorOptions& options) {
  if (options.aspect_ratios().empty()) return {0.5f, 1, 2};
  return {options.aspect_ratios().begin(), options.aspect_ratios().end()};
}

std::vector<float> Sizes(const AnchorOptions& options, int level) {
  if (options.levels().empty()) return {std::ldexp(32.0f, level)};
  return {options.levels(level).sizes().begin(),
          options.levels(level).sizes().end()};
}

// The anchor of the top-left cell. Both styles round halves to even, and no
// side rounds to nothing.
Box BaseAnchor(AnchorOptions::Style style, float size, float ratio,
               float stride) {
  const auto round = [](float length) {
    return Greater(std::nearbyint(length), 1);
  };
  if (style == AnchorOptions::TORCHVISION) {
    const float x = round(1 / std::sqrt(ratio) * size / 2);
    const float y = round(std::sqrt(ratio) * size / 2);
    return {-x, -y, x, y};
  }
  const float cell_width = round(std::sqrt(stride * stride / ratio));
  const float x = cell_width * size / stride / 2;
  const float y = round(cell_width * ratio) * size / stride / 2;
  return Shift({-x, -y, x, y}, stride / 2, stride / 2);
}

constexpr int64_t kMaxPerCell = 4096;

// Appends to `tubes` all that start with `begun`, until there are too many.
void ExtendTubes(AnchorOptions::Tubes style, int boxes, int frames,
                 std::vector<int>& begun,
                 std::vector<std::vector<int>>& tubes) {
  if (std::ssize(begun) == frames) return tubes.push_back(begun);
  for (int box = 0; box < boxes && std::ssize(tubes) <= kMaxPerCell; ++box) {
    if (!begun.empty()) {
      if (style == AnchorOptions::REPEAT && box != begun.back()) continue;
      if (style == AnchorOptions::COMBINATIONS && box < begun.back()) continue;
      if (style == AnchorOptions::PERMUTATIONS &&
          std::ranges::count(begun, box) > 0)
        continue;
    }
    begun.push_back(box);
    ExtendTubes(style, boxes, frames, begun, tubes);
    begun.pop_back();
  }
}

// Each of a cell's tubes, as the number of its box in each frame.
std::vector<std::vector<int>> CellTubes(const AnchorOptions& options,
                                        int frames) {
  std::vector<int> begun;
  std::vector<std::vector<int>> tubes;
  ExtendTubes(options.tubes(),
              AspectRatios(options).size() * Sizes(options, 0).size(), frames,
              begun, tubes);
  return tubes;
}

// [A * T, 4].
Tensor CellAnchors(const AnchorOptions& options, int level, float stride,
                   int frames) {
  std::vector<Box> boxes;
  for (const float ratio : AspectRatios(options)) {
    for (const float size : Sizes(options, level))
      boxes.push_back(BaseAnchor(options.style(), size, ratio, stride));
  }
  std::vector<float> corners;
  for (const std::vector<int>& tube : CellTubes(options, frames)) {
    for (const int number : tube) {
      const Box& box = boxes[number];
      corners.insert(corners.end(), {box.x1, box.y1, box.x2, box.y2});
    }
  }
  return Tensor::Of<float>({std::ssize(corners) / 4, 4}, corners);
}

}  // namespace

absl::StatusOr<int> AnchorsPerCell(const AnchorOptions& options,
                                   int level_count, int frames) {
  FRCNN_REQUIRE(frames > 0, "anchors need at least one frame");
  FRCNN_REQUIRE(level_count > 0, "anchors need a feature map");
  FRCNN_REQUIRE(
      options.levels().empty() || options.levels_size() == level_count,
      "anchor sizes are given for ", options.levels_size(),
      " levels, but there are ", level_count, " feature maps");
  const std::vector<float> ratios = AspectRatios(options);
  for (const float ratio : ratios) {
    FRCNN_REQUIRE(ratio > 0 && std::isfinite(ratio),
                  "anchor aspect_ratios must be positive, not ", ratio);
  }
  const size_t size_count = Sizes(options, 0).size();
  for (int level = 0; level < level_count; ++level) {
    const std::vector<float> sizes = Sizes(options, level);
    FRCNN_REQUIRE(!sizes.empty() && sizes.size() == size_count,
                  "all levels must have the same number of anchor sizes, and "
                  "at least one");
    for (const float size : sizes) {
      FRCNN_REQUIRE(size > 0 && std::isfinite(size),
                    "anchor sizes must be positive, not ", size);
    }
  }
  const int64_t boxes = ratios.size() * size_count;
  FRCNN_REQUIRE(
      options.tubes() != AnchorOptions::PERMUTATIONS || boxes >= frames,
      "tubes: PERMUTATIONS needs as many anchors in a cell as frames");
  const int64_t tubes =
      boxes > kMaxPerCell ? boxes : std::ssize(CellTubes(options, frames));
  FRCNN_REQUIRE(tubes <= kMaxPerCell, "a cell may have at most ", kMaxPerCell,
                " anchors");
  return static_cast<int>(tubes);
}

absl::StatusOr<AnchorGrid> MakeAnchorGrid(
    const AnchorOptions& options, int64_t padded_height, int64_t padded_width,
    const std::vector<AnchorLevel>& levels, int frames, Device* device) {
  AnchorGrid grid{.levels = levels, .offsets = {0}};
  FRCNN_ASSIGN_OR_RETURN(grid.per_cell,
                         AnchorsPerCell(options, std::ssize(levels), frames));
  for (const AnchorLevel& level : levels) {
    FRCNN_REQUIRE(level.height > 0 && level.height <= padded_height &&
                      level.width > 0 && level.width <= padded_width &&
                      level.stride > 0,
                  "a feature map of ", level.height, "x", level.width,
                  " and stride ", level.stride, " does not suit an image of ",
                  padded_height, "x", padded_width);
    grid.offsets.push_back(grid.offsets.back() +
                           level.height * level.width * grid.per_cell);
  }

  const int64_t count = grid.offsets.back();
  grid.boxes = Tensor::Empty(
      frames == 1 ? Shape{1, count, 4} : Shape{1, count, frames, 4},
      DType::kFloat32, device);
  for (int l = 0; l < std::ssize(levels); ++l) {
    const AnchorLevel& level = levels[l];
    const int64_t stride_y =
        options.nominal_stride() ? level.stride : padded_height / level.height;
    const int64_t stride_x =
        options.nominal_stride() ? level.stride : padded_width / level.width;
    const Tensor part =
        grid.boxes[0].Slice(grid.offsets[l], grid.offsets[l + 1]);
    FRCNN_RETURN_IF_ERROR(
        TileBoxes(CellAnchors(options, l, level.stride, frames).To(device),
                  stride_y, stride_x,
                  part.Reshaped({level.height, level.width,
                                 int64_t{grid.per_cell} * frames, 1, 4})));
  }
  return grid;
}

}  // namespace frcnn
