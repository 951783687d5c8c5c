// Prints the seconds that one thread takes to turn an image file of a data set
// into its part of a training batch, at a short side of 600.

#include <chrono>
#include <cstdlib>
#include <iostream>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/dataset.h"
#include "frcnn/sampling/loader.h"

namespace frcnn {
namespace {

absl::StatusOr<double> SecondsPerImage(const char* path) {
  constexpr int kBatch = 2;
  constexpr int kSteps = 100;
  FRCNN_ASSIGN_OR_RETURN(const TrainingData data,
                         LoadForTraining({.data = path}));
  PreprocessOptions sizes;
  sizes.set_short_side(600);
  FRCNN_ASSIGN_OR_RETURN(
      const Loader loader,
      Loader::ForTraining(data.train, sizes, {.batch_size = kBatch}));
  SetThreadCount(1);
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < kSteps; ++step)
    FRCNN_RETURN_IF_ERROR(loader.Load(step).status());
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / kSteps / kBatch;
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: load_batches DATA\n";
    return EXIT_FAILURE;
  }
  const absl::StatusOr<double> seconds = frcnn::SecondsPerImage(argv[1]);
  if (!seconds.ok()) {
    std::cerr << seconds.status().message() << '\n';
    return EXIT_FAILURE;
  }
  std::cout << *seconds << '\n';
}
