// The flags of the commands that read a data set.

#ifndef FRCNN_TRAINER_DATA_FLAGS_H_
#define FRCNN_TRAINER_DATA_FLAGS_H_

#include <string>

#include "absl/flags/declare.h"
#include "absl/status/statusor.h"
#include "frcnn/data/read_options.h"

ABSL_DECLARE_FLAG(std::string, data);
ABSL_DECLARE_FLAG(std::string, split);
ABSL_DECLARE_FLAG(std::string, proposals);

namespace frcnn {

// From --voc_origin and --class_case.
absl::StatusOr<ReadOptions> ReadOptionsFromFlags();

}  // namespace frcnn

#endif  // FRCNN_TRAINER_DATA_FLAGS_H_
