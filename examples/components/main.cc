// Three components on their own: lays the original Faster R-CNN's anchors over
// an image, samples them as regions around one object, and pools each region.

#include <cstdint>
#include <iostream>
#include <vector>

#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/roi_pool.h"
#include "frcnn/sampling/roi_sampling.h"

using frcnn::Tensor;

absl::Status Run() {
  frcnn::AnchorOptions anchors;
  anchors.set_style(frcnn::AnchorOptions::CLASSIC);
  frcnn::AnchorOptions::Level& level = *anchors.add_levels();
  for (const float size : {128, 256, 512}) level.add_sizes(size);
  FRCNN_ASSIGN_OR_RETURN(
      const frcnn::AnchorGrid grid,
      frcnn::MakeAnchorGrid(anchors, 480, 640,
                            {{.height = 30, .width = 40, .stride = 16}}));

  const frcnn::Objects objects = {
      .boxes = Tensor::Of<float>({1, 1, 4}, {200, 104, 328, 232})};
  frcnn::RoiSamplingOptions sampling;
  sampling.set_samples(32);
  sampling.set_foreground_iou(0.7);
  sampling.set_exclude_objects(true);
  FRCNN_ASSIGN_OR_RETURN(
      const frcnn::BoxTargets regions,
      frcnn::SampleRois({grid.boxes}, objects, Tensor::Of<uint64_t>({1}, {7}),
                        sampling));

  // Each cell of the map holds its own number, so a region's maximum is its
  // bottom-right cell.
  const Tensor map = Tensor::Empty({1, 30, 40, 1});
  for (int cell = 0; cell < map.size(); ++cell) map.data<float>()[cell] = cell;
  FRCNN_ASSIGN_OR_RETURN(
      const frcnn::RoiPooled pooled,
      frcnn::RoiPoolSets(map, regions.sets(), {.height = 1, .width = 1}));

  const int positives = regions.positive_counts.values<int32_t>()[0];
  std::cout << grid.boxes.dim(1) << " anchors, "
            << regions.counts.values<int32_t>()[0] << " sampled, " << positives
            << " on the object:\n";
  for (int i = 0; i < positives; ++i) {
    for (const float corner : regions.boxes[0][i].ToVector<float>())
      std::cout << corner << " ";
    std::cout << "pools cell " << pooled.values.data<float>()[i] << "\n";
  }
  return absl::OkStatus();
}

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
