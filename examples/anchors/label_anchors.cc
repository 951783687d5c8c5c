// Lays the original Faster R-CNN's anchors over an image, and prints those that
// a region proposal network would be trained to call an object.

#include <cstdint>
#include <iostream>
#include <vector>

#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/anchors/anchor_targets.h"

int main() {
  frcnn::AnchorOptions options;
  options.set_style(frcnn::AnchorOptions::CLASSIC);
  frcnn::AnchorOptions::Level& level = *options.add_levels();
  for (const float size : {128, 256, 512}) level.add_sizes(size);
  const auto grid = frcnn::MakeAnchorGrid(
      options, 480, 640, {{.height = 30, .width = 40, .stride = 16}});
  if (!grid.ok()) {
    std::cerr << grid.status() << "\n";
    return 1;
  }

  using frcnn::Tensor;
  const frcnn::Objects objects = {
      .boxes = Tensor::Of<float>({1, 1, 4}, {200, 104, 328, 232}),
      .counts = Tensor::Of<int32_t>({1}, {1}),
  };
  const Tensor image_sizes = Tensor::Of<int32_t>({1, 2}, {480, 640});
  const Tensor seeds = Tensor::Of<uint64_t>({1}, {7});
  const auto targets =
      frcnn::SampleAnchors(*grid, objects, image_sizes, seeds, {});
  if (!targets.ok()) {
    std::cerr << targets.status() << "\n";
    return 1;
  }

  const int positives = targets->positive_counts.values<int32_t>()[0];
  std::cout << grid->boxes.dim(1) << " anchors, "
            << targets->counts.values<int32_t>()[0] << " sampled, " << positives
            << " positive:\n";
  for (int i = 0; i < positives; ++i) {
    const std::vector<float> box = targets->boxes[0][i].ToVector<float>();
    std::cout << box[0] << " " << box[1] << " " << box[2] << " " << box[3]
              << "\n";
  }
}
