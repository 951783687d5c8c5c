// Test cases in which the objects that have a score are detections.

#ifndef FRCNN_EVAL_TESTING_H_
#define FRCNN_EVAL_TESTING_H_

#include <vector>

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

struct ScoredCase {
  explicit ScoredCase(const roidb::Roidb& both) : truth(both) {
    for (int i = 0; i < both.images_size(); ++i) {
      truth.mutable_images(i)->clear_objects();
      detections.emplace_back();
      for (const roidb::Object& object : both.images(i).objects()) {
        (object.has_score() ? detections.back().emplace_back()
                            : *truth.mutable_images(i)->add_objects()) = object;
      }
    }
  }

  roidb::Roidb truth;
  std::vector<std::vector<roidb::Object>> detections;
};

}  // namespace frcnn

#endif  // FRCNN_EVAL_TESTING_H_
