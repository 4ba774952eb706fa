#pragma once

#include <vector>

#include "envpack/pack.hpp"
#include "scan/entry.hpp"

// A Cloudera parcel is a tar.gz with one top directory, a fixed destination and some metadata.
namespace envpack {

/// Fills in the parcel's defaults, and from them the top directory, the destination and the output.
void complete_parcel_options(PackOptions& options, const std::string& environment_name);

std::vector<Entry> parcel_files(const ParcelOptions& parcel, const Environment& environment);

}  // namespace envpack
