#include "frcnn/data/shapes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "absl/strings/str_format.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/random.h"
#include "frcnn/base/status.h"
#include "frcnn/data/image.h"
#include "frcnn/data/records.h"

namespace frcnn {
namespace {

constexpr std::array kClassNames = {"circle", "square", "triangle"};
constexpr std::array kKeypointNames = {"nose", "left_eye", "right_eye"};
constexpr int kCircle = 1;
constexpr int kSquare = 2;

using Colour = std::array<float, 3>;

// Successive draws from one key.
class Draws {
 public:
  explicit Draws(RandomKey key) : key_(key) {}

  uint64_t Bits() { return key_.Bits(next_++); }
  // Both ends are included.
  int Between(int low, int high) {
    return low + static_cast<int>(key_.Below(high - low + 1, next_++));
  }
  float Uniform(float low, float high) {
    return low + (high - low) * key_.Uniform(next_++);
  }
  Colour ColourIn(float low, float high) {
    return {Uniform(low, high), Uniform(low, high), Uniform(low, high)};
  }

 private:
  RandomKey key_;
  uint64_t next_ = 0;
};

struct Point {
  float x;
  float y;
};

// Fills the square with this top-left corner and side, touching all its edges.
struct Shape {
  int label;
  int x;
  int y;
  int side;
  // Pixels per frame.
  int speed_x;
  int speed_y;
  // The first frame that shows it, and the last.
  int first;
  int last;
  Colour colour;
  // Empty, or the keypoints as fractions of the side.
  std::vector<Point> face;

  Shape At(int frame) const {
    Shape moved = *this;
    moved.x += frame * speed_x;
    moved.y += frame * speed_y;
    return moved;
  }

