// Loads the labels of a data set as the commands do, and prints how many
// objects it has. No image is opened.

#include <cstdlib>
#include <iostream>

#include "frcnn/data/dataset.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: load_labels DATA\n";
    return EXIT_FAILURE;
  }
  const auto data =
      frcnn::LoadForScoring({.data = argv[1], .need_images = false});
  if (!data.ok()) {
    std::cerr << data.status().message() << '\n';
    return EXIT_FAILURE;
  }
  std::cout << frcnn::CountObjects(data->roidb) << '\n' << std::flush;
  // As on the peer's side, freeing is not timed.
  std::_Exit(EXIT_SUCCESS);
}
