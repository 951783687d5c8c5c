// The files that make up the report's page, compiled in.

#ifndef FRCNN_TRAINER_REPORT_PAGE_H_
#define FRCNN_TRAINER_REPORT_PAGE_H_

#include <string_view>

namespace frcnn {

extern const std::string_view kPageHtml;
extern const std::string_view kPageCss;
extern const std::string_view kChartJs;
extern const std::string_view kPageJs;

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_PAGE_H_
