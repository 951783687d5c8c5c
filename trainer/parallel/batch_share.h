#ifndef FRCNN_TRAINER_PARALLEL_BATCH_SHARE_H_
#define FRCNN_TRAINER_PARALLEL_BATCH_SHARE_H_

#include <utility>

namespace frcnn {

// The images of each step's batch that one process takes.
struct BatchShare {
  // Shares differ by at most one image. An `images_per_pass` of 0 is no limit.
  static BatchShare Of(int batch, int images_per_pass, int rank, int processes);

  // The first image and the number of images of one of its passes.
  std::pair<int, int> Part(int pass) const;

  int first = 0;
  // Never 0: a process that is left without an image is `idle`, and runs the
  // batch's first for nothing, so that all queue the same work.
  int count = 1;
  bool idle = false;
  int passes = 1;
  // Whether any process has more than one pass.
  bool split = false;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PARALLEL_BATCH_SHARE_H_
