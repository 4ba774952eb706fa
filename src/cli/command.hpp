#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "cli/console.hpp"

namespace envpack::cli {

/// Runs a command once its arguments are parsed, and gives the exit status.
using Action = std::function<int(const Console&)>;

/// Those of `validate --format`.
inline const std::vector<std::string_view> kReportForms = {"text", "json", "github", "junit"};

/// Each of these declares its options on a subcommand.
Action define_pack(CLI::App& command);
Action define_validate(CLI::App& command);
Action define_flags(CLI::App& command);
Action define_submit(CLI::App& command);
Action define_unpack(CLI::App& command);
Action define_inspect(CLI::App& command);
Action define_diff(CLI::App& command);
Action define_explain(CLI::App& command);
Action define_manual(CLI::App& command);

}  // namespace envpack::cli
