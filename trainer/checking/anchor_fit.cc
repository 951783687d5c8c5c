#include "frcnn/trainer/checking/anchor_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/geometry/box.h"
#include "frcnn/sampling/preprocessor.h"

namespace frcnn {
namespace {

struct Measured {
  const roidb::Image* image;
  int label;
  Box box;
  float best_iou = 0;

  double side() const { return std::sqrt(box.area()); }
};

// Each shape of anchor fits best in a cell next to the box's centre.
float BestIou(const AnchorGrid& grid, ImageSize padded, const Box& box) {
  const float* corners = grid.boxes.values<float>().data();
  float best = 0;
  for (size_t l = 0; l < grid.levels.size(); ++l) {
    const AnchorLevel& level = grid.levels[l];
    const auto near = [](float from, float to, int64_t cells, int side) {
      const auto cell = static_cast<int64_t>((from + to) / 2 * cells / side);
      return std::pair(std::max<int64_t>(cell - 1, 0),
                       std::min(cell + 3, cells));
    };
    const auto [left, right] = near(box.x1, box.x2, level.width, padded.width);
    const auto [top, bottom] =
        near(box.y1, box.y2, level.height, padded.height);
    for (int64_t y = top; y < bottom; ++y) {
      const float* row =
          corners + 4 * (grid.offsets[l] + y * level.width * grid.per_cell);
      for (int64_t i = 4 * left * grid.per_cell; i < 4 * right * grid.per_cell;
           i += 4)
        best = std::max(best,
                        Iou(box, {row[i], row[i + 1], row[i + 2], row[i + 3]}));
    }
  }
  return best;
}

// `objects` are in order of size.
ObjectSizes Summarise(std::span<const Measured* const> objects) {
  constexpr std::array kQuantiles = {0.0, 0.1, 0.5, 0.9, 1.0};
  ObjectSizes sizes = {.objects = std::ssize(objects)};
  if (objects.empty()) return sizes;
  for (size_t i = 0; i < kQuantiles.size(); ++i)
    sizes.sides[i] =
        objects[std::lround(kQuantiles[i] * (sizes.objects - 1))]->side();
  for (const Measured* object : objects) {
    sizes.covered += object->best_iou >= kCoveredIou;
    sizes.mean_iou += object->best_iou;
  }
  sizes.covered /= sizes.objects;
  sizes.mean_iou /= sizes.objects;
  return sizes;
}

// Those whose best anchor would be background, were it not their best.
void ReportMisfits(std::span<const Measured* const> objects,
                   const ModelConfig& config, Findings& findings) {
  const AnchorOptions& anchors = config.rpn().anchors();
  const double smallest_anchor =
      anchors.levels().empty() ? 32
                               : std::ranges::min(anchors.levels(0).sizes());
  const double limit = config.rpn().targets().negative_iou();
  Tally small, other;
  std::vector<double> small_sides;
  for (const Measured* object : objects) {
    if (object->best_iou >= limit) continue;
    const bool is_small = object->side() < smallest_anchor;
    if (is_small) small_sides.push_back(object->side());
    (is_small ? small : other)
        .AddFile(object->image->path(),
                 absl::StrFormat("%.3gx%.3g after resizing",
                                 object->box.width(), object->box.height()));
  }
  constexpr std::string_view kStillTrained =
      "Each still trains its best anchor, but is hard to find. ";
  if (!small_sides.empty()) {
    // A box of this share of an anchor's side overlaps it by half.
    const double factor = std::sqrt(kCoveredIou) * smallest_anchor /
                          small_sides[small_sides.size() / 2];
    const double size = 32 * std::ceil(std::max(factor, 1.25) *
                                       config.preprocess().short_side() / 32);
    small.Report(
        "Found", "object", "too small for any anchor",
        absl::StrCat(kStillTrained, "If they matter, train with --size=", size,
                     ", or cut the images into tiles"),
        findings);
  }
  other.Report(
      "Found", "object", "too thin or large for any anchor",
      absl::StrCat(kStillTrained,
                   "If they matter, add to model.rpn.anchors with --set"),
      findings);
}

}  // namespace

absl::StatusOr<AnchorGrid> AnchorsFor(const ModelConfig& config,
                                      std::span<const int> strides,
                                      ImageSize padded, int frames) {
  std::vector<AnchorLevel> maps;
  for (const int stride : strides)
    maps.push_back({CeilDiv(padded.height, stride),
                    CeilDiv(padded.width, stride), stride});
  return MakeAnchorGrid(config.rpn().anchors(), padded.height, padded.width,
                        maps, frames);
}

absl::StatusOr<AnchorFit> MeasureAnchorFit(const roidb::Roidb& roidb,
                                           const ModelConfig& config,
                                           std::span<const int> strides) {
  FRCNN_ASSIGN_OR_RETURN(const Preprocessor preprocessor,
                         Preprocessor::Create(config.preprocess()));
  std::map<std::pair<int, int>, std::vector<Measured>> by_padded_size;
  for (const roidb::Image& image : roidb.images()) {
    const ImageTransform transform =
        preprocessor.TestTransform({image.width(), image.height()});
    const ImageSize padded = preprocessor.PaddedSize({&transform, 1});
    for (const roidb::Object& object : image.objects()) {
      if (object.crowd() || object.difficult()) continue;
      const roidb::Box box = transform.Apply(object.box());
      by_padded_size[{padded.width, padded.height}].push_back(
          {&image, object.label(),
           Box(box.x1(), box.y1(), box.x2(), box.y2())});
    }
  }
  std::vector<const Measured*> all;
  for (auto& [size, objects] : by_padded_size) {
    for (const Measured& object : objects) all.push_back(&object);
    if (!config.has_rpn()) continue;
    const ImageSize padded = {size.first, size.second};
    FRCNN_ASSIGN_OR_RETURN(const AnchorGrid grid,
                           AnchorsFor(config, strides, padded));
    ParallelForRanges(
        std::ssize(objects), 1024, [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i)
            objects[i].best_iou = BestIou(grid, padded, objects[i].box);
        });
  }
  std::ranges::stable_sort(
      all, {}, [](const Measured* object) { return object->box.area(); });

  AnchorFit fit = {config.preprocess().short_side(), config.has_rpn(),
                   Summarise(all)};
  std::map<int, std::vector<const Measured*>> by_label;
  for (const Measured* object : all) by_label[object->label].push_back(object);
  for (const auto& [label, objects] : by_label)
    fit.classes[roidb.categories(label - 1).name()] = Summarise(objects);
  if (config.has_rpn()) ReportMisfits(all, config, fit.findings);
  return fit;
}

}  // namespace frcnn
