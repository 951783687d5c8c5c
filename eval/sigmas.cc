#include "frcnn/eval/sigmas.h"

#include <array>

#include "absl/strings/match.h"

namespace frcnn {
namespace {

constexpr double kDefaultSigma = 0.05;
// Nose, eyes, ears, shoulders, elbows, wrists, hips, knees and ankles.
constexpr std::array kCocoSigmas = {.026, .025, .025, .035, .035, .079,
                                    .079, .072, .072, .062, .062, .107,
                                    .107, .087, .087, .089, .089};

// Some animals have 17 points too, in another order.
bool IsCocoPerson(const roidb::Category& category) {
  const auto& names = category.keypoint_names();
  return names.size() != std::ssize(kCocoSigmas) ||
         (absl::StrContainsIgnoreCase(names[0], "nose") &&
          absl::StrContainsIgnoreCase(names[5], "shoulder") &&
          absl::StrContainsIgnoreCase(names[16], "ankle"));
}

}  // namespace

std::vector<double> KeypointSigmas(const roidb::Category& category, int count) {
  const auto& own = category.keypoint_sigmas();
  if (own.size() == count) return {own.begin(), own.end()};
  if (count == std::ssize(kCocoSigmas) && IsCocoPerson(category))
    return {kCocoSigmas.begin(), kCocoSigmas.end()};
  return std::vector<double>(count, kDefaultSigma);
}

}  // namespace frcnn
