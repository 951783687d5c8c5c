#ifndef FRCNN_TRAINER_REPORT_FIGURES_H_
#define FRCNN_TRAINER_REPORT_FIGURES_H_

#include <string>
#include <utility>
#include <vector>

namespace frcnn {

// Named numbers of one step, as in a line of metrics.jsonl.
using Figures = std::vector<std::pair<std::string, double>>;

// What the names of a validation's figures start with.
inline constexpr char kValidationPrefix[] = "val_";

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_FIGURES_H_
