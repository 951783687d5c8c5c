// Usage: main MODEL IMAGE

#include <iostream>

#include "frcnn/data/image.h"
#include "frcnn/models/detector/detector.h"

int Fail(const auto& why) { return std::cerr << why << "\n", 1; }

int main(int argc, char** argv) {
  if (argc != 3) return Fail("usage: main MODEL IMAGE");
  const auto detector = frcnn::Detector::Load(argv[1]);
  if (!detector) return Fail(detector.error());
  const auto image = frcnn::ReadImage(argv[2]);
  if (!image.ok()) return Fail(image.status());
  const auto found =
      detector->Detect({image->rgb.data(), image->width, image->height});
  if (!found) return Fail(found.error());
  for (const frcnn::Detection& object : *found) {
    const auto [x1, y1, x2, y2] = object.box;
    std::cout << object.name << " " << object.score << " at " << x1 << " " << y1
              << " " << x2 << " " << y2 << "\n";
  }
}
