#ifndef FRCNN_OPS_CPU_MATCH_H_
#define FRCNN_OPS_CPU_MATCH_H_

#include "frcnn/ops/kernels/match.h"

namespace frcnn::cpu {

// Fills in the results, in vectors and on all threads.
void Match(const MatchProblem& problem);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_MATCH_H_
