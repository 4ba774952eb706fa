#pragma once

#include "pack/settings.hpp"

namespace envpack::packing {

/// Fills in how to hand the result to a cluster.
void add_advice(PackResult& result, const Settings& settings);

}  // namespace envpack::packing
