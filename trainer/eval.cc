#include <string>
#include <utility>

#include "absl/flags/flag.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/data/dataset.h"
#include "frcnn/data/video/sequences.h"
#include "frcnn/data/video/track_results.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/model_file.h"
#include "frcnn/tracking/tracker.h"
#include "frcnn/trainer/command.h"
#include "frcnn/trainer/data_flags.h"
#include "frcnn/trainer/device_flags.h"
#include "frcnn/trainer/evaluate.h"

ABSL_FLAG(std::string, model, "",
          "a model file or checkpoint to run on the images");
ABSL_FLAG(std::string, results, "",
          "COCO, MOTChallenge or PoseTrack results; needs no images");
ABSL_FLAG(std::string, json, "", "writes all the scores here");
ABSL_FLAG(std::string, save_results, "",
          "writes the detections or proposals here, as COCO results");
ABSL_FLAG(std::string, set, "",
          "tracker options for a model on videos; see docs/tracking.md");

namespace frcnn {
namespace {

constexpr std::string_view kUsage =
    R"(Scores boxes, masks, keypoints and tracks, or an RPN by its recall.

  eval --data=PATH [--split=NAME] --model=FILE
  eval --data=PATH [--split=NAME] --results=FILE_OR_FOLDER)";

absl::StatusOr<std::pair<Detections, Evaluation>> ScoreModel(
    const std::string& path, roidb::Roidb& roidb, ProgressLine& progress) {
  const std::string proposals = absl::GetFlag(FLAGS_proposals);
  TrackerOptions tracker;
  FRCNN_RETURN_IF_ERROR(WithContext(
      OverrideWithText(absl::GetFlag(FLAGS_set), tracker), "--set"));
  FRCNN_RETURN_IF_ERROR(
      WithContext(Tracker::Create(tracker).status(), "--set"));
  FRCNN_ASSIGN_OR_RETURN(const auto device, DeviceFromFlags());
  FRCNN_ASSIGN_OR_RETURN(Model model, LoadModel(path));
  model.parameters().MoveTo(device.get());
  FRCNN_REQUIRE(model.config().has_rpn() == proposals.empty(), path,
                proposals.empty()
                    ? " is a Fast R-CNN model, which needs --proposals=FILE"
                    : " makes its own proposals; leave out --proposals");
  if (!proposals.empty())
    FRCNN_RETURN_IF_ERROR(AttachProposals(proposals, {&roidb}));
  const auto show = [&](int64_t done) {
    progress.Update("image", done, roidb.images_size());
  };
  FRCNN_ASSIGN_OR_RETURN(
      Detections found,
      DetectAll(model, roidb, show,
                {.appearance = tracker.appearance_weight() > 0}));
  FRCNN_ASSIGN_OR_RETURN(Evaluation evaluation,
                         Evaluate(model, roidb, found, tracker));
  return std::pair(std::move(found), std::move(evaluation));
}

absl::StatusOr<std::pair<Detections, Evaluation>> ScoreResults(
    const std::string& path, roidb::Roidb& roidb, ProgressLine& progress) {
  FRCNN_REQUIRE(absl::GetFlag(FLAGS_set).empty(),
                "--set needs --model: results are scored as they are");
  const int images = roidb.images_size();
  FRCNN_ASSIGN_OR_RETURN(Detections found, IsTrackResults(path)
                                               ? ReadTrackResults(path, roidb)
                                               : ReadCocoResults(path, roidb));
  if (roidb.images_size() < images) {
    progress.Print(
        absl::StrCat("Scoring only the videos that the results cover: ",
                     absl::StrJoin(Sequences(roidb), ", ",
                                   [](std::string* out, const Sequence& video) {
                                     *out += video.name;
                                   })));
  }
  FRCNN_ASSIGN_OR_RETURN(Evaluation evaluation,
                         EvaluateDetections(roidb, found));
  return std::pair(std::move(found), std::move(evaluation));
}

absl::Status Run(std::span<const std::string> /*arguments*/,
                 ProgressLine& progress) {
  const std::string model = absl::GetFlag(FLAGS_model);
  const std::string results = absl::GetFlag(FLAGS_results);
  const std::string json = absl::GetFlag(FLAGS_json);
  const std::string save_results = absl::GetFlag(FLAGS_save_results);
  FRCNN_REQUIRE(model.empty() != results.empty(),
                "give either --model or --results; see --help");
  ScoringRequest request = {.data = absl::GetFlag(FLAGS_data),
                            .split = absl::GetFlag(FLAGS_split),
                            .need_images = !model.empty()};
  FRCNN_RETURN_IF_ERROR(RequireNotAnInput(
      json, {{model, results, request.data, absl::GetFlag(FLAGS_proposals)}}));
  FRCNN_RETURN_IF_ERROR(RequireNotAnInput(
      save_results,
      {{model, results, request.data, absl::GetFlag(FLAGS_proposals)}}));
  FRCNN_ASSIGN_OR_RETURN(request.read, ReadOptionsFromFlags(&progress));
  FRCNN_ASSIGN_OR_RETURN(ScoringData data, LoadForScoring(request));
  for (const std::string& note : data.notes) progress.Print(note);

  FRCNN_ASSIGN_OR_RETURN(
      auto scored, model.empty() ? ScoreResults(results, data.roidb, progress)
                                 : ScoreModel(model, data.roidb, progress));
  auto& [detections, scores] = scored;
  NoteImagesLeftOut(data.images_left_out, scores);
  progress.Print("\n" + scores.table);
  if (!json.empty()) FRCNN_RETURN_IF_ERROR(WriteFile(json, scores.json));
  return save_results.empty()
             ? absl::OkStatus()
             : WriteCocoResults(save_results, data.roidb, detections);
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  return frcnn::RunCommand(argc, argv, {.usage = frcnn::kUsage}, frcnn::Run);
}
