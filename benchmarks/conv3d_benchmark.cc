// Compares each pass of the 3D ResNet-18's convolutions with PyTorch's, for its
// result and its time. Exits with 1 if a result differs.
//
//   peer.py conv3d FILE && conv3d_benchmark FILE

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "frcnn/ops/conv.h"
#include "frcnn/tensor/safetensors.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

using Pass = std::function<absl::StatusOr<Tensor>()>;

double MedianSeconds(const Pass& pass) {
  std::array<double, 5> times;
  for (double& seconds : times) {
    const auto start = std::chrono::steady_clock::now();
    pass().value();
    seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
            .count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// Returns the largest relative error.
double Compare(const TensorMap& recorded) {
  double worst = 0;
  double our_total = 0;
  double their_total = 0;
  for (int i = 0; recorded.contains(absl::StrCat(i, ".input")); ++i) {
    const auto get = [&](const std::string& name) {
      return recorded.at(absl::StrCat(i, ".", name));
    };
    const Tensor input = get("input");
    const Tensor gradient = get("gradient");
    const std::vector<int32_t> layer =
        get("stride_and_count").ToVector<int32_t>();
    const Filter filter = {.weight = get("weight"),
                           .stride = {1, layer[0], layer[0]},
                           .padding = {1, 1, 1}};
    const std::pair<std::string, Pass> passes[] = {
        {"forward", [&] { return Convolve(input, filter); }},
        {"data",
         [&] { return ConvolveBackwardData(gradient, filter, input.shape()); }},
        {"weights",
         [&] { return ConvolveBackwardWeights(gradient, filter, input); }}};
    std::cout << absl::StrFormat("%-20s stride %d", ToString(input.shape()),
                                 layer[0]);
    for (const auto& [name, pass] : passes) {
      worst = std::max(worst, RelativeError(pass().value(), get(name)));
      const double ours = MedianSeconds(pass);
      const double theirs = *get(name + ".seconds").data<float>();
      std::cout << absl::StrFormat("  %s %5.1f ms %4.1fx", name, 1e3 * ours,
                                   theirs / ours);
      our_total += layer[1] * ours;
      their_total += layer[1] * theirs;
    }
    std::cout << '\n';
  }
  std::cout << absl::StrFormat(
      "All layers and passes: %.0f ms against PyTorch's %.0f, %.2fx. Largest "
      "relative error: %.1e\n",
      1e3 * our_total, 1e3 * their_total, their_total / our_total, worst);
  return worst;
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  const auto file = frcnn::ReadSafetensors(argc == 2 ? argv[1] : "");
  if (!file.ok()) {
    std::cerr << "Give the file that `peer.py conv3d` wrote: "
              << file.status().message() << '\n';
    return 1;
  }
  return frcnn::Compare(file->tensors) < 1e-4 ? 0 : 1;
}
