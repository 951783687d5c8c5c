// One video's detections, from a MOTChallenge .txt file or a PoseTrack .json.

#ifndef FRCNN_TRAINER_VIDEO_SAVED_DETECTIONS_H_
#define FRCNN_TRAINER_VIDEO_SAVED_DETECTIONS_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/data/video/track_writer.h"

namespace frcnn {

struct SavedDetections {
  VideoDescription video;
  // Up to the last that the file mentions.
  int64_t frames = 0;
  // By place from 0. There are none past the end.
  std::function<std::vector<roidb::Object>(int64_t)> of_frame;
};

absl::StatusOr<SavedDetections> ReadSavedDetections(
    const std::filesystem::path& path);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_VIDEO_SAVED_DETECTIONS_H_
