// zstd, xz and bzip2 all define a file as any number of whole streams in a row, each with its own
// checksum. So each chunk becomes one.
#include <bzlib.h>
#include <lzma.h>
#include <zstd.h>

#include "archive/codec.hpp"

namespace envpack {
namespace {

using MakeFrame = std::function<std::string(std::string_view chunk)>;

Error compressor_failed(Format format) {
  return Error("cannot compress", "the library for " + std::string(to_string(format)) + " failed");
}

MakeFrame zstd_frames(int level) {
  const std::shared_ptr<ZSTD_CCtx> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel,
                         level == 0 ? ZSTD_minCLevel() : level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  return [context, buffer = std::string()](std::string_view chunk) mutable {
    buffer.resize(std::max(buffer.size(), ZSTD_compressBound(chunk.size())));
    const std::size_t size =
        ZSTD_compress2(context.get(), buffer.data(), buffer.size(), chunk.data(), chunk.size());
    if (ZSTD_isError(size) != 0) throw compressor_failed(Format::tar_zst);
    return buffer.substr(0, size);
  };
}

std::string xz_frame(std::string_view chunk, int level) {
  lzma_options_lzma options;
  lzma_lzma_preset(&options, static_cast<std::uint32_t>(level));
  options.dict_size =
      std::min<std::uint32_t>(options.dict_size, 2 << 20);  // More would only take memory.
  std::array<lzma_filter, 2> filters = {
      {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, nullptr}}};
  std::string frame(lzma_stream_buffer_bound(chunk.size()), '\0');
  std::size_t size = 0;
  if (lzma_stream_buffer_encode(filters.data(), LZMA_CHECK_CRC64, nullptr,
                                reinterpret_cast<const std::uint8_t*>(chunk.data()), chunk.size(),
                                reinterpret_cast<std::uint8_t*>(frame.data()), &size,
                                frame.size()) != LZMA_OK) {
    throw compressor_failed(Format::tar_xz);
  }
  return frame.substr(0, size);
}

std::string bzip2_frame(std::string_view chunk, int level) {
  std::string frame(chunk.size() + chunk.size() / 100 + 600, '\0');
  auto size = static_cast<unsigned>(frame.size());
  if (BZ2_bzBuffToBuffCompress(frame.data(), &size, const_cast<char*>(chunk.data()),
                               static_cast<unsigned>(chunk.size()), std::max(level, 1), 0,
                               0) != BZ_OK) {
    throw compressor_failed(Format::tar_bz2);
  }
  return frame.substr(0, size);
}

class FrameCodec : public Codec {
 public:
  FrameCodec(Output& output, Format format, int level)
      : output_(output), format_(format), level_(level) {}

  Compress make_compressor() override {
    return [this, make_frame = frame_maker()](std::string_view chunk) -> ArchiveWriter::Append {
      return [this, frame = make_frame(chunk)] { output_.write(frame); };
    };
  }

 private:
  MakeFrame frame_maker() const {
    switch (format_) {
      case Format::tar_zst: return zstd_frames(level_);
      case Format::tar_xz:
        return [this](std::string_view chunk) { return xz_frame(chunk, level_); };
      case Format::tar_bz2:
        return [this](std::string_view chunk) { return bzip2_frame(chunk, level_); };
      default: return [](std::string_view chunk) { return std::string(chunk); };
    }
  }

  Output& output_;
  Format format_;
  int level_;
};

}  // namespace

std::unique_ptr<Codec> make_frame_codec(Output& output, Format format, int level) {
  return std::make_unique<FrameCodec>(output, format, level);
}

}  // namespace envpack
