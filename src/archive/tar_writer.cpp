#include "archive/writer.hpp"

#include "archive/tar_header.hpp"

namespace envpack::archive {
namespace {

constexpr std::size_t kTarBlock = 512;

class TarEncoder : public Writer::Encoder {
 public:
  TarEncoder(compress::Codec::Compress compress, std::int64_t time)
      : compress_(std::move(compress)), headers_(time) {}

  Writer::Append encode(std::span<const Piece> batch) override {
    if (batch.size() == 1 && !batch[0].is_first() && !batch[0].is_last()) {
      return compress_(batch[0].data);
    }
    chunk_.clear();
    for (const Piece& piece : batch) {
      if (piece.is_first()) headers_.append(piece.header, chunk_);
      chunk_ += piece.data;
      if (piece.is_last()) chunk_.append(-piece.header.size % kTarBlock, '\0');
    }
    return chunk_.empty() ? [] {} : compress_(chunk_);
  }

 private:
  compress::Codec::Compress compress_;
  TarHeaderFormatter headers_;
  std::string chunk_;
};

class TarWriter : public Writer {
 public:
  TarWriter(std::unique_ptr<compress::Codec> codec, std::int64_t time)
      : codec_(std::move(codec)), time_(time) {}

  std::unique_ptr<Encoder> make_encoder() override {
    return std::make_unique<TarEncoder>(codec_->make_compressor(), time_);
  }

  void finish() override {
    codec_->make_compressor()(std::string(2 * kTarBlock, '\0'))();
    codec_->finish();
  }

 private:
  std::unique_ptr<compress::Codec> codec_;
  std::int64_t time_;
};

}  // namespace

std::unique_ptr<Writer> make_tar_writer(Output& output, const FormatInfo& format,
                                        const WriterOptions& options) {
  auto codec = format.make_codec != nullptr
                   ? format.make_codec(output, options.level)
                   : compress::make_filter_codec(format.filter, output, options.level);
  return std::make_unique<TarWriter>(std::move(codec), options.time);
}

}  // namespace envpack::archive
