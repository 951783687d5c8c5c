// A roidb's labels as the tensors of a batch.

#ifndef FRCNN_SAMPLING_PACK_H_
#define FRCNN_SAMPLING_PACK_H_

#include <cstdint>
#include <span>

#include "frcnn/data/roidb.pb.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

// Each source names an image of `roidb`, whose boxes go through its transform.
// Crowds and difficult objects are ignored regions, unless the latter are left
// out. Each image has at least `capacity` rows.
Objects PackObjects(const roidb::Roidb& roidb,
                    std::span<const ImageSource> sources,
                    bool keep_difficult = true, int64_t capacity = 0);
BoxSets PackProposals(const roidb::Roidb& roidb,
                      std::span<const ImageSource> sources,
                      int64_t capacity = 0);

// Image `index` at its own size.
ImageSource Unscaled(const roidb::Roidb& roidb, int64_t index, bool flip);

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_PACK_H_
