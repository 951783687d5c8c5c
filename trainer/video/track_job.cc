#include "frcnn/trainer/video/track_job.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frcnn/base/status.h"
#include "frcnn/data/video/frame_source.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/video_detector.h"
#include "frcnn/sampling/prefetcher.h"
#include "frcnn/sampling/preprocessor.h"
#include "frcnn/trainer/video/saved_detections.h"
#include "frcnn/trainer/video/track_output.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

absl::Status CheckPaths(const TrackJob& job, const FrameSource* source) {
  std::vector<fs::path> inputs = {job.model, job.detections, job.video};
  if (source != nullptr && !source->info().files.empty())
    inputs.push_back(source->info().files[0].parent_path());
  for (const fs::path& output : {job.out, job.draw}) {
    for (const fs::path& input : inputs) {
      std::error_code error;
      FRCNN_REQUIRE(!fs::equivalent(output, input, error), "writing ",
                    output.string(),
                    " would replace an input; choose another name");
    }
  }
  return absl::OkStatus();
}

void Describe(const FrameSource& source, VideoDescription& video) {
  const FrameSource::Info& info = source.info();
  video.name = info.name;
  video.frame_file = nullptr;
  if (!info.files.empty())
    video.frame_file = [&info](int64_t i) { return info.files[i].string(); };
}

struct Frame {
  Pixels pixels;
  // If there is a model.
  Minibatch batch;
};

// Calls `use` on each frame, while the next one is decoded and prepared.
absl::Status ForEachFrame(
    FrameSource& source,
    absl::FunctionRef<absl::StatusOr<Minibatch>(const Pixels&)> prepare,
    ProgressLine& progress, absl::FunctionRef<absl::Status(Frame)> use) {
  constexpr int kAhead = 2;
  // Each is written by the loading thread, and read once its batch is
  // delivered.
  std::array<Pixels, kAhead + 1> pictures;
  bool ended = false;
  const auto load = [&](int64_t index) -> absl::StatusOr<Minibatch> {
    if (std::exchange(ended, true)) return absl::OutOfRangeError("ended");
    FRCNN_ASSIGN_OR_RETURN(std::optional<Pixels> pixels, source.Next());
    if (!pixels) return absl::OutOfRangeError("ended");
    ended = false;
    return prepare(pictures[index % pictures.size()] = *std::move(pixels));
  };
  Prefetcher batches(load, 0, std::numeric_limits<int64_t>::max(),
                     {.threads = 1, .capacity = kAhead});
  for (int64_t i = 0;; ++i) {
    absl::StatusOr<Minibatch> batch = batches.Next();
    if (absl::IsOutOfRange(batch.status())) break;
    FRCNN_RETURN_IF_ERROR(batch.status());
    FRCNN_RETURN_IF_ERROR(
        use({std::move(pictures[i % pictures.size()]), *std::move(batch)}));
    progress.Update("frame", i + 1, std::max(i + 1, source.info().frames));
  }
  if (!source.Note().empty()) progress.Print(source.Note());
  return absl::OkStatus();
}

// `end` is how reading the video ended.
absl::Status Finish(TrackOutput output, const absl::Status& end,
                    ProgressLine& progress) {
  if (!absl::IsDataLoss(end)) FRCNN_RETURN_IF_ERROR(end);
  FRCNN_ASSIGN_OR_RETURN(const std::string summary, std::move(output).Finish());
  progress.Print(summary);
  return end;
}

std::vector<roidb::Category> CategoriesOf(const ModelConfig& config) {
  std::vector<roidb::Category> categories;
  for (const std::string& name : config.classes())
    categories.emplace_back().set_name(name);
  const auto& skeletons = config.keypoint_head().skeletons();
  for (int c = 0; c < std::min(skeletons.size(), config.classes_size()); ++c) {
    *categories[c].mutable_keypoint_names() = skeletons[c].names();
    *categories[c].mutable_skeleton() = skeletons[c].limbs();
  }
  return categories;
}

