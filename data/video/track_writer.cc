#include "frcnn/data/video/track_writer.h"

#include <cerrno>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco_json.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/video/mot_text.h"

namespace frcnn {
namespace {

std::string CategoryJson(int label, const roidb::Category& category) {
  std::vector<std::string> names, pairs;
  for (const std::string& name : category.keypoint_names())
    names.push_back(JsonString(name));
  for (int i = 0; i + 1 < category.skeleton_size(); i += 2) {
    pairs.push_back(absl::StrCat("[", category.skeleton(i) + 1, ",",
                                 category.skeleton(i + 1) + 1, "]"));
  }
  return absl::StrFormat(
      R"({"id":%d,"name":%s,"keypoints":[%s],"skeleton":[%s]})", label,
      JsonString(category.name()), absl::StrJoin(names, ","),
      absl::StrJoin(pairs, ","));
}

std::string_view Before(int64_t index) { return index == 0 ? "\n" : ",\n"; }

}  // namespace

absl::StatusOr<TrackWriter> TrackWriter::Create(
    const std::filesystem::path& path, VideoDescription video) {
  const std::string extension = ExtensionOf(path);
  FRCNN_REQUIRE(extension == ".txt" || extension == ".json", path.string(),
                " must end in .txt, for MOTChallenge's format, or in .json, "
                "for PoseTrack's");
  FRCNN_ASSIGN_OR_RETURN(PartialFile file, PartialFile::Create(path));
  return TrackWriter(std::move(file), std::move(video), extension == ".json");
}

TrackWriter::TrackWriter(PartialFile file, VideoDescription video, bool json)
    : file_(std::move(file)),
      out_(file_.path()),
      video_(std::move(video)),
      json_(json) {
  if (json_) out_ << R"({"annotations":[)";
}

absl::Status TrackWriter::Add(std::span<const roidb::Object> objects) {
  ++frames_;
  for (const roidb::Object& object : objects) {
    if (!json_) {
      out_ << MotLine(frames_, object, video_.categories.size() > 1);
      continue;
    }
    FRCNN_ASSIGN_OR_RETURN(const std::string fields, CocoObjectFields(object));
    out_ << absl::StrFormat(R"(%s{"id":%d,"image_id":%d,"category_id":%d,%s})",
                            Before(objects_), objects_ + 1, frames_,
                            object.label(), fields);
    ++objects_;
  }
  return Written();
}

void TrackWriter::EndJson() {
  out_ << "\n],\"images\":[";
  for (int frame = 0; frame < frames_; ++frame) {
    const std::string file =
        video_.frame_file ? video_.frame_file(frame)
                          : absl::StrFormat("%s/%06d.jpg", video_.name, frame);
    out_ << absl::StrFormat(
        R"(%s{"id":%d,"frame_id":%d,"vid_id":%s,"nframes":%d,"file_name":%s})",
        Before(frame), frame + 1, frame + 1, JsonString(video_.name), frames_,
        JsonString(file));
  }
  out_ << "\n],\"categories\":[";
  for (int c = 0; c < std::ssize(video_.categories); ++c)
    out_ << Before(c) << CategoryJson(c + 1, video_.categories[c]);
  out_ << "\n]}\n";
}

absl::Status TrackWriter::Written() const {
  if (out_) return absl::OkStatus();
  return absl::ErrnoToStatus(errno == 0 ? EIO : errno,
                             "cannot write " + file_.target().string());
}

absl::Status TrackWriter::Finish() {
  if (json_) EndJson();
  out_.close();
  FRCNN_RETURN_IF_ERROR(Written());
  return file_.Commit();
}

}  // namespace frcnn
