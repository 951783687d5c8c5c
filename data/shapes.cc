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

// Fills the square with this top-left corner and side, touching all its edges.
struct Shape {
  int label;
  int x;
  int y;
  int side;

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

std::vector<Shape> PlaceShapes(int width, int height, Draws& draws) {
  constexpr int kAttempts = 30;
  const int size = std::min(width, height);
  std::vector<Shape> shapes;
  for (int left = draws.Between(1, 3); left > 0; --left) {
    Shape shape{.label = draws.Between(1, kClassNames.size())};
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      shape.side = draws.Between(3 * size / 16, size / 2);
      shape.x = draws.Between(0, width - shape.side);
      shape.y = draws.Between(0, height - shape.side);
      if (std::ranges::all_of(shapes, [&](const Shape& other) {
            return BarelyOverlap(shape, other);
          })) {
        shapes.push_back(shape);
        break;
      }
    }
  }
  return shapes;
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

Colour ContrastingColour(const Colour& base, Draws& draws) {
  while (true) {
    const Colour colour = draws.ColourIn(10, 245);
    if (std::hypot(colour[0] - base[0], colour[1] - base[1],
                   colour[2] - base[2]) > 110)
      return colour;
  }
}

// Each pixel takes the colour by the share of it that the shape covers.
void PaintShape(const Shape& shape, const Colour& colour, Pixels& pixels) {
  const float side = shape.side;
  for (int y = 0; y < shape.side; ++y) {
    const float half_width = side * shape.HalfWidth((y + 0.5f) / side);
    uint8_t* pixel =
        &pixels.rgb[size_t{3} * ((shape.y + y) * pixels.width + shape.x)];
    for (int x = 0; x < shape.side; ++x, pixel += 3) {
      const float cover = std::clamp(
          half_width + 0.5f - std::abs(x + 0.5f - side / 2), 0.0f, 1.0f);
      for (int c = 0; c < 3; ++c)
        pixel[c] =
            static_cast<uint8_t>(pixel[c] + cover * (colour[c] - pixel[c]));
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

roidb::Object Describe(const Shape& shape) {
  roidb::Object object;
  object.set_label(shape.label);
  *object.mutable_box() =
      MakeBox(shape.x, shape.y, shape.x + shape.side, shape.y + shape.side);
  roidb::Polygon& polygon = *object.mutable_mask()->add_polygons();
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
    return object;
  }
  const double top = shape.HalfWidth(0);
  add(0.5 - top, 0);
  if (top > 0) add(0.5 + top, 0);
  add(1, 1);
  add(0, 1);
  return object;
}

absl::Status Generate(int size, RandomKey key, roidb::Image& image) {
  Draws draws(key);
  const int stretch = draws.Between(-size / 4, size / 4);
  Pixels pixels{size + std::max(stretch, 0), size + std::max(-stretch, 0)};
  pixels.rgb.reserve(size_t{3} * pixels.width * pixels.height);
  const Colour base = draws.ColourIn(40, 215);
  PaintBackground(base, draws, pixels);
  for (const Shape& shape : PlaceShapes(pixels.width, pixels.height, draws)) {
    PaintShape(shape, ContrastingColour(base, draws), pixels);
    *image.add_objects() = Describe(shape);
  }
  AddNoise(draws, pixels);
  image.set_width(pixels.width);
  image.set_height(pixels.height);
  FRCNN_ASSIGN_OR_RETURN(*image.mutable_encoded(),
                         EncodeUncompressedPng(pixels));
  image.set_content_hash(HashBytes(image.encoded()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<roidb::Roidb> GenerateShapes(const ShapesOptions& options,
                                            ShapesSplit split) {
  const bool train = split == ShapesSplit::kTrain;
  const int count = train ? options.train_images : options.val_images;
  FRCNN_REQUIRE(count > 0, "the shapes need at least one image, not ", count);
  FRCNN_REQUIRE(options.size >= 32 && options.size <= 4096,
                "the shapes' image size must be from 32 to 4096, not ",
                options.size);
  roidb::Roidb roidb;
  for (const char* name : kClassNames) {
    roidb::Category& category = *roidb.add_categories();
    category.set_name(name);
    category.mutable_id()->set_number(roidb.categories_size());
  }
  for (int i = 0; i < count; ++i) {
    roidb::Image& image = *roidb.add_images();
    image.mutable_id()->set_number(i + 1);
    image.set_path(
        absl::StrFormat("shapes_%s_%04d.png", train ? "train" : "val", i + 1));
  }
  const RandomKey key =
      RandomKey(options.seed).Fork(Purpose::kShapes).Fork(train ? 0 : 1);
  std::vector<absl::Status> statuses(count);
  ParallelFor(count, [&](int64_t i) {
    statuses[i] = Generate(options.size, key.Fork(i), *roidb.mutable_images(i));
  });
  for (const absl::Status& status : statuses) FRCNN_RETURN_IF_ERROR(status);
  return roidb;
}

}  // namespace frcnn
