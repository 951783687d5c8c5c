// Detections in COCO's results format: a JSON list of objects with `image_id`,
// `category_id`, `bbox` as [x, y, width, height], and `score`, and with any
// `segmentation` and `keypoints`.
//
// Ids are those of `truth`. In a VOC set, an image's id is its annotation
// file's name without ".xml", and classes count from 1 in order of name.

#ifndef FRCNN_DATA_COCO_RESULTS_H_
#define FRCNN_DATA_COCO_RESULTS_H_

#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// One list for each image of `truth`, in the file's order, with label, box,
// area and score, and with any mask or keypoints. As in pycocotools, a result
// for an unknown image is an error, and one of an unknown category is left out;
// but it is an error if all are. A result with no `bbox` gets the box and area
// that pycocotools derives from its mask, or else from its keypoints.
absl::StatusOr<std::vector<std::vector<roidb::Object>>> ReadCocoResults(
    const std::filesystem::path& path, const roidb::Roidb& truth);

// A detection as JSON fields, with no braces around them: `bbox` and `score`,
// and any `segmentation` (runs in their string form), `keypoints`, `scores` (of
// the keypoints) and `track_id`. A number that is not finite is an error.
absl::StatusOr<std::string> CocoObjectFields(const roidb::Object& object);

// Writes `detections`, one list for each image of `truth`, with
// all their digits.
absl::Status WriteCocoResults(
    const std::filesystem::path& path, const roidb::Roidb& truth,
    std::span<const std::vector<roidb::Object>> detections);

// Makes a results file's boxes, of any category, the proposals of the images of
// `sets`, such as {&train, &val}, as PrepareProposals leaves them. The file may
// cover other images too, and may lack some. It is an error, which changes
// nothing, if it covers no image of a set, or if one of its ids belongs to two
// different images.
absl::Status AttachProposals(const std::filesystem::path& path,
                             std::initializer_list<roidb::Roidb*> sets);

// Writes the proposals of `roidb` as results of category 1, which
// AttachProposals reads back exactly.
absl::Status WriteProposals(const std::filesystem::path& path,
                            const roidb::Roidb& roidb);

}  // namespace frcnn

#endif  // FRCNN_DATA_COCO_RESULTS_H_
