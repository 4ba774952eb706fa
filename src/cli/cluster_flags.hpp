#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "envpack/cluster.hpp"

namespace envpack::cli {

/// Declares the options that describe a cluster, which several commands share.
void add_cluster_options(CLI::App& command, ClusterOptions& options);

/// Throws UsageError if there is no such code.
Code require_code(const std::string& name);

}  // namespace envpack::cli
