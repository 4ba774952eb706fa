#include "compress/decompress.hpp"

#include <archive.h>
#include <isa-l/igzip_lib.h>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "compress/libarchive_reader.hpp"

namespace envpack::compress {

struct Inflater::State {
  inflate_state isal;
  std::array<char, 256 << 10> input;
  std::size_t bytes_before_flags = npos;  ///< Of a gzip header, until they have been seen.

  /// gzip refuses a flag that it does not know, and ISA-L ignores it.
  void check_flags(std::string_view next) {
    constexpr unsigned kReserved = 0xE0;
    if (bytes_before_flags == npos) return;
    if (bytes_before_flags >= next.size()) {
      bytes_before_flags -= next.size();
    } else if ((static_cast<unsigned char>(next[std::exchange(bytes_before_flags, npos)]) &
                kReserved) != 0) {
      throw DamagedArchive("the gzip header is not valid");
    }
  }
};

Inflater::Inflater() : state_(std::make_unique_for_overwrite<State>()) {
  isal_inflate_init(&state_->isal);
}

Inflater::~Inflater() = default;

void Inflater::start(bool gzip) {
  isal_inflate_reset(&state_->isal);
  state_->isal.crc_flag = gzip ? ISAL_GZIP : ISAL_DEFLATE;
  state_->bytes_before_flags = gzip ? 3 : npos;
}

void Inflater::discard_input() {
  state_->isal.avail_in = 0;
}

std::string_view Inflater::peek(const ByteStream& compressed) {
  inflate_state& isal = state_->isal;
  if (isal.avail_in == 0) {
    isal.avail_in =
        static_cast<std::uint32_t>(compressed(state_->input.data(), state_->input.size()));
    isal.next_in = reinterpret_cast<std::uint8_t*>(state_->input.data());
  }
  return {reinterpret_cast<const char*>(isal.next_in), isal.avail_in};
}

std::size_t Inflater::inflate(const ByteStream& compressed, char* buffer, std::size_t size) {
  inflate_state& isal = state_->isal;
  isal.next_out = reinterpret_cast<std::uint8_t*>(buffer);
  isal.avail_out = static_cast<std::uint32_t>(size);
  while (isal.avail_out > 0 && isal.block_state != ISAL_BLOCK_FINISH) {
    const std::string_view next = peek(compressed);
    const bool starved = next.empty();
    state_->check_flags(next);
    const std::uint32_t room = isal.avail_out;
    const int status = isal_inflate(&isal);
    if (status == ISAL_INCORRECT_CHECKSUM) throw DamagedArchive("the gzip checksum does not match");
    if (status < 0 || status == ISAL_NEED_DICT)
      throw DamagedArchive("the compressed data is not valid");
    if (starved && room == isal.avail_out && isal.block_state != ISAL_BLOCK_FINISH) {
      throw DamagedArchive("the compressed data ends early");
    }
  }
  return size - isal.avail_out;
}

namespace {

// libarchive's own gzip reader does not verify the CRC.
ByteStream gunzipping(const ByteStream& compressed) {
  const auto inflater = std::make_shared<Inflater>();
  inflater->start(true);
  return [inflater, &compressed](char* buffer, std::size_t size) {
    std::size_t done = inflater->inflate(compressed, buffer, size);
    while (done < size) {
      const std::string_view more = inflater->peek(compressed);
      if (more.empty()) break;
      if (more[0] == '\x1F') {
        inflater->start(true);
        done += inflater->inflate(compressed, buffer + done, size - done);
      } else if (more.find_first_not_of('\0') == npos) {  // Padding, as for a tape.
        inflater->discard_input();
      } else {
        throw DamagedArchive("other data follows the gzip stream");
      }
    }
    return done;
  };
}

ByteStream unfiltering(const ByteStream& compressed, int filter) {
  const auto buffer = std::make_shared<std::string>(256 << 10, '\0');
  const auto reader = std::make_shared<LibarchiveReader>([buffer, &compressed] {
    return std::string_view(buffer->data(), compressed(buffer->data(), buffer->size()));
  });
  archive_read_support_format_raw(reader->handle());
  archive_read_support_filter_by_code(reader->handle(), filter);
  return [reader, started = false](char* out, std::size_t size) mutable {
    if (!std::exchange(started, true)) {
      reader->open();
      archive_entry* entry = nullptr;
      reader->check(archive_read_next_header(reader->handle(), &entry));
    }
    return reader->read_data(out, size);
  };
}

}  // namespace

ByteStream decompressing(const ByteStream& compressed, int filter) {
  if (filter == ARCHIVE_FILTER_NONE) return compressed;
  return filter == ARCHIVE_FILTER_GZIP ? gunzipping(compressed) : unfiltering(compressed, filter);
}

}  // namespace envpack::compress
