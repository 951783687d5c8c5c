// Tubes rearranged so that one vector load takes a corner of several.

#ifndef FRCNN_OPS_CPU_BOX_COLUMNS_H_
#define FRCNN_OPS_CPU_BOX_COLUMNS_H_

#include <cstdint>
#include <vector>

#include "frcnn/geometry/box.h"
#include "frcnn/geometry/tube.h"

namespace frcnn {

class BoxColumns {
 public:
  // A multiple of every target's vector length.
  static constexpr int kWidth = 16;

  // One frame of kWidth tubes. Places not yet filled hold empty boxes.
  struct alignas(64) Strip {
    float x1[kWidth];
    float y1[kWidth];
    float x2[kWidth];
    float y2[kWidth];
    float area[kWidth];
  };

  explicit BoxColumns(int frames) : frames_(frames) {}

  int64_t size() const { return size_; }

  // Tube i has place i % kWidth of these strips, one for each frame.
  const Strip* StripsOf(uint64_t i) const {
    return &strips_[i / kWidth * frames_];
  }

  void Clear() {
    strips_.clear();
    size_ = 0;
  }

  // Adds a tube that overlaps nothing.
  void AppendEmpty() {
    if (size_++ % kWidth == 0) strips_.resize(strips_.size() + frames_);
  }

  void Append(Tube tube) {
    const int place = size_ % kWidth;
    AppendEmpty();
    Strip* strip = &*(strips_.end() - frames_);
    for (int t = 0; t < tube.frames; ++t, ++strip) {
      const Box box = tube[t];
      strip->x1[place] = box.x1;
      strip->y1[place] = box.y1;
      strip->x2[place] = box.x2;
      strip->y2[place] = box.y2;
      strip->area[place] = box.area();
    }
  }

 private:
  int frames_;
  uint64_t size_ = 0;
  std::vector<Strip> strips_;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_CPU_BOX_COLUMNS_H_
