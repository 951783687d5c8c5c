// The videos in a roidb.

#ifndef FRCNN_DATA_VIDEO_SEQUENCES_H_
#define FRCNN_DATA_VIDEO_SEQUENCES_H_

#include <string>
#include <vector>

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

struct Sequence {
  std::string name;
  // Indices into Roidb.images, in order of frame. Never empty.
  std::vector<int> images;
};

// In order of name. Still images are in none.
std::vector<Sequence> Sequences(const roidb::Roidb& roidb);

// Whether some object in a video has a track.
bool HasTracks(const roidb::Roidb& roidb);

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_SEQUENCES_H_
