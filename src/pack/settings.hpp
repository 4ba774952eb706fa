#pragma once

#include "archive/writer.hpp"
#include "cluster/description.hpp"
#include "envpack/pack.hpp"
#include "plan/plan.hpp"
#include "source/source.hpp"

namespace envpack::packing {

inline constexpr std::string_view kDigestField = "{digest}";

struct OutputSettings {
  fs::path path;
  const archive::FormatInfo* format = nullptr;
  std::string arcroot;
  OnExisting on_existing = OnExisting::refuse;
  bool is_dry_run = false;
  bool is_stream = false;
  bool is_named_by_digest = false;
  bool needs_sha256 = false;
  std::optional<std::uint64_t> max_size;
  fs::path sbom;
};

/// A PackOptions with its environment found, its text parsed and its defaults filled in. Each stage
/// is given its own part.
struct Settings {
  source::Request source;
  plan::Options plan;
  archive::WriterOptions writer;
  OutputSettings output;
  cluster::Description cluster;
  std::optional<bool> compile;
  OutputSettings project_output;  ///< Not used unless the plan is split.
  /// The name of the cache's record of the last such pack. Empty if none is to be kept.
  std::string record_name;
};

/// Throws UsageError for a value that could never work.
Settings resolve(const PackOptions& given);

}  // namespace envpack::packing
