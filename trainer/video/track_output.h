// Takes a video's detections frame by frame, links them, and writes and draws
// the tracks as they settle.

#ifndef FRCNN_TRAINER_VIDEO_TRACK_OUTPUT_H_
#define FRCNN_TRAINER_VIDEO_TRACK_OUTPUT_H_

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/pixels.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/data/video/frame_sink.h"
#include "frcnn/data/video/track_writer.h"
#include "frcnn/tracking/linker.h"
#include "frcnn/tracking/tracking.pb.h"

namespace frcnn {

class TrackOutput {
 public:
  // `out` is as TrackWriter's path and `draw` as FrameSink's. Either may be
  // empty.
  static absl::StatusOr<TrackOutput> Create(const TrackerOptions& options,
                                            const VideoDescription& video,
                                            const std::filesystem::path& out,
                                            const std::filesystem::path& draw,
                                            double frames_per_second);

  // If it draws, it needs each frame's picture before that frame's detections.
  void AddPicture(Pixels pixels);
  absl::Status AddDetections(std::vector<roidb::Object> detections);

  // Completes the files, and returns a line that says what they hold.
  absl::StatusOr<std::string> Finish() &&;

 private:
  TrackOutput(Linker linker, double start_score);

  absl::Status Write(const Linker::Frames& frames);

  Linker linker_;
  double start_score_;
  std::optional<TrackWriter> writer_;
  std::unique_ptr<FrameSink> sink_;
  std::deque<Pixels> pictures_;
  std::vector<std::string> classes_;
  std::vector<std::vector<int>> skeletons_;

  int64_t frames_ = 0;
  int64_t boxes_ = 0;
  int64_t tracks_ = 0;
  std::optional<double> best_score_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_VIDEO_TRACK_OUTPUT_H_
