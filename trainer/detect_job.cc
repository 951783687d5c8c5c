#include "frcnn/trainer/detect_job.h"

#include <set>

#include "absl/strings/str_format.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/data/image.h"
#include "frcnn/models/draw_detections.h"
#include "frcnn/models/model_file.h"
#include "frcnn/sampling/prefetcher.h"
#include "frcnn/sampling/preprocessor.h"
#include "frcnn/trainer/evaluate.h"
#include "nlohmann/json.hpp"

namespace frcnn {

namespace {

namespace fs = std::filesystem;

struct Picture {
  fs::path source;
  // Below the folder of drawings.
  fs::path drawing;
};

absl::StatusOr<std::vector<Picture>> FindPictures(
    const std::vector<std::string>& inputs) {
  std::vector<Picture> pictures;
  for (const fs::path input : inputs) {
    std::error_code error;
    FRCNN_REQUIRE(fs::exists(input, error), "there is no file or folder ",
                  input.string());
    if (!fs::is_directory(input, error)) {
      pictures.push_back({input, input.filename()});
      continue;
    }
    FRCNN_ASSIGN_OR_RETURN(const std::vector<fs::path> files,
                           ListImages(input));
    FRCNN_REQUIRE(!files.empty(), "there are no images in ", input.string());
    for (const fs::path& file : files)
      pictures.push_back({file, file.lexically_relative(input)});
  }
  return pictures;
}

// Gives each drawing a name of its own, and refuses one that is an input's.
absl::Status NameDrawings(const fs::path& folder,
                          std::vector<Picture>& pictures) {
  std::error_code error;
  std::set<fs::path> sources;
  for (const Picture& picture : pictures)
    sources.insert(fs::weakly_canonical(picture.source, error));
  std::set<fs::path> taken;
  for (Picture& picture : pictures) {
    if (!HasImageExtension(picture.drawing)) picture.drawing += ".jpg";
    const fs::path plain = picture.drawing;
    for (int number = 2; !taken.insert(picture.drawing).second; ++number) {
      picture.drawing.replace_filename(absl::StrCat(
          plain.stem().string(), "-", number, plain.extension().string()));
    }
    FRCNN_REQUIRE(!sources.contains(
                      fs::weakly_canonical(folder / picture.drawing, error)),
                  "drawing would replace the input ",
                  (folder / picture.drawing).string(),
                  "; choose another --draw folder");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> JsonEntry(const fs::path& file,
                                      const std::string& label,
                                      const roidb::Object& object) {
  const auto quoted = [](const std::string& text) {
    return nlohmann::json(text).dump(-1, ' ', false,
                                     nlohmann::json::error_handler_t::replace);
  };
  FRCNN_ASSIGN_OR_RETURN(const std::string fields, CocoObjectFields(object));
  return absl::StrCat("{\"file\":", quoted(file.string()),
                      ",\"label\":", quoted(label), ",", fields, "}");
}

}  // namespace

absl::Status RunDetectJob(const DetectJob& job, ProgressLine& progress) {
  FRCNN_REQUIRE(job.min_score >= 0 && job.min_score <= 1,
                "--min_score must be from 0 to 1");
  FRCNN_ASSIGN_OR_RETURN(std::vector<Picture> pictures,
                         FindPictures(job.inputs));
  if (!job.draw.empty())
    FRCNN_RETURN_IF_ERROR(NameDrawings(job.draw, pictures));
  FRCNN_ASSIGN_OR_RETURN(
      Model model, LoadModel(job.model, [&](ModelConfig& config) {
        if (config.has_box_head())
          config.mutable_box_head()->mutable_detections()->set_min_score(
              job.min_score);
      }));
  model.parameters().MoveTo(job.device);
  FRCNN_ASSIGN_OR_RETURN(const Preprocessor preprocessor,
                         Preprocessor::Create(model.config().preprocess()));
  std::vector<std::string> classes = {"object"};
  if (model.config().has_box_head())
    classes.assign(model.config().classes().begin(),
                   model.config().classes().end());

  // Each is written by the thread that loads it, and read once it is delivered.
  std::vector<Pixels> originals(pictures.size());
  const auto load = [&](int64_t index) -> absl::StatusOr<Minibatch> {
    FRCNN_ASSIGN_OR_RETURN(originals[index], ReadImage(pictures[index].source));
    return preprocessor.Prepare({ViewOf(originals[index])}, job.device);
  };
  Prefetcher batches(load, 0, std::ssize(pictures), PrefetchForThreads());

  std::string json;
  int64_t objects = 0;
  int64_t unreadable = 0;
  for (int64_t i = 0; i < std::ssize(pictures); ++i) {
    const fs::path& file = pictures[i].source;
    const absl::StatusOr<Minibatch> batch = batches.Next();
    Pixels pixels = std::move(originals[i]);
    if (!batch.ok()) {
      progress.Print(absl::StrCat("Skipping ", batch.status().message()));
      ++unreadable;
      continue;
    }
    FRCNN_ASSIGN_OR_RETURN(Detections found, model.Detect(*batch));
    // Proposals have not been through a threshold.
    std::erase_if(found[0], [&](const roidb::Object& object) {
      return object.score() < job.min_score;
    });
    for (const roidb::Object& object : found[0]) {
      const std::string& label = classes[object.label() - 1];
      const roidb::Box& box = object.box();
      if (!job.json.empty()) {
        FRCNN_ASSIGN_OR_RETURN(const std::string entry,
                               JsonEntry(file, label, object));
        absl::StrAppend(&json, objects > 0 ? ",\n" : "\n", entry);
      } else if (job.draw.empty()) {
        progress.Print(absl::StrFormat("%s  %s  %.3f  [%.1f, %.1f, %.1f, %.1f]",
                                       file.string(), label, object.score(),
                                       box.x1(), box.y1(), box.x2() - box.x1(),
                                       box.y2() - box.y1()));
      }
      ++objects;
    }
    if (!job.draw.empty()) {
      DrawDetections(model.config(), found[0], pixels);
      FRCNN_RETURN_IF_ERROR(WriteImage(job.draw / pictures[i].drawing, pixels));
    }
    progress.Update("image", i + 1, std::ssize(pictures));
  }
  if (!job.json.empty() && unreadable < std::ssize(pictures))
    FRCNN_RETURN_IF_ERROR(
        WriteFile(job.json, absl::StrCat("[", json, "\n]\n")));
  progress.Print(absl::StrCat("Found ", objects, " objects in ",
                              std::ssize(pictures) - unreadable, " images."));
  FRCNN_REQUIRE(unreadable == 0, unreadable, " of ", pictures.size(),
                " images could not be read");
  return absl::OkStatus();
}

}  // namespace frcnn
