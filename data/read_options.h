#ifndef FRCNN_DATA_READ_OPTIONS_H_
#define FRCNN_DATA_READ_OPTIONS_H_

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace frcnn {

// Levels of JSON or XML.
inline constexpr int kMaxNesting = 64;

inline constexpr int kMaxObjectsPerImage = 100'000;

enum class Format { kVoc, kCoco, kYolo, kMot, kCvat, kLabelme, kRoidb };

struct FormatNames {
  Format format;
  std::string_view flag;
  std::string_view title;
};

// In Format's order.
inline constexpr auto kFormatNames = std::to_array<FormatNames>({
    {Format::kVoc, "voc", "Pascal VOC"},
    {Format::kCoco, "coco", "COCO"},
    {Format::kYolo, "yolo", "YOLO"},
    {Format::kMot, "mot", "MOTChallenge"},
    {Format::kCvat, "cvat", "CVAT"},
    {Format::kLabelme, "labelme", "labelme"},
    {Format::kRoidb, "roidb", "roidb"},
});

constexpr FormatNames NamesOf(Format format) {
  return kFormatNames[static_cast<int>(format)];
}

// Told now and then how many images have been checked, on the caller's thread.
using ImageProgress = std::function<void(int64_t done, int64_t total)>;

// What to do with VOC and labelme class names that differ only by case.
enum class ClassCase { kRefuse, kMerge, kKeep };

// Settles what annotation files leave open. Commands offer these as
// --voc_origin, --class_case and --format, which messages name.
struct ReadOptions {
  // What VOC boxes count pixels from. Unset: 1, unless some coordinate is 0.
  std::optional<int> voc_origin;
  ClassCase class_case = ClassCase::kRefuse;
  // Which labels to read from a folder that has several kinds.
  std::optional<Format> format;
  // Optional, and not owned.
  const ImageProgress* progress = nullptr;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_READ_OPTIONS_H_
