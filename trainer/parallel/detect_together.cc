#include "frcnn/trainer/parallel/detect_together.h"

#include <algorithm>
#include <string>
#include <utility>

#include "frcnn/base/status.h"

namespace frcnn {
namespace {

absl::StatusOr<Detections> Gather(ProcessGroup& group, Detections own) {
  roidb::Roidb message;
  for (std::vector<roidb::Object>& objects : own) {
    message.add_images()->mutable_objects()->Add(objects.begin(),
                                                 objects.end());
    objects = {};
  }
  Detections all;
  for (const std::string& bytes : group.Exchange(message.SerializeAsString())) {
    FRCNN_REQUIRE(message.ParseFromString(bytes),
                  "one process's detections exceed 2 GB");
    for (const roidb::Image& image : message.images())
      all.emplace_back(image.objects().begin(), image.objects().end());
  }
  return all;
}

}  // namespace

absl::StatusOr<Detections> DetectTogether(
    ProcessGroup& group, const Model& model, const roidb::Roidb& roidb,
    const std::function<void(int64_t)>& on_image,
    const std::atomic<bool>* stop) {
  if (group.size() == 1)
    return DetectAll(model, roidb, on_image, {.stop = stop});
  const int64_t images = roidb.images_size();
  const int64_t first = images * group.rank() / group.size();
  const int64_t end = images * (group.rank() + 1) / group.size();
  absl::StatusOr<Detections> own = DetectAll(
      model, roidb,
      [&](int64_t done) { on_image(std::min(images, done * group.size())); },
      {.first = first, .count = end - first, .stop = stop});
  if (!own.ok() && !absl::IsCancelled(own.status())) return own;
  if (group.Any(!own.ok())) return absl::CancelledError("stopped");
  return Gather(group, *std::move(own));
}

}  // namespace frcnn
