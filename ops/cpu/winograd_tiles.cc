#include "frcnn/ops/cpu/winograd_tiles.h"

#include "frcnn/ops/cpu/winograd_matrices.h"

namespace frcnn::cpu {

double TiledCorrelation::Cost() const {
  // Transforming the filter takes about as long as multiplying so many tiles.
  constexpr int64_t kFilterTiles = 16;
  return points() * (RoundUp(tiles(), kTileRows) + kFilterTiles);
}

// Larger tiles need fewer products, but overhang the map by more, and make the
// transformed filter larger.
TiledCorrelation CutIntoTiles(const Correlation& problem) {
  // Each larger side doubles the rounding error, and so the gain that it needs.
  constexpr double kPriceOfError = 0.015;
  const auto cost = [](const TiledCorrelation& tiled) {
    return tiled.Cost() *
           (1 + kPriceOfError * (1 << (tiled.side - kLeastTileSide)));
  };
  TiledCorrelation best = {problem, kLeastTileSide};
  if (problem.precise) return best;
  for (int side = kLeastTileSide + 1; side <= kMostTileSide; ++side) {
    if (cost({problem, side}) < cost(best)) best.side = side;
  }
  return best;
}

}  // namespace frcnn::cpu
