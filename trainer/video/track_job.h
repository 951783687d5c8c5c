// The work of the track command.

#ifndef FRCNN_TRAINER_VIDEO_TRACK_JOB_H_
#define FRCNN_TRAINER_VIDEO_TRACK_JOB_H_

#include <filesystem>

#include "absl/status/status.h"
#include "frcnn/tensor/device.h"
#include "frcnn/tracking/tracking.pb.h"
#include "frcnn/trainer/progress.h"

namespace frcnn {

struct TrackJob {
  // One of these two.
  std::filesystem::path model;
  std::filesystem::path detections;
  // A video file or a folder of frames. Detections need it only for drawing.
  std::filesystem::path video;
  // At least one of these two.
  std::filesystem::path out;
  std::filesystem::path draw;
  TrackerOptions tracker;
  // Where the model runs. Null: the CPU.
  Device* device = nullptr;
};

// A video that breaks off is an error, but its tracks so far are written.
absl::Status RunTrackJob(const TrackJob& job, ProgressLine& progress);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_VIDEO_TRACK_JOB_H_
