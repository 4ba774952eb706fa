#include "pack/ledger.hpp"

#include <algorithm>

namespace envpack {

void Ledger::add(const Header& header, std::uint64_t content_size, const Digest& digest,
                 const std::vector<AnchorSpan>& spans, const std::vector<Finding>& more) {
  ++entries;
  content_bytes += content_size;
  if (keep_paths) paths.push_back(header.path);
  if (header.type == EntryType::file || header.type == EntryType::hard_link) {
    digests += format_digest_line(header.path, digest);
  }
  for (const AnchorSpan& span : spans) anchors += format_anchor_line(header.path, span);
  findings.insert(findings.end(), more.begin(), more.end());
}

void Ledger::append(Ledger&& later) {
  entries += later.entries;
  content_bytes += later.content_bytes;
  anchors += later.anchors;
  digests += later.digests;
  std::ranges::move(later.paths, std::back_inserter(paths));
  std::ranges::move(later.findings, std::back_inserter(findings));
}

}  // namespace envpack
