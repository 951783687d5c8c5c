// Usage: detect MODEL
// Paints a red disc, as a program's own pixels, and prints what the model
// finds.

#include <cmath>
#include <cstdint>
#include <iostream>
#include <vector>

#include "frcnn/models/detector/detector.h"

int main(int argc, char** argv) {
  const auto detector =
      frcnn::Detector::Load(argc == 2 ? argv[1] : "model_final.safetensors");
  if (!detector) {
    std::cerr << detector.error() << "\n";
    return 1;
  }

  constexpr int kSide = 128;
  std::vector<uint8_t> pixels;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const uint8_t red = std::hypot(x - 70, y - 50) < 24 ? 230 : 60;
      pixels.insert(pixels.end(), {red, 60, 60});
    }
  }

  const auto found = detector->Detect({pixels.data(), kSide, kSide});
  if (!found) {
    std::cerr << found.error() << "\n";
    return 1;
  }
  for (const frcnn::Detection& object : *found) {
    std::cout << object.name << " around "
              << (object.box.x1 + object.box.x2) / 2 << " "
              << (object.box.y1 + object.box.y2) / 2 << "\n";
  }
}
