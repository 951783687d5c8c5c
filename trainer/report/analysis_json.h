#ifndef FRCNN_TRAINER_REPORT_ANALYSIS_JSON_H_
#define FRCNN_TRAINER_REPORT_ANALYSIS_JSON_H_

#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"
#include "nlohmann/json.hpp"

namespace frcnn {

// Analyze's result as page.js reads it, with a picture of each mistake whose
// image can still be read.
nlohmann::ordered_json AnalysisJson(const roidb::Roidb& truth,
                                    DetectionLists found);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_ANALYSIS_JSON_H_
