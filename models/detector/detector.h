// Runs a trained model inside a program.
//
//   const auto detector = frcnn::Detector::Load("model_final.safetensors");
//   if (!detector) return Complain(detector.error());
//   const auto found = detector->Detect({pixels, width, height});
//   if (!found) return Complain(found.error());
//   for (const frcnn::Detection& object : *found) Use(object.name, object.box);
//
// This header needs C++17 and its standard library alone, so the prebuilt
// libfrcnn.so asks nothing of a program's own dependencies. Nothing here
// prints, exits or throws.

#ifndef FRCNN_MODELS_DETECTOR_DETECTOR_H_
#define FRCNN_MODELS_DETECTOR_DETECTOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace frcnn {

// A value, or a message that says why there is none.
template <typename T>
class [[nodiscard]] Result {
 public:
  static Result Success(T value) { return Result(std::move(value), ""); }
  static Result Failure(std::string error) {
    return Result(std::nullopt, std::move(error));
  }

  explicit operator bool() const { return value_.has_value(); }
  // Empty after a success.
  const std::string& error() const { return error_; }

  // Only after a success.
  // NOLINTBEGIN(bugprone-unchecked-optional-access)
  const T& operator*() const& { return *value_; }
  T operator*() && { return *std::move(value_); }
  const T* operator->() const { return &*value_; }
  // NOLINTEND(bugprone-unchecked-optional-access)

 private:
  Result(std::optional<T> value, std::string error)
      : value_(std::move(value)), error_(std::move(error)) {}

  std::optional<T> value_;
  std::string error_;
};

// One byte for each channel. Alpha is ignored.
enum class PixelFormat { kRgb, kBgr, kGray, kRgba, kBgra };

// Borrowed pixels in the host's memory, top row first. For a cv::Mat:
// {mat.data, mat.cols, mat.rows, frcnn::PixelFormat::kBgr, mat.step}.
struct ImageView {
  const uint8_t* pixels = nullptr;
  int width = 0;
  int height = 0;
  PixelFormat format = PixelFormat::kRgb;
  // Bytes from one row to the next; 0 if there is no gap between them.
  size_t row_stride = 0;
};

// In the pixels of the image that was given. The top-left one spans (0, 0) to
// (1, 1).
struct Detection {
  struct Box {
    float x1 = 0;
    float y1 = 0;
    float x2 = 0;
    float y2 = 0;
  };

  // The smallest rectangle around the object's pixels.
  struct Mask {
    int left = 0;
    int top = 0;
    int width = 0;
    int height = 0;
    // Row by row: 1 on the object, and 0 off it.
    std::vector<uint8_t> pixels;
  };

  struct Keypoint {
    float x = 0;
    float y = 0;
    float score = 0;
  };

  // `name` is Detector::classes()[class_index].
  int class_index = 0;
  std::string name;
  // From 0 to 1.
  float score = 0;
  Box box;
  // Empty unless the model has that head.
  Mask mask;
  // In the order of Detector::keypoint_names(class_index).
  std::vector<Keypoint> keypoints;
};

struct DetectorOptions {
  enum class Device { kAuto, kCpu, kCuda };

  // Less certain objects are left out, and cost no mask or keypoints. The
  // others are exactly those that `eval` scores.
  float min_score = 0.5f;
  // kAuto takes a GPU if there is one.
  Device device = Device::kAuto;
  int gpu_index = 0;
  // Otherwise a GPU computes in bfloat16.
  bool float32 = false;
  // The CPU threads that each call uses; 0 for all cores. With many calling
  // threads, 1 gives the most images a second.
  int threads = 0;
};

// Any number of threads may use one at once. Copies share the model.
class Detector {
 public:
  // `path` is a model file or a checkpoint.
  static Result<Detector> Load(const std::string& path,
                               const DetectorOptions& options = {});

  const std::vector<std::string>& classes() const;
  // Empty for a class that has none.
  const std::vector<std::string>& keypoint_names(int class_index) const;

  // The objects, best first. A model of clips sees the image as a still video.
  Result<std::vector<Detection>> Detect(const ImageView& image) const;
  // The same for each of `images`, of any sizes. A GPU runs those of one size
  // together.
  Result<std::vector<std::vector<Detection>>> DetectBatch(
      const std::vector<ImageView>& images) const;

 private:
  class Impl;

  explicit Detector(std::shared_ptr<const Impl> impl)
      : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_DETECTOR_DETECTOR_H_
