#include "frcnn/models/fit_to_data.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/rle.h"

namespace frcnn {

namespace {

// Small objects are resized to this many pixels across, where that is possible.
constexpr double kComfortableSide = 28;
// Objects below this need a level of stride 4.
constexpr double kTinySide = 20;
constexpr double kSmallQuantile = 0.1;

int RoundUpTo32(double side) {
  return 32 * static_cast<int>(std::ceil(side / 32));
}

double Width(const roidb::Box& box) { return box.x2() - box.x1(); }
double Height(const roidb::Box& box) { return box.y2() - box.y1(); }
double Side(const roidb::Box& box) {
  return std::sqrt(Width(box) * Height(box));
}
double ShortSide(const roidb::Image& image) {
  return std::min(image.width(), image.height());
}
double LongSide(const roidb::Image& image) {
  return std::max(image.width(), image.height());
}

// Of `measure` over the objects that are trained on, or `fallback` if there are
// none. Each class weighs the same, as it does in the score.
double ObjectQuantile(
    const roidb::Roidb& roidb, double quantile, double fallback,
    absl::FunctionRef<double(const roidb::Image&, const roidb::Box&)> measure) {
  std::vector<std::pair<double, int>> values;
  std::map<int, int> class_sizes;
  for (const roidb::Image& image : roidb.images()) {
    for (const roidb::Object& object : image.objects()) {
      if (object.crowd() || object.difficult()) continue;
      values.emplace_back(measure(image, object.box()), object.label());
      ++class_sizes[object.label()];
    }
  }
  std::ranges::sort(values);
  double remaining = quantile * class_sizes.size();
  for (const auto& [value, label] : values) {
    remaining -= 1.0 / class_sizes[label];
    if (remaining <= 0) return value;
  }
  return fallback;
}

double ImageQuantile(const roidb::Roidb& roidb, double quantile,
                     absl::FunctionRef<double(const roidb::Image&)> measure) {
  std::vector<double> values;
  for (const roidb::Image& image : roidb.images())
    values.push_back(measure(image));
  if (values.empty()) return 1;
  const auto nth = values.begin() + std::lround(quantile * (values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

double ObjectsIn(const roidb::Image& image) { return image.objects_size(); }

int ChooseShortSide(const roidb::Roidb& roidb, int frames) {
  const double small =
      ObjectQuantile(roidb, kSmallQuantile, 1,
                     [](const roidb::Image& image, const roidb::Box& box) {
                       return Side(box) / ShortSide(image);
                     });
  const double native = ImageQuantile(roidb, 0.5, ShortSide);
  // Enlarging adds no detail, but does let the network's finest level see tiny
  // objects.
  const double most = std::clamp(kTinySide / small, native, 2 * native);
  // A clip costs several images.
  const double least = frames > 1 ? 192 : 256;
  return RoundUpTo32(std::clamp(
      std::min(std::max(kComfortableSide / small, least), most), 96.0, 800.0));
}

void FitSizes(const roidb::Roidb& roidb, bool vary_scale,
              PreprocessOptions& sizes) {
  if (!sizes.has_short_side())
    sizes.set_short_side(ChooseShortSide(roidb, sizes.frames()));
  const double side = sizes.short_side();
  double elongation = 1333.0 / 800;
  if (vary_scale) {
    if (sizes.train_short_sides().empty()) {
      for (const double scale : {0.75, 0.875, 1.0, 1.125})
        sizes.add_train_short_sides(std::lround(scale * side));
    }
    const double usual =
        ImageQuantile(roidb, 0.5, [](const roidb::Image& image) {
          return LongSide(image) / ShortSide(image);
        });
    elongation = std::clamp(1.125 * usual, elongation, 4.0);
  }
  if (!sizes.has_max_long_side())
    sizes.set_max_long_side(std::min(std::round(elongation * side), 1e9));
}

void FitAnchors(const roidb::Roidb& roidb, ModelConfig& config) {
  const PreprocessOptions& sizes = config.preprocess();
  const auto resized_side = [&](const roidb::Image& image,
                                const roidb::Box& box) {
    return Side(box) * std::min(sizes.short_side() / ShortSide(image),
                                sizes.max_long_side() / LongSide(image));
  };
  const double small = ObjectQuantile(roidb, kSmallQuantile, 32, resized_side);
  if (config.has_fpn() && !config.fpn().has_finest_stride()) {
    config.mutable_fpn()->set_finest_stride(small < kTinySide ? 4 : 8);
  }
  if (!config.has_rpn()) return;
  AnchorOptions& anchors = *config.mutable_rpn()->mutable_anchors();
  if (anchors.levels().empty() && !config.has_fpn()) {
    AnchorOptions::Level& level = *anchors.add_levels();
    for (const int scale : {1, 2, 4, 8})
      level.add_sizes(scale * std::ceil(small));
  } else if (anchors.levels().empty()) {
    // Two sizes an octave, from 4 cells across, or from 2 if the objects are
    // smaller.
    const int finest = std::max(config.fpn().finest_stride(), 1);
    const double cells = small < 2.5 * finest ? 2 : 4;
    const int coarsest = config.resnet().last_stage() == 4 ? 32 : 64;
    for (int stride = finest; stride <= coarsest; stride *= 2) {
      AnchorOptions::Level& level = *anchors.add_levels();
      level.add_sizes(cells * stride);
      level.add_sizes(std::round(cells * stride * std::numbers::sqrt2));
    }
  }
  if (anchors.aspect_ratios().empty()) {
    const auto ratio = [&](double quantile) {
      return std::clamp(
          ObjectQuantile(roidb, quantile, 1,
                         [](const roidb::Image&, const roidb::Box& box) {
                           return Height(box) / Width(box);
                         }),
          0.1, 10.0);
    };
    const bool turned = sizes.quarter_turns();
    const double median = turned ? 1 : ratio(0.5);
    const double low = std::min(ratio(0.1), median / 1.5);
    const double high = std::max(ratio(0.9), median * 1.5);
    for (const double value : {turned ? std::min(low, 1 / high) : low, median,
                               turned ? std::max(high, 1 / low) : high}) {
      anchors.add_aspect_ratios(std::round(100 * value) / 100);
    }
  }
}

void FitSkeletons(const roidb::Roidb& roidb, KeypointHeadConfig& head) {
  head.clear_skeletons();
  for (const roidb::Category& category : roidb.categories()) {
    Skeleton& skeleton = *head.add_skeletons();
    *skeleton.mutable_names() = category.keypoint_names();
    *skeleton.mutable_limbs() = category.skeleton();
  }
}

// Whatever stands upright has its left and right keypoints about level. Seen
// from above, they lie any way.
bool IsSeenFromAbove(const roidb::Roidb& roidb) {
  constexpr double kSteepShare = 0.4;
  std::vector<std::vector<int>> twins;
  for (const roidb::Category& category : roidb.categories()) {
    const auto& names = category.keypoint_names();
    twins.push_back(
        FlipPermutation(std::vector<std::string>(names.begin(), names.end()))
            .value_or(std::vector<int>()));
  }
  int64_t steep = 0;
  int64_t objects = 0;
  for (const roidb::Image& image : roidb.images()) {
    for (const roidb::Object& object : image.objects()) {
      const std::vector<int>& twin = twins[object.label() - 1];
      if (object.keypoints_size() != 3 * std::ssize(twin)) continue;
      const auto& points = object.keypoints();
      double across = 0;
      double down = 0;
      for (int k = 0; k < std::ssize(twin); ++k) {
        if (points[3 * k + 2] <= 0 || points[3 * twin[k] + 2] <= 0) continue;
        across += std::abs(points[3 * k] - points[3 * twin[k]]);
        down += std::abs(points[3 * k + 1] - points[3 * twin[k] + 1]);
      }
      objects += across + down > 0;
      steep += down > across;
    }
  }
  return steep > kSteepShare * objects;
}

// Some tools export each box as a polygon too.
bool HasOutline(const roidb::Object& object) {
  const roidb::Mask& mask = object.mask();
  if (mask.has_runs() || mask.polygons_size() > 1) return true;
  if (mask.polygons().empty()) return false;
  const auto& points = mask.polygons(0).points();
  const roidb::Box extent = MaskExtent(mask);
  for (int i = 0; i + 1 < points.size(); i += 2) {
    if ((points[i] != extent.x1() && points[i] != extent.x2()) ||
        (points[i + 1] != extent.y1() && points[i + 1] != extent.y2()))
      return true;
  }
  return points.size() < 8;
}

}  // namespace

LabelKinds FindLabelKinds(const roidb::Roidb& roidb) {
  LabelKinds kinds;
  int64_t objects = 0;
  int64_t masks = 0;
  int64_t outlines = 0;
  std::set<std::tuple<std::string_view, int64_t, int64_t>> sightings;
  for (const roidb::Image& image : roidb.images()) {
    for (const roidb::Object& object : image.objects()) {
      if (object.crowd() || object.difficult()) continue;
      ++objects;
      masks += object.has_mask();
      outlines += HasOutline(object);
      kinds.keypoints |=
          !object.keypoints().empty() && CountLabelledKeypoints(object) > 0;
      if (kinds.tracks || !image.has_sequence() || !object.has_track())
        continue;
      for (const int64_t step : {-1, 1})
        kinds.tracks |= sightings.contains(
            {image.sequence(), object.track(), image.frame() + step});
      sightings.emplace(image.sequence(), object.track(), image.frame());
    }
  }
  kinds.masks = masks > 0 && 2 * masks >= objects && 10 * outlines >= masks;
  return kinds;
}

int DetectionCap(const roidb::Roidb& roidb) {
  const int most = ImageQuantile(roidb, 1, ObjectsIn);
  return most <= 100 ? 100 : most + most / 2;
}

void FitToData(const roidb::Roidb& roidb, bool vary_scale,
               ModelConfig& config) {
  config.clear_classes();
  for (const roidb::Category& category : roidb.categories())
    config.add_classes(category.name());
  if (config.has_keypoint_head())
    FitSkeletons(roidb, *config.mutable_keypoint_head());
  PreprocessOptions& preprocess = *config.mutable_preprocess();
  FitSizes(roidb, vary_scale, preprocess);
  if (vary_scale && !preprocess.has_quarter_turns() &&
      preprocess.scaling() != PreprocessOptions::CLASSIC &&
      IsSeenFromAbove(roidb))
    preprocess.set_quarter_turns(true);
  FitAnchors(roidb, config);
}

void MakeRoomForObjects(const roidb::Roidb& roidb, ModelConfig& config) {
  if (config.has_box_head()) {
    DetectionConfig& detections =
        *config.mutable_box_head()->mutable_detections();
    detections.set_max_detections(
        std::max(detections.max_detections(), DetectionCap(roidb)));
    const int samples =
        std::min(512.0, 4 * ImageQuantile(roidb, 0.5, ObjectsIn));
    config.mutable_roi_sampling()->set_samples(
        std::max(config.roi_sampling().samples(), samples));
  }
  if (!config.has_rpn()) return;

  const int needed = 4 * ImageQuantile(roidb, 1, ObjectsIn);
  ProposalOptions& limits = *config.mutable_rpn()->mutable_proposals();
  limits.set_test_post_nms(std::max(limits.test_post_nms(), needed));
  limits.set_train_post_nms(std::max(limits.train_post_nms(), needed));
  // 0 is no limit.
  const auto raised = [&](int limit) {
    return limit == 0 ? 0 : std::max(limit, 2 * needed);
  };
  limits.set_test_pre_nms(raised(limits.test_pre_nms()));
  limits.set_train_pre_nms(raised(limits.train_pre_nms()));
}

}  // namespace frcnn
