#include "frcnn/sampling/pack.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>
#include <vector>

#include "frcnn/data/raster.h"
#include "frcnn/data/records.h"
#include "frcnn/data/rle.h"
#include "frcnn/geometry/box.h"

namespace frcnn {
namespace {

constexpr float kLeastShareInCrop = 0.25f;

// An object in each frame, or null where it is not labelled. One is not null.
using Track = std::vector<const roidb::Object*>;

std::vector<Track> TracksOf(const roidb::Roidb& roidb,
                            const ImageSource& source) {
  const std::vector<int64_t> frames = source.tube_frames.empty()
                                          ? std::vector{source.index}
                                          : source.tube_frames;
  std::vector<Track> tracks;
  std::map<int64_t, size_t> rows;
  for (const roidb::Object& object : roidb.images(source.index).objects()) {
    if (frames.size() > 1 && object.has_track())
      rows.try_emplace(object.track(), tracks.size());
    Track& track = tracks.emplace_back();
    for (const int64_t frame : frames)
      track.push_back(frame == source.index ? &object : nullptr);
  }
  for (size_t t = 0; t < frames.size(); ++t) {
    if (frames[t] == source.index) continue;
    for (const roidb::Object& object : roidb.images(frames[t]).objects()) {
      if (!object.has_track()) continue;
      const auto [row, added] = rows.try_emplace(object.track(), tracks.size());
      if (added) tracks.emplace_back(frames.size());
      tracks[row->second][t] = &object;
    }
  }
  return tracks;
}

const roidb::Object& Nearest(const Track& track, int64_t t) {
  for (int64_t distance = 0;; ++distance) {
    for (const int64_t other : {t - distance, t + distance}) {
      if (other >= 0 && other < std::ssize(track) && track[other])
        return *track[other];
    }
  }
}

bool IsTrainedOn(const roidb::Object* object) {
  return object && !object->crowd() && !object->difficult();
}

Box Placed(const ImageSource& source, const roidb::Box& box) {
  const roidb::Box moved = source.Apply(box);
  return {static_cast<float>(moved.x1()), static_cast<float>(moved.y1()),
          static_cast<float>(moved.x2()), static_cast<float>(moved.y2())};
}

Box Bounds(const ImageSource& source) {
  return {0, 0, static_cast<float>(source.transform.resized.width),
          static_cast<float>(source.transform.resized.height)};
}

// Stores as much of `box` as any crop leaves, and says whether that is enough.
bool Store(const ImageSource& source, const roidb::Box& box, float* to) {
  const Box whole = Placed(source, box);
  const Box left = source.cropped ? Clip(whole, Bounds(source)) : whole;
  std::ranges::copy(
      std::initializer_list<float>{left.x1, left.y1, left.x2, left.y2}, to);
  return !source.cropped || ShareInside(whole, left) >= kLeastShareInCrop;
}

MaskWindow MaskWindowOf(const ImageSource& source, int original_height) {
  const bool transposed = source.turns % 2;
  MaskWindow window = {
      .x = {source.left, source.window().width, source.turns >= 2},
      .y = {source.top, source.window().height,
            source.turns == 1 || source.turns == 2},
      .transposed = transposed,
      .original_height = original_height};
  (transposed ? window.y : window.x).reversed ^= source.transform.flip;
  return window;
}

// [N, G, (T,) last...], as `objects` has them.
Shape PerFrame(const Objects& objects, const Shape& last) {
  Shape shape = objects.boxes.shape();
  shape.pop_back();
  shape.insert(shape.end(), last.begin(), last.end());
  return shape;
}

// Calls visit(place in the image's [G, T], object) for those trained on.
template <typename Visit>
void ForEachLabelled(const roidb::Roidb& roidb, const ImageSource& source,
                     Visit visit) {
  int64_t place = 0;
  for (const Track& track : TracksOf(roidb, source)) {
    for (const roidb::Object* object : track) {
      if (IsTrainedOn(object)) visit(place, *object);
      ++place;
    }
  }
}

}  // namespace

int64_t CountRows(const roidb::Roidb& roidb, const ImageSource& source) {
  return std::ssize(TracksOf(roidb, source)) +
         roidb.images(source.index).ignore_regions_size();
}

Objects PackObjects(const roidb::Roidb& roidb,
                    std::span<const ImageSource> sources, bool keep_difficult,
                    int64_t capacity) {
  const int64_t images = std::ssize(sources);
  int64_t frames = 1;
  for (const ImageSource& source : sources) {
    capacity = std::max(capacity, CountRows(roidb, source));
    frames = std::max(frames, std::ssize(source.tube_frames));
  }
  Objects packed{.boxes = Tensor::Zeros({images, capacity, frames, 4}),
                 .counts = Tensor::Empty({images}, DType::kInt32),
                 .labels = Tensor::Full<int32_t>({images, capacity}, -1),
                 .ignored = Tensor::Zeros({images, capacity}, DType::kUInt8),
                 .visibility = Tensor::Zeros({images, capacity, frames})};
  for (int64_t n = 0; n < images; ++n) {
    int64_t row = n * capacity;
    const auto add = [&](const Track& track) {
      float* seen = packed.visibility.data<float>() + row * frames;
      for (int64_t t = 0; t < frames; ++t) {
        const bool inside =
            Store(sources[n], Nearest(track, t).box(),
                  packed.boxes.data<float>() + 4 * (row * frames + t));
        seen[t] = inside && IsTrainedOn(track[t]);
      }
      packed.labels.data<int32_t>()[row] = Nearest(track, frames / 2).label();
      packed.ignored.data<uint8_t>()[row++] = seen[frames / 2] == 0;
    };
    for (const Track& track : TracksOf(roidb, sources[n])) {
      if (keep_difficult || !Nearest(track, frames / 2).difficult()) add(track);
    }
    for (const roidb::Polygon& region :
         roidb.images(sources[n].index).ignore_regions()) {
      roidb::Object crowd;
      crowd.set_label(1);
      crowd.set_crowd(true);
      *crowd.mutable_mask()->add_polygons() = region;
      *crowd.mutable_box() = MaskExtent(crowd.mask());
      add(Track(frames, &crowd));
    }
    packed.counts.data<int32_t>()[n] = row - n * capacity;
  }
  if (frames == 1) {
    packed.boxes = packed.boxes.Reshaped({images, capacity, 4});
    packed.visibility = {};
  }
  return packed;
}

int64_t BoundMaskChanges(const roidb::Roidb& roidb, const ImageSource& source) {
  const double width = roidb.images(source.index).width();
  int64_t changes = 0;
  ForEachLabelled(roidb, source, [&](int64_t, const roidb::Object& object) {
    changes += object.mask().runs().counts_size();
    // An edge changes each column that it crosses.
    for (const roidb::Polygon& ring : object.mask().polygons()) {
      const int length = ring.points_size() / 2 * 2;
      for (int i = 0; i < length; i += 2) {
        changes += 2 + std::llround(std::min(
                           width, std::abs(ring.points((i + 2) % length) -
                                           ring.points(i))));
      }
    }
  });
  return changes;
}

ObjectMasks PackMasks(const roidb::Roidb& roidb,
                      std::span<const ImageSource> sources,
                      const Objects& objects, int64_t capacity) {
  const int64_t images = std::ssize(sources);
  ObjectMasks masks = {
      .spans = Tensor::Zeros(PerFrame(objects, {2}), DType::kInt32),
      .windows = Tensor::Empty({images, MaskWindow::kFields}, DType::kInt32)};
  std::vector<std::vector<int32_t>> changes(images);
  for (int64_t n = 0; n < images; ++n) {
    const ImageSource& source = sources[n];
    const roidb::Image& image = roidb.images(source.index);
    const MaskWindow window = MaskWindowOf(source, image.height());
    std::memcpy(masks.windows[n].data<int32_t>(), &window, sizeof(window));
    ForEachLabelled(
        roidb, source, [&](int64_t place, const roidb::Object& object) {
          int32_t* span = masks.spans[n].data<int32_t>() + 2 * place;
          span[0] = changes[n].size();
          const Raster raster(object.mask(), image.height(), image.width());
          for (const Raster::Run& run : raster.runs()) {
            changes[n].push_back(run.begin);
            changes[n].push_back(run.end);
          }
          span[1] = changes[n].size();
        });
    capacity = std::max(capacity, std::ssize(changes[n]));
  }
  masks.changes = Tensor::Zeros({images, capacity}, DType::kInt32);
  for (int64_t n = 0; n < images; ++n)
    std::ranges::copy(changes[n], masks.changes[n].data<int32_t>());
  return masks;
}

Tensor PackKeypoints(const roidb::Roidb& roidb,
                     std::span<const ImageSource> sources,
                     const Objects& objects, const KeypointLayout& layout) {
  const int64_t count = std::ssize(layout.names);
  Tensor packed = Tensor::Zeros(PerFrame(objects, {count, 3}));
  for (int64_t n = 0; n < std::ssize(sources); ++n) {
    const ImageSource& source = sources[n];
    ForEachLabelled(
        roidb, source, [&](int64_t place, const roidb::Object& object) {
          const std::vector<int>& maps =
              (source.transform.flip ? layout.mirrored_maps
                                     : layout.maps)[object.label() - 1];
          for (int k = 0;
               k < std::ssize(maps) && k < object.keypoints_size() / 3; ++k) {
            const float x = object.keypoints(3 * k);
            const float y = object.keypoints(3 * k + 1);
            const Box point = Placed(source, MakeBox(x, y, x, y));
            if (object.keypoints(3 * k + 2) <= 0 ||
                !Contains(Bounds(source), point))
              continue;
            float* to = packed[n].data<float>() + 3 * (place * count + maps[k]);
            to[0] = point.x1;
            to[1] = point.y1;
            to[2] = object.keypoints(3 * k + 2);
          }
        });
  }
  return packed;
}

BoxSets PackProposals(const roidb::Roidb& roidb,
                      std::span<const ImageSource> sources, int64_t capacity) {
  const int64_t images = std::ssize(sources);
  for (const ImageSource& source : sources) {
    capacity = std::max<int64_t>(
        capacity, roidb.images(source.index).proposals().boxes_size() / 4);
  }
  BoxSets packed{Tensor::Zeros({images, capacity, 4}),
                 Tensor::Empty({images}, DType::kInt32)};
  for (int64_t n = 0; n < images; ++n) {
    const auto& corners = roidb.images(sources[n].index).proposals().boxes();
    packed.counts.data<int32_t>()[n] = corners.size() / 4;
    float* to = packed.boxes[n].data<float>();
    for (int i = 0; i + 4 <= corners.size(); i += 4) {
      Store(sources[n],
            MakeBox(corners[i], corners[i + 1], corners[i + 2], corners[i + 3]),
            to + i);
    }
  }
  return packed;
}

ImageSource Unscaled(const roidb::Roidb& roidb, int64_t index, bool flip) {
  const roidb::Image& image = roidb.images(index);
  const ImageSize size{image.width(), image.height()};
  return {index, image.path(), {size, size, flip, /*scale=*/1}};
}

}  // namespace frcnn
