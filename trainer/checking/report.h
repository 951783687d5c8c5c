// What `check` found, for people and for programs.

#ifndef FRCNN_TRAINER_CHECKING_REPORT_H_
#define FRCNN_TRAINER_CHECKING_REPORT_H_

#include <optional>
#include <string>
#include <string_view>

#include "frcnn/data/survey.h"
#include "frcnn/trainer/checking/anchor_fit.h"

namespace frcnn {

struct CheckReport {
  // Its problems include the anchors'.
  Survey survey;
  // These are set if the data can be trained on.
  std::string preset;
  std::optional<AnchorFit> fit;
};

// Names the first few files of each problem. Has no line end at its end.
std::string ReportText(const CheckReport& report);

// Names them all. docs/data.md lists the keys.
std::string ReportJson(const CheckReport& report);

// How all of ReportJson's results start.
inline constexpr std::string_view kReportJsonStart = "{\n  \"trainable\":";

}  // namespace frcnn

#endif  // FRCNN_TRAINER_CHECKING_REPORT_H_
