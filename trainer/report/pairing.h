// Pairs one image's detections with its true objects, by their boxes.

#ifndef FRCNN_TRAINER_REPORT_PAIRING_H_
#define FRCNN_TRAINER_REPORT_PAIRING_H_

#include <span>
#include <vector>

#include "frcnn/data/roidb.pb.h"
#include "frcnn/geometry/box.h"

namespace frcnn {

inline constexpr float kPairingIou = 0.5;

Box BoxOf(const roidb::Object& object);

// Crowds and difficult objects can be neither found nor missed.
inline bool Counts(const roidb::Object& object) {
  return !object.crowd() && !object.difficult();
}

struct Verdict {
  enum Kind {
    kCorrect,
    // On something that does not count.
    kIgnored,
    // On an object of another class, which no other detection has.
    kWrongClass,
    // On an object that another detection has.
    kDuplicate,
    // Near an object of its class, but under kPairingIou.
    kMisplaced,
    kBackground,
  };

  Kind kind = kBackground;
  // Which of the image's objects that is; -1 for kIgnored and kBackground.
  int object = -1;
};

// One for each of `found`. As in COCO's rules, each detection in turn, from the
// best score down, takes the free object of its class that it overlaps most.
// Those that are left then do the same with the other classes. Detections under
// `threshold` are kIgnored.
std::vector<Verdict> Judge(const roidb::Image& truth,
                           std::span<const roidb::Object> found,
                           double threshold = 0);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_PAIRING_H_
