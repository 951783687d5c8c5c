// Reads MOTChallenge and PoseTrack18 results, to score them.

#ifndef FRCNN_DATA_VIDEO_TRACK_RESULTS_H_
#define FRCNN_DATA_VIDEO_TRACK_RESULTS_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Whether `path` is a folder, a .txt file or a JSON object, and so is not the
// list that COCO's results are.
bool IsTrackResults(const std::filesystem::path& path);

// One list for each image of `truth`, from a file or a folder of them.
//
// Results belong to the video that they name, or else that their file or a
// folder above it is named for, or else to the only one. A folder must cover
// every video. A file that does not cuts `truth` down to those that it covers.
//
// MOTChallenge's frame 1 is a video's first, and its eighth column is the label
// if `truth` has several classes. PoseTrack's frames are matched by file name,
// or else in order, and its classes by name.
absl::StatusOr<std::vector<std::vector<roidb::Object>>> ReadTrackResults(
    const std::filesystem::path& path, roidb::Roidb& truth);

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_TRACK_RESULTS_H_
