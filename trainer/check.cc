#include <optional>
#include <string>

#include "absl/flags/flag.h"
#include "frcnn/base/status.h"
#include "frcnn/models/config_text.h"
#include "frcnn/trainer/checking/check_job.h"
#include "frcnn/trainer/command.h"
#include "frcnn/trainer/data_flags.h"

ABSL_FLAG(std::string, json, "",
          "writes the report here, with every file of every problem");
ABSL_FLAG(std::string, draw, "",
          "a folder for the first minibatches, with their labels and positive "
          "anchors");
ABSL_FLAG(std::string, save_roidb, "",
          "saves the repaired labels as a .roidb file, which --data reads");
ABSL_FLAG(std::string, val, "", "as in train");
ABSL_FLAG(std::string, val_split, "", "as in train");
ABSL_FLAG(std::string, preset, "", "as in train");
ABSL_FLAG(std::string, set, "", "as in train");
ABSL_FLAG(std::optional<int32_t>, size, std::nullopt, "as in train");

namespace frcnn {
namespace {

constexpr std::string_view kUsage =
    R"(Shows a data set's counts, its objects' sizes and all its problems, and changes
nothing. Exits with 0 if the data can be trained on.

  check --data=FOLDER
  check --data=FOLDER --draw=pictures)";

absl::Status Run(std::span<const std::string> /*arguments*/,
                 ProgressLine& progress) {
  CheckJob job = {.data = {.data = absl::GetFlag(FLAGS_data),
                           .val = absl::GetFlag(FLAGS_val),
                           .split = absl::GetFlag(FLAGS_split),
                           .val_split = absl::GetFlag(FLAGS_val_split)},
                  .preset = absl::GetFlag(FLAGS_preset),
                  .json = absl::GetFlag(FLAGS_json),
                  .draw = absl::GetFlag(FLAGS_draw),
                  .save_roidb = absl::GetFlag(FLAGS_save_roidb)};
  FRCNN_REQUIRE(absl::GetFlag(FLAGS_proposals).empty(),
                "check does not read --proposals");
  FRCNN_ASSIGN_OR_RETURN(job.data.read, ReadOptionsFromFlags(&progress));
  FRCNN_RETURN_IF_ERROR(WithContext(
      OverrideWithText(absl::GetFlag(FLAGS_set), job.overrides), "--set"));
  if (const auto size = absl::GetFlag(FLAGS_size))
    job.overrides.mutable_model()->mutable_preprocess()->set_short_side(*size);
  return RunCheckJob(job, progress);
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  return frcnn::RunCommand(argc, argv, {.usage = frcnn::kUsage}, frcnn::Run);
}
