#ifndef FRCNN_TRAINER_PROFILE_TABLE_H_
#define FRCNN_TRAINER_PROFILE_TABLE_H_

#include <span>
#include <string>

#include "frcnn/base/profile.h"
#include "frcnn/ops/machine_limits.h"

namespace frcnn {

// What --profile prints: a line for each part, their total, and the least time
// that their work could take. docs/performance.md explains the columns.
std::string ProfileTable(std::span<const Profile::Part> parts,
                         const MachineLimits& limits);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PROFILE_TABLE_H_
