#include "frcnn/trainer/checking/batch_pictures.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <string>

#include "frcnn/anchors/anchor_targets.h"
#include "frcnn/base/status.h"
#include "frcnn/data/draw.h"
#include "frcnn/data/records.h"
#include "frcnn/models/labels.h"
#include "frcnn/sampling/preprocessor.h"
#include "frcnn/trainer/checking/anchor_fit.h"

namespace frcnn {
namespace {

// Undoes the normalising of colours.
class Palette {
 public:
  // Sees what the preprocessor makes of black and of white.
  static absl::StatusOr<Palette> Create(const PreprocessOptions& options) {
    FRCNN_ASSIGN_OR_RETURN(const Preprocessor preprocessor,
                           Preprocessor::Create(options));
    const Pixels swatch = {2, 1, {0, 0, 0, 255, 255, 255}};
    const ImageSize size = {2, 1};
    FRCNN_ASSIGN_OR_RETURN(
        const Minibatch batch,
        preprocessor.Apply(std::array{ViewOf(swatch)},
                           std::array{ImageTransform{size, size}}, size));
    Palette palette;
    palette.bgr_ = options.bgr();
    std::copy_n(batch.images.values<float>().begin(), palette.ends_.size(),
                palette.ends_.begin());
    return palette;
  }

  // Of frame `index`, counted through the whole batch.
  Pixels Restore(const Tensor& images, int64_t index) const {
    Pixels pixels = {static_cast<int>(images.dim(-2)),
                     static_cast<int>(images.dim(-3))};
    pixels.rgb.resize(size_t{3} * pixels.width * pixels.height);
    const float* values = &images.values<float>()[index * pixels.rgb.size()];
    for (size_t at = 0; at < pixels.rgb.size(); at += 3) {
      for (int c = 0; c < 3; ++c) {
        const float level =
            255 * (values[at + c] - ends_[c]) / (ends_[3 + c] - ends_[c]);
        pixels.rgb[at + (bgr_ ? 2 - c : c)] =
            std::lround(std::clamp(level, 0.0f, 255.0f));
      }
    }
    return pixels;
  }

