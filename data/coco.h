// The reader of COCO annotation files, and of PoseTrack18's, which add to them.

#ifndef FRCNN_DATA_COCO_H_
#define FRCNN_DATA_COCO_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// The file's labels as written, with each image's `file_name` as its path.
// Images are in order of id, by which pycocotools breaks ties between scores.
// Annotations of images that the file does not list are left out, with a note.
absl::StatusOr<roidb::Roidb> ReadCoco(const std::filesystem::path& path,
                                      std::vector<std::string>& notes);
absl::StatusOr<roidb::Roidb> ReadCoco(const std::filesystem::path& path,
                                      Findings& findings);

}  // namespace frcnn

#endif  // FRCNN_DATA_COCO_H_
