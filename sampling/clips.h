// The clips of a roidb: `frames` neighbouring frames around a key frame, which
// is number frames / 2 of them.

#ifndef FRCNN_SAMPLING_CLIPS_H_
#define FRCNN_SAMPLING_CLIPS_H_

#include <cstdint>
#include <vector>

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

class Clips {
 public:
  // Frames are neighbours if they are of one sequence and one size, and their
  // numbers differ by 1. `frames` is positive.
  Clips(const roidb::Roidb& roidb, int frames);

  // The images to train on, in the roidb's order: the labelled ones whose clips
  // lack no frame. A still image counts, as do all labelled frames of a
  // sequence that has no such clip.
  const std::vector<int64_t>& keys() const { return keys_; }

  // The images of the clip around `key`. The nearest stands in for any that is
  // missing.
  std::vector<int64_t> Around(int64_t key) const;

 private:
  int frames_;
  // An image with no such neighbour is its own.
  std::vector<int64_t> previous_;
  std::vector<int64_t> next_;
  std::vector<int64_t> keys_;
};

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_CLIPS_H_
