#pragma once

#include <string>

#include "envpack/pack.hpp"
#include "pack/settings.hpp"

// What is made from the result of a pack.
namespace envpack::packing {

/// Turns into errors the warnings about what works on this machine and would fail on a node. What
/// is broken here too, or is a package's own doing, stays a warning.
void raise_what_works_only_here(std::vector<Finding>& findings, const plan::Plan& plan,
                                const plan::Plan* project, const Settings& settings);

/// Fills in how to hand the result to a cluster.
void add_advice(PackResult& result, const Settings& settings, bool has_editables);

/// A CycloneDX 1.5 document for a finished archive. It has no time or serial number, so that it is
/// as repeatable as the archive.
std::string format_sbom(const PackResult& result);

}  // namespace envpack::packing
