#ifndef FRCNN_DATA_READ_OPTIONS_H_
#define FRCNN_DATA_READ_OPTIONS_H_

#include <optional>

namespace frcnn {

// Levels of JSON or XML.
inline constexpr int kMaxNesting = 64;

inline constexpr int kMaxObjectsPerImage = 100'000;

// What to do with VOC class names that differ only by case.
enum class ClassCase { kRefuse, kMerge, kKeep };

// Settles what annotation files leave open. Commands offer these as
// --voc_origin=0|1 and --class_case=merge|keep, which messages name.
struct ReadOptions {
  // What VOC boxes count pixels from. Unset: 1, unless some coordinate is 0.
  std::optional<int> voc_origin;
  ClassCase class_case = ClassCase::kRefuse;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_READ_OPTIONS_H_
