#include "pack/written_entries.hpp"

#include <algorithm>

namespace envpack::packing {

void WrittenEntries::add(validation::EntryFacts entry,
                         const std::vector<archive::AnchorSpan>& spans,
                         const std::vector<Finding>& more) {
  const archive::Header& header = entries.emplace_back(std::move(entry)).header;
  content_bytes += header.size;
  if (header.type == EntryType::file)
    digests += archive::format_digest_line(header.path, entries.back().digest);
  for (const archive::AnchorSpan& span : spans)
    anchors += archive::format_anchor_line(header.path, span);
  findings.insert(findings.end(), more.begin(), more.end());
}

void WrittenEntries::append(WrittenEntries&& later) {
  std::ranges::move(later.entries, std::back_inserter(entries));
  content_bytes += later.content_bytes;
  anchors += later.anchors;
  digests += later.digests;
  std::ranges::move(later.bytecode_left_out, std::back_inserter(bytecode_left_out));
  std::ranges::move(later.findings, std::back_inserter(findings));
}

}  // namespace envpack::packing
