#pragma once

#include <string>

#include "envpack/pack.hpp"

namespace envpack::packing {

/// A CycloneDX 1.5 document for a finished archive. It has no time or serial number, so that it is
/// as repeatable as the archive.
std::string format_sbom(const PackResult& result);

}  // namespace envpack::packing