  // Half the width at `depth`, both as fractions of the side.
  float HalfWidth(float depth) const {
    if (label == kCircle) return std::sqrt(depth * (1 - depth));
    return label == kSquare ? 0.5f : depth / 2;
  }
};

bool BarelyOverlap(const Shape& a, const Shape& b) {
  const int width = std::min(a.x + a.side, b.x + b.side) - std::max(a.x, b.x);
  const int height = std::min(a.y + a.side, b.y + b.side) - std::max(a.y, b.y);
  const int smaller = std::min(a.side, b.side);
  return 20 * std::max(width, 0) * std::max(height, 0) <= smaller * smaller;
}

// Aims at a random place in the image, but moves under a tenth of the side in a
// frame. The first shape stays throughout, so that no frame is empty.
void SetInMotion(int width, int height, int frames, bool may_vanish,
                 Draws& draws, Shape& shape) {
  const auto speed = [&](int from, int room) {
    const int limit = shape.side / 10;
    return std::clamp((draws.Between(0, room) - from) / (frames - 1), -limit,
                      limit);
  };
  shape.speed_x = speed(shape.x, width - shape.side);
  shape.speed_y = speed(shape.y, height - shape.side);
  const int fate = may_vanish ? draws.Between(0, 2) : 0;
  shape.first = fate == 1 ? draws.Between(1, frames - 1) : 0;
  shape.last = fate == 2 ? draws.Between(0, frames - 2) : frames - 1;
}

bool KeepApart(const Shape& a, const Shape& b) {
  for (int frame = std::max(a.first, b.first);
       frame <= std::min(a.last, b.last); ++frame) {
    if (!BarelyOverlap(a.At(frame), b.At(frame))) return false;
  }
  return true;
}

std::vector<Shape> PlaceShapes(int width, int height, int frames,
                               Draws& draws) {
  constexpr int kAttempts = 30;
  const int size = std::min(width, height);
  std::vector<Shape> shapes;
  for (int left = draws.Between(1, 3); left > 0; --left) {
    Shape shape{.label = draws.Between(1, kClassNames.size())};
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      shape.side = draws.Between(3 * size / 16, size / 2);
      shape.x = draws.Between(0, width - shape.side);
      shape.y = draws.Between(0, height - shape.side);
      if (frames > 1)
        SetInMotion(width, height, frames, !shapes.empty(), draws, shape);
      if (std::ranges::all_of(shapes, [&](const Shape& other) {
            return KeepApart(shape, other);
          })) {
        shapes.push_back(shape);
        break;
      }
    }
  }
  return shapes;
}

// Fits inside every shape, and varies so that the box does not give it away.
// The face looks at the viewer, so its left eye is on the right.
std::vector<Point> PlaceFace(Draws& draws) {
  const Point nose = {draws.Uniform(0.35f, 0.65f), draws.Uniform(0.76f, 0.86f)};
  const auto eye = [&](float side) {
    return Point{0.5f + side * draws.Uniform(0.09f, 0.17f),
                 draws.Uniform(0.48f, 0.62f)};
  };
  return {nose, eye(1), eye(-1)};
}

// `base` under a plaid of two slow waves.
void PaintBackground(const Colour& base, Draws& draws, Pixels& pixels) {
  const auto wave = [&](int length) {
    const Colour amplitude = draws.ColourIn(-14, 14);
    const float step = draws.Uniform(4, 30) / length;
    const float phase = draws.Uniform(0, 7);
    std::vector<Colour> values(length);
    for (int i = 0; i < length; ++i) {
      const float level = std::sin(phase + step * i);
      for (int c = 0; c < 3; ++c) values[i][c] = amplitude[c] * level;
    }
    return values;
  };
  const std::vector<Colour> rows = wave(pixels.height);
  const std::vector<Colour> columns = wave(pixels.width);
  for (const Colour& row : rows) {
    for (const Colour& column : columns) {
      for (int c = 0; c < 3; ++c)
        pixels.rgb.push_back(
            static_cast<uint8_t>(base[c] + row[c] + column[c]));
    }
  }
}

// At least `margin` from black and from white.
Colour ContrastingColour(const Colour& base, float margin, Draws& draws) {
  while (true) {
    const Colour colour = draws.ColourIn(margin, 255 - margin);
    if (std::hypot(colour[0] - base[0], colour[1] - base[1],
                   colour[2] - base[2]) > 110)
      return colour;
  }
}

// Each pixel takes a colour by the share of it that is covered.
void PaintShape(const Shape& shape, Pixels& pixels) {
  constexpr Colour kNose = {10, 10, 10}, kEye = {245, 245, 245};
  const float side = shape.side;
  for (int y = 0; y < shape.side; ++y) {
    const float half_width = side * shape.HalfWidth((y + 0.5f) / side);
    uint8_t* pixel =
        &pixels.rgb[size_t{3} * ((shape.y + y) * pixels.width + shape.x)];
    const auto paint = [&](const Colour& colour, float depth) {
      const float cover = std::clamp(depth + 0.5f, 0.0f, 1.0f);
      for (int c = 0; c < 3; ++c)
        pixel[c] =
            static_cast<uint8_t>(pixel[c] + cover * (colour[c] - pixel[c]));
    };
    for (int x = 0; x < shape.side; ++x, pixel += 3) {
      paint(shape.colour, half_width - std::abs(x + 0.5f - side / 2));
      for (size_t k = 0; k < shape.face.size(); ++k) {
        paint(k == 0 ? kNose : kEye,
              0.065f * side - std::hypot(x + 0.5f - shape.face[k].x * side,
                                         y + 0.5f - shape.face[k].y * side));
      }
    }
  }
}

// Colours leave room for this, so it never wraps around.
void AddNoise(Draws& draws, Pixels& pixels) {
  uint64_t bits = 0;
  for (size_t i = 0; i < pixels.rgb.size(); ++i, bits >>= 4) {
    if (i % 16 == 0) bits = draws.Bits();
    pixels.rgb[i] += static_cast<int>(bits & 15) - 8;
  }
}

roidb::Polygon Outline(const Shape& shape) {
  roidb::Polygon polygon;
  const auto add = [&](double x, double y) {
    polygon.add_points(shape.x + x * shape.side);
    polygon.add_points(shape.y + y * shape.side);
  };
  if (shape.label == kCircle) {
    constexpr int kCorners = 32;
    for (int i = 0; i < kCorners; ++i) {
      const double angle = 2 * std::numbers::pi * i / kCorners;
      add((1 + std::cos(angle)) / 2, (1 + std::sin(angle)) / 2);
    }
    return polygon;
  }
  const double top = shape.HalfWidth(0);
  add(0.5 - top, 0);
  if (top > 0) add(0.5 + top, 0);
  add(1, 1);
  add(0, 1);
  return polygon;
}

void Describe(const Shape& shape, bool with_mask, roidb::Object& object) {
  object.set_label(shape.label);
  *object.mutable_box() =
      MakeBox(shape.x, shape.y, shape.x + shape.side, shape.y + shape.side);
  if (with_mask) *object.mutable_mask()->add_polygons() = Outline(shape);
  for (const Point& point : shape.face) {
    object.add_keypoints(shape.x + point.x * shape.side);
    object.add_keypoints(shape.y + point.y * shape.side);
    object.add_keypoints(2);
  }
}

// All frames of a sequence have the same `key`, and so draw the same scene.
absl::Status Generate(const ShapesOptions& options, RandomKey key,
                      roidb::Image& image) {
  Draws draws(key);
  const int size = options.size;
  const int stretch = draws.Between(-size / 4, size / 4);
  Pixels pixels{size + std::max(stretch, 0), size + std::max(-stretch, 0)};
  pixels.rgb.reserve(size_t{3} * pixels.width * pixels.height);
  const Colour base = draws.ColourIn(40, 215);
  PaintBackground(base, draws, pixels);
  int track = 0;
  for (Shape& shape :
       PlaceShapes(pixels.width, pixels.height, options.frames, draws)) {
    ++track;
    shape.colour = ContrastingColour(base, options.keypoints ? 50 : 10, draws);
    if (options.keypoints) shape.face = PlaceFace(draws);
    if (image.frame() < shape.first || image.frame() > shape.last) continue;
    shape = shape.At(image.frame());
    PaintShape(shape, pixels);
    roidb::Object& object = *image.add_objects();
    Describe(shape, options.masks, object);
    if (image.has_sequence()) object.set_track(track);
  }
  if (image.frame() > 0)
    draws = Draws(RandomKey(draws.Bits()).Fork(image.frame()));
  AddNoise(draws, pixels);
  image.set_width(pixels.width);
  image.set_height(pixels.height);
  FRCNN_ASSIGN_OR_RETURN(*image.mutable_encoded(),
                         EncodeUncompressedPng(pixels));
  image.set_content_hash(HashBytes(image.encoded()));
  return absl::OkStatus();
}

}  // namespace

