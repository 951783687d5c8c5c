// The flags of the commands that read a data set.

#ifndef FRCNN_TRAINER_DATA_FLAGS_H_
#define FRCNN_TRAINER_DATA_FLAGS_H_

#include <string>

#include "absl/flags/declare.h"
#include "absl/status/statusor.h"
#include "frcnn/data/read_options.h"
#include "frcnn/trainer/progress.h"

ABSL_DECLARE_FLAG(std::string, data);
ABSL_DECLARE_FLAG(std::string, split);
ABSL_DECLARE_FLAG(std::string, proposals);

namespace frcnn {

// From --voc_origin, --class_case and --format. Checking images shows on any
// `progress`, which must outlive the result.
absl::StatusOr<ReadOptions> ReadOptionsFromFlags(
    ProgressLine* progress = nullptr);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_DATA_FLAGS_H_
