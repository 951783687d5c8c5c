#include "frcnn/models/tower.h"

#include <algorithm>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/models/functions.h"
#include "frcnn/ops/rows.h"

namespace frcnn {
namespace {

Tensor JoinFirstAxes(const Tensor& tensor) {
  Shape shape(tensor.shape().begin() + 1, tensor.shape().end());
  shape[0] *= tensor.dim(0);
  return tensor.Reshaped(shape);
}

}  // namespace

absl::StatusOr<Tower> Tower::Build(
    const TowerSpec& spec, const HeadContext& context,
    absl::FunctionRef<std::string(int)> layer_name, Parameters& parameters) {
  FRCNN_REQUIRE(spec.pool_size >= 1 && spec.pool_size <= 32, spec.name,
                ".pool_size must be from 1 to 32");
  FRCNN_REQUIRE(spec.layers >= 1 && spec.layers <= 64, spec.name,
                ".layers must be from 1 to 64");
  FRCNN_REQUIRE(spec.channels >= 1 && spec.channels <= 2048, spec.name,
                ".channels must be from 1 to 2048");
  RoiAlignConfig pooling;
  pooling.set_size(spec.pool_size);
  pooling.set_aligned(spec.aligned);
  FRCNN_ASSIGN_OR_RETURN(Pooler pooler, Pooler::Build(pooling, context.levels));
  Tower tower(std::move(pooler));
  for (int i = 0; i < spec.layers; ++i) {
    const int64_t inputs = i == 0 ? context.levels[0].channels : spec.channels;
    tower.layers_.emplace_back(
        parameters,
        ConvSpec{.name = layer_name(i),
                 .shape = KernelShape(spec.channels, context.taps, 3, inputs)});
  }
  return tower;
}

absl::StatusOr<Variable> Tower::Forward(std::span<const Variable> features,
                                        const BoxSets& rois,
                                        const UsedRows& rows,
                                        Tape* tape) const {
  BoxSets first = rois;
  FRCNN_ASSIGN_OR_RETURN(first.boxes, FirstRows(rois.boxes, rows.capacity()));
  FRCNN_ASSIGN_OR_RETURN(Variable x, pooler_.Forward(features, first, tape));
  FRCNN_ASSIGN_OR_RETURN(x, PackRows(x, rows, tape));
  for (const ConvLayer& layer : layers_) {
    FRCNN_ASSIGN_OR_RETURN(x, layer.Forward(x, tape, {.relu = true}));
  }
  if (x.value.rank() == 5) x.value = JoinFirstAxes(x.value);
  return x;
}

absl::StatusOr<Tensor> PackPerRegion(const Tensor& tensor,
                                     const UsedRows& rows) {
  FRCNN_ASSIGN_OR_RETURN(const Tensor first,
                         FirstRows(tensor, rows.capacity()));
  return rows.Pack(JoinFirstAxes(first));
}

absl::StatusOr<Tensor> UnpackPerFrame(const Tensor& packed,
                                      const UsedRows& rows, const Tensor& boxes,
                                      const Shape& last) {
  Shape shape(boxes.shape().begin() + 1, boxes.shape().end() - 1);
  shape[0] = rows.packed_rows();
  shape.insert(shape.end(), last.begin(), last.end());
  FRCNN_ASSIGN_OR_RETURN(const Tensor all, rows.Unpack(packed.Reshaped(shape)));
  shape[0] = rows.capacity();
  shape.insert(shape.begin(), boxes.dim(0));
  return all.Reshaped(shape);
}

absl::StatusOr<Tensor> PredictInChunks(
    const DetectionSets& found,
    absl::FunctionRef<absl::StatusOr<Tensor>(const DetectionSets&)> predict) {
  constexpr int64_t kChunk = 256;
  const int64_t images = found.boxes.dim(0);
  FRCNN_ASSIGN_OR_RETURN(const UsedRows rows,
                         UsedRows::Of(found.counts, found.boxes.dim(1)));
  const int64_t capacity = rows.capacity();
  if (found.boxes.device() || capacity <= kChunk) return predict(found);
  FRCNN_RETURN_IF_ERROR(RequireShape(found.counts, "the detections' counts",
                                     {images}, DType::kInt32));
  const auto rows_of = [&](const Tensor& all, int64_t begin, int64_t end) {
    Shape shape = all.shape();
    shape[1] = end - begin;
    Tensor some = all.NewEmpty(shape);
    for (int64_t n = 0; n < images; ++n)
      some[n].CopyFrom(all[n].Slice(begin, end));
    return some;
  };
  Tensor results;
  for (int64_t begin = 0; begin < capacity; begin += kChunk) {
    const int64_t end = std::min(begin + kChunk, capacity);
    const Tensor counts = found.counts.Clone();
    for (int32_t& count : counts.values<int32_t>())
      count = std::clamp<int64_t>(count, begin, end) - begin;
    FRCNN_ASSIGN_OR_RETURN(
        const Tensor part,
        predict({.boxes = rows_of(found.boxes, begin, end),
                 .labels = found.labels.defined()
                               ? rows_of(found.labels, begin, end)
                               : Tensor(),
                 .counts = counts}));
    Shape shape = part.shape();
    shape[1] = capacity;
    if (begin == 0) results = Tensor::Zeros(shape);
    for (int64_t n = 0; n < images; ++n)
      results[n].Slice(begin, end).CopyFrom(part[n]);
  }
  return results;
}

}  // namespace frcnn
