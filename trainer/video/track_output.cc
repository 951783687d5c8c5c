#include "frcnn/trainer/video/track_output.h"

#include <algorithm>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/data/draw.h"

namespace frcnn {

absl::StatusOr<TrackOutput> TrackOutput::Create(
    const TrackerOptions& options, const VideoDescription& video,
    const std::filesystem::path& out, const std::filesystem::path& draw,
    double frames_per_second) {
  FRCNN_ASSIGN_OR_RETURN(
      Linker linker, Linker::Create(options, PosedCategory(video.categories)));
  TrackOutput output(std::move(linker),
                     std::max(options.start_score(), options.min_score()));
  for (const roidb::Category& category : video.categories) {
    output.classes_.push_back(category.name());
    output.skeletons_.emplace_back(category.skeleton().begin(),
                                   category.skeleton().end());
  }
  if (!out.empty()) {
    FRCNN_ASSIGN_OR_RETURN(TrackWriter writer, TrackWriter::Create(out, video));
    output.writer_.emplace(std::move(writer));
  }
  if (!draw.empty()) {
    FRCNN_ASSIGN_OR_RETURN(output.sink_,
                           FrameSink::Create(draw, frames_per_second));
  }
  return output;
}

TrackOutput::TrackOutput(Linker linker, double start_score)
    : linker_(std::move(linker)), start_score_(start_score) {}

void TrackOutput::AddPicture(Pixels pixels) {
  if (sink_) pictures_.push_back(std::move(pixels));
}

absl::Status TrackOutput::AddDetections(std::vector<roidb::Object> detections) {
  for (const roidb::Object& detection : detections)
    best_score_ = std::max(best_score_, std::optional(detection.score()));
  FRCNN_ASSIGN_OR_RETURN(const Linker::Frames ready,
                         linker_.Push(std::move(detections)));
  return Write(ready);
}

absl::Status TrackOutput::Write(const Linker::Frames& frames) {
  for (const std::vector<roidb::Object>& objects : frames) {
    ++frames_;
    boxes_ += std::ssize(objects);
    if (!objects.empty()) tracks_ = std::max(tracks_, objects.back().track());
    if (writer_) FRCNN_RETURN_IF_ERROR(writer_->Add(objects));
    if (!sink_) continue;
    for (const roidb::Object& object : objects) {
      DrawObjects({&object, 1}, classes_, pictures_.front(),
                  skeletons_[object.label() - 1]);
    }
    FRCNN_RETURN_IF_ERROR(sink_->Add(pictures_.front()));
    pictures_.pop_front();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> TrackOutput::Finish() && {
  FRCNN_RETURN_IF_ERROR(Write(std::move(linker_).Finish()));
  if (writer_) FRCNN_RETURN_IF_ERROR(writer_->Finish());
  if (sink_) FRCNN_RETURN_IF_ERROR(sink_->Finish());
  std::string summary = absl::StrCat("Frames: ", frames_, ". Tracks: ", tracks_,
                                     ". Boxes: ", boxes_, ".");
  if (best_score_ && *best_score_ < start_score_) {
    absl::StrAppend(&summary, " The best detection scores ", *best_score_,
                    ", and a track starts at ", start_score_,
                    "; --min_score lowers that.");
  }
  return summary;
}

}  // namespace frcnn
