#include "frcnn/data/jpeg.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <vector>

#include "frcnn/base/status.h"
#include "jpeglib.h"

// This needs jpeglib.h first.
#include "jerror.h"

namespace frcnn {
namespace {

// libjpeg's error handlers must not return, so they jump back into Run.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = Abandon;
    errors_.emit_message = [](j_common_ptr info, int level) {
      if (level < 0 &&
          static_cast<Decoder*>(info->client_data)->WarnsOfDamage())
        Abandon(info);
    };
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&info_); }

  // With no `pixels`, only as much as finds every error.
  absl::Status Run(Pixels* pixels) {
    if (setjmp(landing_) != 0) {  // NOLINT(modernize-avoid-setjmp-longjmp)
      std::array<char, JMSG_LENGTH_MAX> message;
      errors_.format_message(reinterpret_cast<j_common_ptr>(&info_),
                             message.data());
      return absl::InvalidArgumentError(
          absl::StrCat("the image is damaged: ", message.data()));
    }
    jpeg_create_decompress(&info_);
    jpeg_mem_src(&info_, reinterpret_cast<const uint8_t*>(bytes_.data()),
                 bytes_.size());
    jpeg_read_header(&info_, TRUE);
    const bool inks = info_.num_components == 4;
    info_.out_color_space = inks ? JCS_CMYK : JCS_RGB;
    if (pixels == nullptr) info_.scale_denom = 8;
    jpeg_start_decompress(&info_);
    const size_t width = info_.output_width;
    row_.resize(4 * width);
    if (pixels != nullptr) {
      pixels->width = static_cast<int>(width);
      pixels->height = static_cast<int>(info_.output_height);
      pixels->rgb.resize(3 * width * info_.output_height);
    }
    while (info_.output_scanline < info_.output_height) {
      uint8_t* rgb = pixels == nullptr
                         ? nullptr
                         : &pixels->rgb[3 * width * info_.output_scanline];
      uint8_t* target = rgb == nullptr || inks ? row_.data() : rgb;
      jpeg_read_scanlines(&info_, &target, 1);
      if (rgb != nullptr && inks) MixInks(rgb);
    }
    jpeg_finish_decompress(&info_);
    return absl::OkStatus();
  }

 private:
  [[noreturn]] static void Abandon(j_common_ptr info) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    std::longjmp(static_cast<Decoder*>(info->client_data)->landing_, 1);
  }

  bool WarnsOfDamage() const {
    constexpr std::array kDamage = {JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE,
                                    JWRN_JPEG_EOF, JWRN_MUST_RESYNC};
    if (errors_.msg_code != JWRN_EXTRANEOUS_DATA)
      return std::ranges::count(kDamage, errors_.msg_code) > 0;
    // Cameras leave a few spare bytes, or pad with one value. Other data that
    // is left over means that the picture ended too soon.
    constexpr int kFew = 16;
    const int count = errors_.msg_parm.i[0];
    if (info_.input_scan_number == 0 || count <= kFew) return false;
    const size_t marker = bytes_.size() - info_.src->bytes_in_buffer;
    const std::string_view spare = bytes_.substr(
        marker - std::min<size_t>(marker, count - kFew / 2), count - kFew / 2);
    return spare.find_first_not_of(spare[0]) != std::string_view::npos;
  }

  // Inks are stored inverted, so 255 is none.
  void MixInks(uint8_t* rgb) const {
    for (size_t at = 0; at < row_.size(); at += 4) {
      for (int c = 0; c < 3; ++c)
        *rgb++ = (row_[at + c] * row_[at + 3] + 127) / 255;
    }
  }

  std::string_view bytes_;
  jpeg_decompress_struct info_ = {};
  jpeg_error_mgr errors_ = {};
  std::jmp_buf landing_ = {};
  std::vector<uint8_t> row_;
};

}  // namespace

absl::StatusOr<Pixels> DecodeJpeg(std::string_view bytes) {
  Pixels pixels;
  FRCNN_RETURN_IF_ERROR(Decoder(bytes).Run(&pixels));
  return pixels;
}

absl::Status CheckJpeg(std::string_view bytes) {
  return Decoder(bytes).Run(nullptr);
}

}  // namespace frcnn