std::optional<ShapesOptions> BuiltInShapes(std::string_view name,
                                           ShapesOptions options) {
  constexpr int kVideoFrames = 8;
  if (name == "shapes_masks") {
    options.masks = true;
  } else if (name == "shapes_keypoints") {
    options.keypoints = true;
  } else if (name == "shapes_video") {
    options.masks = options.keypoints = true;
    if (options.frames == 1) options.frames = kVideoFrames;
  } else if (name != "shapes") {
    return std::nullopt;
  }
  return options;
}

absl::StatusOr<roidb::Roidb> GenerateShapes(const ShapesOptions& options,
                                            ShapesSplit split) {
  const bool train = split == ShapesSplit::kTrain;
  const int count = train ? options.train_images : options.val_images;
  FRCNN_REQUIRE(count > 0, "the shapes need at least one image, not ", count);
  FRCNN_REQUIRE(options.size >= 32 && options.size <= 4096,
                "the shapes' image size must be from 32 to 4096, not ",
                options.size);
  FRCNN_REQUIRE(options.frames > 0, "a sequence needs at least one frame, not ",
                options.frames);
  roidb::Roidb roidb;
  for (const char* name : kClassNames) {
    roidb::Category& category = *roidb.add_categories();
    category.set_name(name);
    category.mutable_id()->set_number(roidb.categories_size());
    if (!options.keypoints) continue;
    category.mutable_keypoint_names()->Assign(kKeypointNames.begin(),
                                              kKeypointNames.end());
    for (const int point : {0, 1, 0, 2}) category.add_skeleton(point);
  }
  for (int i = 0; i < count; ++i) {
    roidb::Image& image = *roidb.add_images();
    image.mutable_id()->set_number(i + 1);
    image.set_path(
        absl::StrFormat("shapes_%s_%04d.png", train ? "train" : "val", i + 1));
    if (options.frames == 1) continue;
    image.set_sequence(absl::StrFormat("%s_%04d", train ? "train" : "val",
                                       i / options.frames + 1));
    image.set_frame(i % options.frames);
  }
  const RandomKey key =
      RandomKey(options.seed).Fork(Purpose::kShapes).Fork(train ? 0 : 1);
  std::vector<absl::Status> statuses(count);
  ParallelFor(count, [&](int64_t i) {
    statuses[i] = Generate(options, key.Fork(i / options.frames),
                           *roidb.mutable_images(i));
  });
  for (const absl::Status& status : statuses) FRCNN_RETURN_IF_ERROR(status);
  return roidb;
}

}  // namespace frcnn
