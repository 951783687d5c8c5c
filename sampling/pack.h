// A roidb's labels as the tensors of a batch.
//
// Each source names an image of `roidb`, whose labels go through its window and
// transform. If the sources have `tube_frames`, an object is a tube: the
// objects of one track in those frames.

#ifndef FRCNN_SAMPLING_PACK_H_
#define FRCNN_SAMPLING_PACK_H_

#include <cstdint>
#include <span>

#include "frcnn/data/roidb.pb.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/object_masks.h"
#include "frcnn/sampling/keypoint_layout.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

// Each image has at least `capacity` rows, and first the key frame's objects,
// in order. Ignored regions are crowds, difficult objects (unless they are left
// out), what a crop leaves under a quarter of, tracks that the key frame lacks,
// and the image's own `ignore_regions`. Where a tube is not seen, it keeps its
// nearest box, so that it can still be matched.
Objects PackObjects(const roidb::Roidb& roidb,
                    std::span<const ImageSource> sources,
                    bool keep_difficult = true, int64_t capacity = 0);

// These two go with the `objects` that PackObjects gave, difficult ones kept.
// Each image has room for at least `capacity` changes.
ObjectMasks PackMasks(const roidb::Roidb& roidb,
                      std::span<const ImageSource> sources,
                      const Objects& objects, int64_t capacity = 0);
// As Minibatch::keypoints. A source is mirrored only if `layout.mirrors`.
Tensor PackKeypoints(const roidb::Roidb& roidb,
                     std::span<const ImageSource> sources,
                     const Objects& objects, const KeypointLayout& layout);

BoxSets PackProposals(const roidb::Roidb& roidb,
                      std::span<const ImageSource> sources,
                      int64_t capacity = 0);

// The rows that PackObjects uses for `source`, and at least as many changes as
// PackMasks does.
int64_t CountRows(const roidb::Roidb& roidb, const ImageSource& source);
int64_t BoundMaskChanges(const roidb::Roidb& roidb, const ImageSource& source);

// Image `index` at its own size.
ImageSource Unscaled(const roidb::Roidb& roidb, int64_t index, bool flip);

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_PACK_H_
