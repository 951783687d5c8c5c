// An image's precomputed proposals. coco_results.h reads and writes them.

#ifndef FRCNN_DATA_PROPOSALS_H_
#define FRCNN_DATA_PROPOSALS_H_

#include <span>

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Appends a box and its score. PrepareProposals is to follow the last.
void AddProposal(const roidb::Object& found, roidb::Proposals& proposals);

// Replaces `image`'s proposals with the boxes and scores of `found`, whatever
// their labels, and calls PrepareProposals.
void SetProposals(std::span<const roidb::Object> found, roidb::Image& image);

// Given the `boxes` of `image`'s proposals, and either all their `scores` or
// none: clips them to the image if it has a size, drops those that are then
// empty, puts the best first (ties keep their order), and fills in
// `max_overlaps` and `max_labels`. Crowds and difficult objects overlap
// nothing.
void PrepareProposals(roidb::Image& image);

}  // namespace frcnn

#endif  // FRCNN_DATA_PROPOSALS_H_
