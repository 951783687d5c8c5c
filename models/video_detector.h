// Detects in a video, frame by frame, in memory that does not grow with it.
//
//   VideoDetector detector(model, /*appearance=*/false);
//   for (const Minibatch& frame : video) Use(detector.Push(frame));
//   Use(detector.Finish());
//
// A model for clips answers for a frame once it has those after it, and repeats
// the nearest at both ends. Its layers that see one frame run once for each,
// however many clips have that frame.

#ifndef FRCNN_MODELS_VIDEO_DETECTOR_H_
#define FRCNN_MODELS_VIDEO_DETECTOR_H_

#include <deque>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/models/model.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

class VideoDetector {
 public:
  // For some frames, in order: their detections, as Model::Detect gives them.
  using Frames = std::vector<std::vector<roidb::Object>>;

  // `model` must outlive this. With `appearance`, each detection also gets the
  // finest features inside its box, pooled to 2 x 2 cells.
  VideoDetector(const Model& model, bool appearance)
      : model_(&model), appearance_(appearance) {}

  // `frame` is a batch of one image. Returns the frames that became ready: for
  // a model of images, this one.
  absl::StatusOr<Frames> Push(const Minibatch& frame);

  // Returns the frames still owed. The next Push starts another video.
  absl::StatusOr<Frames> Finish();

 private:
  // Moves the clip on by `frame`, and detects if it is then full.
  absl::Status Advance(Model::BegunFrame frame, Frames& ready);

  const Model* model_;
  bool appearance_;
  std::vector<Model::BegunFrame> clip_;
  // The frames that are not yet answered for.
  std::deque<Minibatch> owed_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_VIDEO_DETECTOR_H_
