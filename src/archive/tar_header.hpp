#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "archive/header.hpp"

struct archive;
struct archive_entry;

namespace envpack::archive {

/// Has libarchive format tar headers, one at a time, so that each thread can frame its own batch.
class TarHeaderFormatter {
 public:
  explicit TarHeaderFormatter(std::int64_t time);
  TarHeaderFormatter(const TarHeaderFormatter&) = delete;
  TarHeaderFormatter& operator=(const TarHeaderFormatter&) = delete;

  void append(const Header& header, std::string& out);

 private:
  std::int64_t time_;
  std::string* out_ = nullptr;  ///< What libarchive writes while this is null is dropped.
  std::unique_ptr<::archive, int (*)(::archive*)> archive_;
  std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry_;
};

}  // namespace envpack::archive
