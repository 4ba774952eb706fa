#include "compress/libarchive_reader.hpp"

#include <archive.h>

#include "base/file.hpp"
#include "base/text.hpp"

namespace envpack::compress {

LibarchiveReader::LibarchiveReader(std::function<std::string_view()> supply)
    : supply_(std::move(supply)), handle_(archive_read_new(), archive_read_free) {
  if (!handle_) throw std::bad_alloc();
}

void LibarchiveReader::open() {
  const auto read = [](::archive*, void* data, const void** block) -> la_ssize_t {
    auto* self = static_cast<LibarchiveReader*>(data);
    try {
      const std::string_view bytes = self->supply_();
      *block = bytes.data();
      return static_cast<la_ssize_t>(bytes.size());
    } catch (...) {
      self->failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_read_open(handle(), this, nullptr, read, nullptr));
}

void LibarchiveReader::check(long status) const {
  if (failure_) std::rethrow_exception(failure_);
  if (status >= ARCHIVE_OK) return;
  const char* text = archive_error_string(handle());
  const std::string message = text != nullptr ? text : "it cannot be decoded";
  // A name that the locale cannot spell is handed over as the bytes that it is.
  if (status == ARCHIVE_WARN && contains(message, "can't be converted")) return;
  throw DamagedArchive(message);
}

std::size_t LibarchiveReader::read_data(char* buffer, std::size_t size) const {
  std::size_t done = 0;
  while (done < size) {
    const la_ssize_t count = archive_read_data(handle(), buffer + done, size - done);
    check(count < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

}  // namespace envpack::compress
