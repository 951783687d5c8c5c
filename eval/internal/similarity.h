// How alike detections and true objects are, by box, mask or pose. Each
// function gives the pairs whose similarity is at least `least`, which is
// positive: `row` is the detection, `column` the truth and `gain` the
// similarity. Objects that are far apart are never compared.

#ifndef FRCNN_EVAL_INTERNAL_SIMILARITY_H_
#define FRCNN_EVAL_INTERNAL_SIMILARITY_H_

#include <span>
#include <vector>

#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/internal/ranking.h"
#include "frcnn/geometry/box.h"
#include "frcnn/geometry/matching/assignment.h"

namespace frcnn::eval_internal {

std::vector<Pairing> SimilarBoxes(Objects truths, Objects detections,
                                  double least);

// A truth with no mask is compared by its box. Runs have the size of `image`,
// or give it one.
std::vector<Pairing> SimilarMasks(const roidb::Image& image, Objects truths,
                                  Objects detections, double least);

// COCO's object keypoint similarity. A detection has one keypoint for each of
// `sigmas`, or none, and so has a truth.
std::vector<Pairing> SimilarPoses(std::span<const double> sigmas,
                                  Objects truths, Objects detections,
                                  double least);

// A box that holds all of `box` and `margin` more on each side.
Box Around(const roidb::Box& box, double margin = 0);

}  // namespace frcnn::eval_internal

#endif  // FRCNN_EVAL_INTERNAL_SIMILARITY_H_
