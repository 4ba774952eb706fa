#pragma once

#include "envpack/pack.hpp"

namespace envpack {

inline constexpr std::string_view kDigestField = "{digest}";

/// The same options with the environment found and every default filled in. Throws UsageError for
/// a value that could never work.
PackOptions complete_options(PackOptions options);

/// Of completed options.
Format format_of(const PackOptions& options);

/// Where files may be put for a while: beside the output, since /tmp may be small.
boost::filesystem::path scratch_directory(const PackOptions& options);

}  // namespace envpack
