#pragma once

#include <string>

#include "envpack/pack.hpp"
#include "pack/settings.hpp"

// What is made from the result of a pack.
namespace envpack::packing {

/// Fills in how to hand the result to a cluster.
void add_advice(PackResult& result, const Settings& settings);

/// A CycloneDX 1.5 document for a finished archive. It has no time or serial number, so that it is
/// as repeatable as the archive.
std::string format_sbom(const PackResult& result);

}  // namespace envpack::packing
