#include "archive/tar_header.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <new>

#include "envpack/error.hpp"

namespace envpack::archive {

TarHeaderFormatter::TarHeaderFormatter(std::int64_t time)
    : time_(time),
      archive_(archive_write_new(), archive_write_free),
      entry_(archive_entry_new(), archive_entry_free) {
  if (!archive_ || !entry_) throw std::bad_alloc();
  const auto collect = [](::archive*, void* self, const void* bytes, std::size_t size) {
    std::string* out = static_cast<TarHeaderFormatter*>(self)->out_;
    if (out != nullptr) out->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
  };
  // GNU's format stores names as they are. With pax they would pass through the locale, and a name
  // that is not UTF-8 would need a keyword that GNU tar warns about.
  if (archive_write_set_format_gnutar(archive_.get()) != ARCHIVE_OK ||
      archive_write_set_bytes_per_block(archive_.get(), 0) != ARCHIVE_OK ||
      archive_write_open(archive_.get(), this, nullptr, collect, nullptr) != ARCHIVE_OK) {
    throw Error("cannot start a tar archive", archive_error_string(archive_.get()));
  }
}

void TarHeaderFormatter::append(const Header& header, std::string& out) {
  archive_entry* entry = archive_entry_clear(entry_.get());
  archive_entry_copy_pathname(entry, header.path.c_str());
  archive_entry_set_perm(entry, header.mode);
  archive_entry_set_mtime(entry, time_, 0);
  archive_entry_set_size(entry, static_cast<la_int64_t>(header.size));
  archive_entry_set_filetype(entry, AE_IFREG);
  if (header.type == EntryType::directory) archive_entry_set_filetype(entry, AE_IFDIR);
  if (header.type == EntryType::hard_link) archive_entry_copy_hardlink(entry, header.link.c_str());
  if (header.type == EntryType::symlink) {
    archive_entry_set_filetype(entry, AE_IFLNK);
    archive_entry_copy_symlink(entry, header.link.c_str());
  }
  out_ = &out;
  const int status = archive_write_header(archive_.get(), entry);
  out_ = nullptr;
  if (status != ARCHIVE_OK || archive_write_finish_entry(archive_.get()) != ARCHIVE_OK) {
    const char* cause = archive_error_string(archive_.get());
    throw Error("cannot store " + header.path + " in a tar archive", cause != nullptr ? cause : "");
  }
}

}  // namespace envpack::archive