 private:
  std::array<float, 6> ends_ = {};
  bool bgr_ = false;
};

int FramesOf(const Tensor& boxes) {
  return boxes.rank() == 4 ? static_cast<int>(boxes.dim(2)) : 1;
}

// `boxes` is [N, R, (T,) 4], and `row` counts through N and R. Plain boxes are
// the same in every frame.
roidb::Box BoxAt(const Tensor& boxes, int64_t row, int frame) {
  const int frames = FramesOf(boxes);
  const float* box =
      &boxes.values<float>()[4 * (row * frames + std::min(frame, frames - 1))];
  return MakeBox(box[0], box[1], box[2], box[3]);
}

// The mask in `slot` of the batch's [N, G, (T)], at the batch's size.
void CopyMask(const Minibatch& batch, int64_t image, int64_t slot,
              roidb::Object& object) {
  const ObjectMasks& masks = batch.masks;
  const int32_t* span = &masks.spans.values<int32_t>()[2 * slot];
  if (span[0] == span[1]) return;
  const auto changes = masks.changes.values<int32_t>().subspan(
      image * masks.changes.dim(1) + span[0], span[1] - span[0]);
  MaskWindow window;
  std::memcpy(&window,
              &masks.windows.values<int32_t>()[image * MaskWindow::kFields],
              sizeof(window));
  const int32_t* size = &batch.image_sizes.values<int32_t>()[2 * image];
  const int height = size[0], width = size[1];
  const auto is_set = [&](int x, int y) {
    if (x >= width || y >= height) return false;
    const auto original = [&](MaskWindow::Side side, bool down) {
      const auto inside = static_cast<int>(
          ((down ? y : x) + 0.5) * side.length / (down ? height : width));
      return side.start +
             (side.reversed != 0 ? side.length - 1 - inside : inside);
    };
    const int column = original(window.x, window.transposed != 0);
    const int row = original(window.y, window.transposed == 0);
    return (std::ranges::upper_bound(changes,
                                     column * window.original_height + row) -
            changes.begin()) %
               2 ==
           1;
  };
  roidb::RunLengths& runs = *object.mutable_mask()->mutable_runs();
  runs.set_height(static_cast<int>(batch.images.dim(-3)));
  runs.set_width(static_cast<int>(batch.images.dim(-2)));
  runs.add_counts(0);
  for (int x = 0; x < runs.width(); ++x) {
    for (int y = 0; y < runs.height(); ++y) {
      if (is_set(x, y) != (runs.counts_size() % 2 == 0)) runs.add_counts(0);
      ++*runs.mutable_counts()->rbegin();
    }
  }
}

// The edges of all classes, between heatmaps.
std::vector<int> AllEdges(const roidb::Roidb& roidb,
                          const ModelConfig& config) {
  std::vector<int> edges;
  const std::optional<KeypointLayout> layout = LabelsOf(config).keypoints;
  for (int c = 0; layout && c < roidb.categories_size(); ++c) {
    for (const int k : roidb.categories(c).skeleton())
      edges.push_back(k < std::ssize(layout->maps[c]) ? layout->maps[c][k]
                                                      : -1);
  }
  return edges;
}

// Ignored regions get `ignored_label`.
std::vector<roidb::Object> ObjectsOf(const Minibatch& batch, int image,
                                     int frame, int ignored_label) {
  const Objects& objects = batch.objects;
  const int frames = FramesOf(objects.boxes);
  std::vector<roidb::Object> drawn;
  for (int g = 0; g < objects.counts.values<int32_t>()[image]; ++g) {
    const int64_t row = image * objects.boxes.dim(1) + g;
    if (objects.visibility.defined() &&
        objects.visibility.values<float>()[row * frames + frame] == 0)
      continue;
    const bool ignored = objects.ignored.defined() &&
                         objects.ignored.values<uint8_t>()[row] != 0;
    roidb::Object& object = drawn.emplace_back();
    object.set_label(ignored ? ignored_label
                             : objects.labels.values<int32_t>()[row]);
    *object.mutable_box() = BoxAt(objects.boxes, row, frame);
    const int64_t slot = row * frames + frame;
    if (batch.masks.spans.defined()) CopyMask(batch, image, slot, object);
    if (batch.keypoints.defined()) {
      const int64_t count = 3 * batch.keypoints.dim(-2);
      const auto points =
          batch.keypoints.values<float>().subspan(slot * count, count);
      object.mutable_keypoints()->Assign(points.begin(), points.end());
    }
  }
  return drawn;
}

// Each has the label of the object that it is to find.
absl::StatusOr<std::vector<std::vector<roidb::Object>>> PositiveAnchors(
    const Minibatch& batch, const ModelConfig& config,
    std::span<const int> strides) {
  const ImageSize padded = {static_cast<int>(batch.images.dim(-2)),
                            static_cast<int>(batch.images.dim(-3))};
  FRCNN_ASSIGN_OR_RETURN(
      const AnchorGrid grid,
      AnchorsFor(config, strides, padded, FramesOf(batch.objects.boxes)));
  const AnchorTargetOptions& options = config.rpn().targets();
  FRCNN_ASSIGN_OR_RETURN(
      const Matches matches,
      MatchAnchors(grid, batch.objects, batch.image_sizes, options));
  FRCNN_ASSIGN_OR_RETURN(const BoxTargets sampled,
                         SampleAnchors(grid, batch.objects, batch.image_sizes,
                                       batch.random_keys, options));
  std::vector<std::vector<roidb::Object>> anchors(batch.images.dim(0));
  for (int64_t row = 0; row < sampled.labels.size(); ++row) {
    if (sampled.labels.values<int32_t>()[row] != kPositive) continue;
    const int64_t image = row / sampled.labels.dim(1);
    const int index = sampled.indices.values<int32_t>()[row];
    const int object =
        matches.objects.values<int32_t>()[image * grid.offsets.back() + index];
    roidb::Object& anchor = anchors[image].emplace_back();
    anchor.set_label(
        batch.objects.labels
            .values<int32_t>()[image * batch.objects.boxes.dim(1) + object]);
    *anchor.mutable_box() = BoxAt(grid.boxes, index, 0);
  }
  return anchors;
}

// Adds `panels`, side by side, below what `sheet` has.
void AppendRow(std::span<const Pixels> panels, Pixels& sheet) {
  const int64_t row_bytes = int64_t{3} * panels[0].width;
  sheet.width = static_cast<int>(panels.size()) * panels[0].width;
  sheet.height += panels[0].height;
  for (int y = 0; y < panels[0].height; ++y) {
    for (const Pixels& panel : panels) {
      const auto row = panel.rgb.begin() + y * row_bytes;
      sheet.rgb.insert(sheet.rgb.end(), row, row + row_bytes);
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<Pixels>> DrawBatch(const Minibatch& batch,
                                              const roidb::Roidb& roidb,
                                              const ModelConfig& config,
                                              std::span<const int> strides) {
  FRCNN_ASSIGN_OR_RETURN(const Palette palette,
                         Palette::Create(config.preprocess()));
  std::vector<std::vector<roidb::Object>> anchors;
  if (config.has_rpn()) {
    FRCNN_ASSIGN_OR_RETURN(anchors, PositiveAnchors(batch, config, strides));
  }
  std::vector<std::string> names = ClassNames(roidb);
  names.emplace_back("ignored");
  const std::vector<int> skeleton = AllEdges(roidb, config);
  const int frames =
      batch.images.rank() == 5 ? static_cast<int>(batch.images.dim(1)) : 1;
  std::vector<Pixels> sheets(batch.images.dim(0));
  for (int image = 0; image < std::ssize(sheets); ++image) {
    for (int frame = 0; frame < frames; ++frame) {
      std::vector<Pixels> panels(
          config.has_rpn() ? 2 : 1,
          palette.Restore(batch.images, int64_t{image} * frames + frame));
      // Plain boxes are the key frame's.
      if (FramesOf(batch.objects.boxes) == frames || frame == frames / 2) {
        const int tube_frame =
            std::min(frame, FramesOf(batch.objects.boxes) - 1);
        DrawObjects(ObjectsOf(batch, image, tube_frame, std::ssize(names)),
                    names, panels[0], skeleton);
        if (config.has_rpn()) DrawOutlines(anchors[image], panels[1]);
      }
      AppendRow(panels, sheets[image]);
    }
  }
  return sheets;
}

}  // namespace frcnn