absl::Status TrackWithModel(const TrackJob& job, FrameSource& source,
                            ProgressLine& progress) {
  FRCNN_ASSIGN_OR_RETURN(
      Model model, LoadModel(job.model, [&](ModelConfig& config) {
        // The later heads then skip what the tracker would leave out.
        if (config.has_box_head())
          config.mutable_box_head()->mutable_detections()->set_min_score(
              std::clamp(job.tracker.min_score(), 0.0, 1.0));
      }));
  model.parameters().MoveTo(job.device);
  const ModelConfig& config = model.config();
  FRCNN_REQUIRE(config.has_rpn() && config.has_box_head(), job.model.string(),
                " cannot track: that takes a model with an RPN and a box head");
  FRCNN_ASSIGN_OR_RETURN(const Preprocessor preprocessor,
                         Preprocessor::Create(config.preprocess()));
  VideoDescription video = {.categories = CategoriesOf(config)};
  Describe(source, video);
  FRCNN_ASSIGN_OR_RETURN(
      TrackOutput output,
      TrackOutput::Create(job.tracker, video, job.out, job.draw,
                          source.info().frames_per_second));
  VideoDetector detector(model, job.tracker.appearance_weight() > 0);
  const auto prepare = [&](const Pixels& pixels) {
    return preprocessor.Prepare({ViewOf(pixels)}, job.device);
  };
  const auto link = [&](absl::StatusOr<Linker::Frames> frames) {
    FRCNN_RETURN_IF_ERROR(frames.status());
    for (std::vector<roidb::Object>& detections : *frames)
      FRCNN_RETURN_IF_ERROR(output.AddDetections(std::move(detections)));
    return absl::OkStatus();
  };
  const absl::Status end =
      ForEachFrame(source, prepare, progress, [&](Frame frame) {
        output.AddPicture(std::move(frame.pixels));
        return link(detector.Push(frame.batch));
      });
  if (end.ok() || absl::IsDataLoss(end))
    FRCNN_RETURN_IF_ERROR(link(detector.Finish()));
  return Finish(std::move(output), end, progress);
}

absl::Status TrackSaved(const TrackJob& job, FrameSource* source,
                        ProgressLine& progress) {
  FRCNN_ASSIGN_OR_RETURN(SavedDetections saved,
                         ReadSavedDetections(job.detections));
  if (source != nullptr) Describe(*source, saved.video);
  FRCNN_ASSIGN_OR_RETURN(
      TrackOutput output,
      TrackOutput::Create(job.tracker, saved.video, job.out, job.draw,
                          source ? source->info().frames_per_second : 0));
  int64_t done = 0;
  if (source == nullptr) {
    while (done < saved.frames) {
      FRCNN_RETURN_IF_ERROR(output.AddDetections(saved.of_frame(done++)));
      progress.Update("frame", done, saved.frames);
    }
    return Finish(std::move(output), absl::OkStatus(), progress);
  }
  const auto no_batch = [](const Pixels& /*pixels*/) { return Minibatch(); };
  const absl::Status end =
      ForEachFrame(*source, no_batch, progress, [&](Frame frame) {
        output.AddPicture(std::move(frame.pixels));
        return output.AddDetections(saved.of_frame(done++));
      });
  FRCNN_REQUIRE(!end.ok() || done >= saved.frames, job.detections.string(),
                " has detections up to frame ", saved.frames, ", but ",
                job.video.string(), " ends at frame ", done);
  return Finish(std::move(output), end, progress);
}

}  // namespace

absl::Status RunTrackJob(const TrackJob& job, ProgressLine& progress) {
  FRCNN_REQUIRE(job.model.empty() != job.detections.empty(),
                "give either --model or --detections; see --help");
  FRCNN_REQUIRE(!job.out.empty() || !job.draw.empty(),
                "give --out or --draw; see --help");
  FRCNN_REQUIRE(!job.video.empty() || (job.model.empty() && job.draw.empty()),
                job.model.empty() ? "--draw" : "--model",
                " needs a video or a folder of frames; see --help");
  std::unique_ptr<FrameSource> source;
  if (!job.video.empty()) {
    FRCNN_ASSIGN_OR_RETURN(source, FrameSource::Open(job.video));
  }
  FRCNN_RETURN_IF_ERROR(CheckPaths(job, source.get()));
  return job.model.empty() ? TrackSaved(job, source.get(), progress)
                           : TrackWithModel(job, *source, progress);
}

}  // namespace frcnn
