#pragma once

#include <string>
#include <vector>

#include "archive/manifest.hpp"
#include "archive/writer.hpp"
#include "envpack/finding.hpp"
#include "envpack/progress.hpp"
#include "pack/source_file.hpp"
#include "validate/facts.hpp"

namespace envpack::packing {

/// What was written. Threads keep one for each batch, and these are joined in order.
struct WrittenEntries {
  /// Of a hard link, the facts are those of the file.
  void add(validation::EntryFacts entry, const std::vector<archive::AnchorSpan>& spans,
           const std::vector<Finding>& more);
  void append(WrittenEntries&& later);

  std::vector<validation::EntryFacts> entries;
  std::uint64_t content_bytes = 0;
  std::string anchors;  ///< The text of the manifest's two lists.
  std::string digests;
  std::string base_id;
  std::vector<std::string> bytecode_left_out;
  std::vector<Finding> findings;
};

/// Reads, relocates and writes every entry of a plan. The archive is left for the caller to finish.
WrittenEntries write_entries(const Rewriting& rewriting, archive::Writer& writer, unsigned threads,
                             Progress& progress);

}  // namespace envpack::packing
