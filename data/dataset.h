// Finds, reads, checks and splits a data set: the one entry for commands.
//
//   FRCNN_ASSIGN_OR_RETURN(const TrainingData data,
//                          LoadForTraining({.data = "BCCD"}));
//   for (const std::string& note : data.notes) std::cout << note << "\n";
//
// docs/data.md describes the layouts, splits and repairs. No file is changed.

#ifndef FRCNN_DATA_DATASET_H_
#define FRCNN_DATA_DATASET_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/records.h"  // IWYU pragma: export
#include "frcnn/data/roidb.pb.h"
#include "frcnn/data/shapes.h"

namespace frcnn {

struct DatasetRequest {
  // A folder, an annotation file or a saved .roidb. Where there is no such
  // path, a name that BuiltInShapes knows. Empty means "shapes".
  std::string data;
  // Validation data. Empty: a split of `data`, or else a fifth of its images.
  std::string val;
  // The splits to train and to validate on. Empty: chosen, and said in a note.
  std::string split;
  std::string val_split;
  // Picks the held-out fifth.
  uint64_t seed = 0;
  ReadOptions read;
  ShapesOptions shapes;
};

struct TrainingData {
  // Neither is empty, and both have the same categories in the same order. They
  // share images only if the request asks for that, and then a note says so.
  roidb::Roidb train;
  roidb::Roidb val;
  // Validation images that were missing or unreadable.
  int val_images_left_out = 0;
  // Lines to show once: what was read, chosen and repaired.
  std::vector<std::string> notes;
};

// Every image of the result is readable and has its true size, and every box is
// inside its image and not empty.
absl::StatusOr<TrainingData> LoadForTraining(const DatasetRequest& request);

// For survey.h, which has `request.data` open already.
class Source;
absl::StatusOr<TrainingData> LoadForTraining(const DatasetRequest& request,
                                             Source& source);

struct ScoringRequest {
  // As in DatasetRequest.
  std::string data;
  // Empty: the split that training validates on by default or, if the set has
  // none, all of it. "held_out" is the fifth that training holds out with
  // `seed`, which is drawn by content and so always needs the images.
  std::string split;
  // If false, no image is opened and COCO boxes stay as written, unclipped, so
  // that scores equal pycocotools'.
  bool need_images = true;
  uint64_t seed = 0;
  ReadOptions read;
  ShapesOptions shapes;
};

struct ScoringData {
  // Has at least one image.
  roidb::Roidb roidb;
  // Missing or unreadable ones.
  int images_left_out = 0;
  std::vector<std::string> notes;
};

absl::StatusOr<ScoringData> LoadForScoring(const ScoringRequest& request);

}  // namespace frcnn

#endif  // FRCNN_DATA_DATASET_H_
