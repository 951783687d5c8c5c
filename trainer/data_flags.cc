#include "frcnn/trainer/data_flags.h"

#include <algorithm>
#include <optional>

#include "absl/base/no_destructor.h"
#include "absl/flags/flag.h"
#include "frcnn/base/status.h"

ABSL_FLAG(std::string, data, "",
          "a data set's folder or annotation file (default: generated shapes)");
ABSL_FLAG(std::string, split, "", "which of the set's splits to use");
ABSL_FLAG(std::string, proposals, "",
          "a COCO results file of proposals, for Fast R-CNN");
ABSL_FLAG(std::optional<int>, voc_origin, std::nullopt,
          "0 or 1: what VOC boxes count from (default: detected)");
ABSL_FLAG(std::string, class_case, "",
          "merge or keep class names that differ only by case");
ABSL_FLAG(std::string, format, "",
          "voc, coco, yolo, mot, cvat or labelme, where there are several");

namespace frcnn {

absl::StatusOr<ReadOptions> ReadOptionsFromFlags(ProgressLine* progress) {
  ReadOptions options = {.voc_origin = absl::GetFlag(FLAGS_voc_origin)};
  const int origin = options.voc_origin.value_or(0);
  FRCNN_REQUIRE(origin == 0 || origin == 1, "--voc_origin must be 0 or 1");
  const std::string class_case = absl::GetFlag(FLAGS_class_case);
  FRCNN_REQUIRE(
      class_case.empty() || class_case == "merge" || class_case == "keep",
      "--class_case must be merge or keep");
  if (!class_case.empty())
    options.class_case =
        class_case == "merge" ? ClassCase::kMerge : ClassCase::kKeep;
  if (const std::string format = absl::GetFlag(FLAGS_format); !format.empty()) {
    const auto* names =
        std::ranges::find(kFormatNames, format, &FormatNames::flag);
    FRCNN_REQUIRE(names != kFormatNames.end(),
                  "--format must be voc, coco, yolo, mot, cvat or labelme");
    options.format = names->format;
  }
  if (progress != nullptr) {
    static absl::NoDestructor<ImageProgress> show;
    options.progress = show.get();
    *show = [progress](int64_t done, int64_t total) {
      progress->Update("checking image", done, total);
    };
  }
  return options;
}

}  // namespace frcnn
