#pragma once

#include <string>
#include <vector>

#include "archive/header.hpp"
#include "archive/manifest.hpp"
#include "envpack/finding.hpp"

namespace envpack {

/// The record of what was written. Threads keep one for each batch, and these are joined in order.
struct Ledger {
  /// `content_size` is that of the file, even where its header is a hard link's.
  void add(const Header& header, std::uint64_t content_size, const Digest& digest,
           const std::vector<AnchorSpan>& spans, const std::vector<Finding>& more);
  void append(Ledger&& later);

  bool keep_paths = false;
  std::uint64_t entries = 0;
  std::uint64_t content_bytes = 0;
  std::string anchors;  ///< The text of the manifest's two lists.
  std::string digests;
  std::vector<std::string> paths;
  std::vector<Finding> findings;
};

}  // namespace envpack
