/* libfrcnn.so shows nothing but detector.h. */
{
  global:
    extern "C++" {
      frcnn::Detector::Load*;
      frcnn::Detector::Detect*;
      frcnn::Detector::classes*;
      frcnn::Detector::keypoint_names*;
    };
  local: *;
};
