// The single-level bodies and their trunks, against make_classic_fixture.py.

#include <cmath>
#include <string>

#include "frcnn/base/testing.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/mlp.h"
#include "frcnn/models/pooler.h"
#include "frcnn/models/resnet.h"
#include "frcnn/models/vgg.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

Tensor Wave(const Shape& shape, double scale = 1, double offset = 0) {
  Tensor tensor = Tensor::Empty(shape);
  int64_t i = 0;
  for (float& value : tensor.values<float>()) {
    value = offset + scale * (i * i % 1009 / 504.0 - 1);
    ++i;
  }
  return tensor;
}

template <typename Config>
Config Parsed(std::string_view text) {
  Config config;
  EXPECT_OK(ParseText(text, config));
  return config;
}

void ExpectRecorded(const std::string& name, const Body& body, int size,
                    const Trunk& trunk, Parameters& parameters) {
  const TensorMap recorded =
      ReadSafetensors("models/testdata/classic.safetensors").value().tensors;
  TensorMap weights;
  for (const Parameter& parameter : parameters) {
    const Shape shape = parameter.FileShape();
    const double fan_in = Tensor::Empty(shape)[0].size();
    weights[parameter.spec.name] = shape.size() > 1
                                       ? Wave(shape, std::sqrt(4 / fan_in))
                                       : Wave(shape, 0.25, 1);
  }
  ASSERT_OK(parameters.Load(weights));

  Tape tape;
  const Pooler pooler =
      Pooler::Build(Parsed<RoiPoolConfig>(absl::StrCat("size: ", size)),
                    body.levels())
          .value();
  const Variable regions =
      pooler
          .Forward(body.Forward(recorded.at("images"), &tape).value(),
                   {recorded.at("boxes")}, &tape)
          .value();
  const Variable vectors = trunk.Forward(regions, {}, &tape).value();
  EXPECT_LT(RelativeError(vectors.value, recorded.at(name + ".vectors")), 1e-4);
  ASSERT_OK(vectors.gradient->Add(Wave(vectors.value.shape())));
  ASSERT_OK(tape.Backward());
  Parameter& first = *parameters.begin();
  EXPECT_LT(
      RelativeError(first.ToFileLayout(first.gradient.Accumulator()).value(),
                    recorded.at(name + ".first_gradient")),
      1e-3);
}

TEST(Classic, Vgg16MatchesPyTorchAndDropsNothingAtInference) {
  Parameters parameters;
  const auto body =
      BuildVgg16(Parsed<Vgg16Config>("width: 4 frozen_stages: 0"), parameters)
          .value();
  const auto trunk = BuildMlp(Parsed<MlpConfig>("width: 12 dropout: 0.5"),
                              {7, 7, 32}, parameters)
                         .value();
  ExpectRecorded("vgg16", *body, 7, *trunk, parameters);

  const Variable regions = {RandomTensor({9, 7, 7, 32}, 1)};
  EXPECT_GT(
      RelativeError(
          trunk->Forward(regions, Tensor::Zeros({1}, DType::kUInt64), nullptr)
              ->value,
          trunk->Forward(regions, {}, nullptr)->value),
      0.3);
}

TEST(Classic, VggCnnMMatchesPyTorch) {
  Parameters parameters;
  const auto body =
      BuildVggCnnM(Parsed<VggCnnMConfig>("frozen_stages: 0"), parameters)
          .value();
  const auto trunk = BuildMlp(Parsed<MlpConfig>("width: 12 second_width: 9"),
                              {6, 6, 512}, parameters)
                         .value();
  ExpectRecorded("vgg_cnn_m", *body, 6, *trunk, parameters);
}

TEST(Classic, ResNetWithARes5TrunkMatchesPyTorch) {
  Parameters parameters;
  const auto config =
      Parsed<ResNetConfig>("depth: 18 last_stage: 4 frozen_stages: 0");
  const auto body = BuildResNet(config, {}, parameters).value();
  const auto trunk = BuildRes5({}, config, parameters).value();
  ExpectRecorded("resnet_c4", *body, 14, *trunk, parameters);
}

}  // namespace
}  // namespace frcnn
