// Writes one video's tracks frame by frame, in constant memory: to a .txt file
// as MOTChallenge results, or to a .json file as PoseTrack18's.

#ifndef FRCNN_DATA_VIDEO_TRACK_WRITER_H_
#define FRCNN_DATA_VIDEO_TRACK_WRITER_H_

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/data/video/partial_file.h"

namespace frcnn {

// What the files say besides the objects.
struct VideoDescription {
  std::string name;
  // Label c is categories[c - 1].
  std::vector<roidb::Category> categories;
  // A frame's file, by its place from 0. Unset: "NAME/000000.jpg" and so on.
  std::function<std::string(int64_t)> frame_file;
};

class TrackWriter {
 public:
  static absl::StatusOr<TrackWriter> Create(const std::filesystem::path& path,
                                            VideoDescription video);

  // The next frame's objects, even if there are none.
  absl::Status Add(std::span<const roidb::Object> objects);

  // Until this has succeeded, any file at the path is as it was.
  absl::Status Finish();

 private:
  TrackWriter(PartialFile file, VideoDescription video, bool json);

  void EndJson();
  absl::Status Written() const;

  PartialFile file_;
  std::ofstream out_;
  VideoDescription video_;
  bool json_;
  int frames_ = 0;
  int64_t objects_ = 0;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_TRACK_WRITER_H_
