#include "frcnn/models/detector/detector.h"

#include <algorithm>
#include <exception>
#include <map>
#include <span>

#include "absl/cleanup/cleanup.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/models/detector/conversions.h"
#include "frcnn/models/model_file.h"
#include "frcnn/ops/cuda/open.h"
#include "frcnn/sampling/preprocessor.h"

namespace frcnn {
namespace {

// Bounds the memory that a large batch takes.
constexpr size_t kImagesPerGpuPass = 8;

// What `work()` returns, an absl::StatusOr<T>, when it has `threads` threads.
template <typename T, typename Work>
Result<T> Guarded(int threads, Work work) try {
  const absl::Cleanup restore = [before = ThreadCount(), threads] {
    if (threads > 0) SetThreadCount(before);
  };
  if (threads > 0) SetThreadCount(threads);
  absl::StatusOr<T> result = work();
  return result.ok()
             ? Result<T>::Success(*std::move(result))
             : Result<T>::Failure(std::string(result.status().message()));
} catch (const std::bad_alloc&) {
  return Result<T>::Failure("out of memory");
} catch (const std::exception& error) {
  return Result<T>::Failure(error.what());
}

absl::StatusOr<std::unique_ptr<Accelerator>> OpenDevice(
    const DetectorOptions& options) {
  using enum DetectorOptions::Device;
  if (options.device == kCpu ||
      (options.device == kAuto && CountCudaDevices().value_or(-1) == 0))
    return nullptr;
  return OpenCudaDevice({options.gpu_index, options.float32});
}

}  // namespace

class Detector::Impl {
 public:
  using Batch = std::vector<std::vector<Detection>>;

  absl::StatusOr<Batch> Detect(const std::vector<ImageView>& images) const {
    // Padding would change an image's results, so only those that need the same
    // share a pass.
    std::map<std::pair<int, int>, std::vector<size_t>> by_size;
    for (size_t i = 0; i < images.size(); ++i) {
      const absl::Status status = CheckImageView(images[i]);
      FRCNN_RETURN_IF_ERROR(
          images.size() == 1 ? status
                             : WithContext(status, absl::StrCat("image ", i)));
      const ImageSize size = preprocessor.PaddedSize(
          {{preprocessor.TestTransform({images[i].width, images[i].height})}});
      by_size[{size.width, size.height}].push_back(i);
    }
    Batch results(images.size());
    const size_t most = device ? kImagesPerGpuPass : 1;
    for (const auto& [size, all] : by_size) {
      for (size_t first = 0; first < all.size(); first += most) {
        FRCNN_RETURN_IF_ERROR(RunPass(
            images,
            std::span(all).subspan(first, std::min(most, all.size() - first)),
            results));
      }
    }
    return results;
  }

  // Before the model, whose memory it holds.
  std::unique_ptr<Accelerator> device;
  Model model;
  Preprocessor preprocessor;
  std::vector<std::string> classes;
  // For each class, and then an empty list.
  std::vector<std::vector<std::string>> keypoint_names;
  int threads;

 private:
  absl::Status RunPass(const std::vector<ImageView>& images,
                       std::span<const size_t> chosen, Batch& results) const {
    std::vector<std::vector<uint8_t>> storage(chosen.size());
    std::vector<RgbView> views;
    for (const size_t i : chosen)
      views.push_back(AsRgb(images[i], storage[views.size()]));
    FRCNN_ASSIGN_OR_RETURN(const Minibatch batch,
                           preprocessor.Prepare(views, device.get()));
    FRCNN_ASSIGN_OR_RETURN(const auto found, model.Detect(batch));
    for (size_t n = 0; n < chosen.size(); ++n) {
      for (const roidb::Object& object : found[n])
        results[chosen[n]].push_back(ToDetection(object, classes));
    }
    return absl::OkStatus();
  }
};

Result<Detector> Detector::Load(const std::string& path,
                                const DetectorOptions& options) {
  return Guarded<Detector>(options.threads, [&]() -> absl::StatusOr<Detector> {
    FRCNN_REQUIRE(options.min_score >= 0 && options.min_score <= 1,
                  "min_score must be from 0 to 1");
    FRCNN_REQUIRE(options.threads >= 0, "threads must not be negative");
    FRCNN_ASSIGN_OR_RETURN(auto device, OpenDevice(options));
    const auto set_threshold = [&](ModelConfig& config) {
      if (config.has_box_head())
        config.mutable_box_head()->mutable_detections()->set_min_score(
            options.min_score);
    };
    FRCNN_ASSIGN_OR_RETURN(Model model, LoadModel(path, set_threshold));
    const ModelConfig config = model.config();
    FRCNN_REQUIRE(config.has_rpn() && config.has_box_head(), path,
                  " is half of a detector: it has no ",
                  config.has_rpn() ? "box head" : "RPN");
    FRCNN_ASSIGN_OR_RETURN(Preprocessor preprocessor,
                           Preprocessor::Create(config.preprocess()));
    model.parameters().MoveTo(device.get());
    std::vector<std::vector<std::string>> keypoint_names;
    for (const Skeleton& skeleton : config.keypoint_head().skeletons())
      keypoint_names.emplace_back(skeleton.names().begin(),
                                  skeleton.names().end());
    keypoint_names.emplace_back();
    return Detector(std::make_shared<Impl>(
        Impl{std::move(device),
             std::move(model),
             std::move(preprocessor),
             {config.classes().begin(), config.classes().end()},
             std::move(keypoint_names),
             options.threads}));
  });
}

const std::vector<std::string>& Detector::classes() const {
  return impl_->classes;
}

const std::vector<std::string>& Detector::keypoint_names(
    int class_index) const {
  const auto& lists = impl_->keypoint_names;
  return lists[std::min<size_t>(class_index, lists.size() - 1)];
}

Result<std::vector<Detection>> Detector::Detect(const ImageView& image) const {
  using Objects = std::vector<Detection>;
  return Guarded<Objects>(impl_->threads, [&]() -> absl::StatusOr<Objects> {
    FRCNN_ASSIGN_OR_RETURN(Impl::Batch batch, impl_->Detect({image}));
    return std::move(batch[0]);
  });
}

Result<std::vector<std::vector<Detection>>> Detector::DetectBatch(
    const std::vector<ImageView>& images) const {
  return Guarded<Impl::Batch>(impl_->threads,
                              [&] { return impl_->Detect(images); });
}

}  // namespace frcnn
