#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/render.hpp"
#include "cluster/targets.hpp"

namespace envpack::cli {

Code require_code(const std::string& name) {
  if (const auto code = parse_code(name)) return *code;
  std::vector<std::string> names;
  for (const CodeInfo& info : all_codes()) names.emplace_back(info.name);
  throw UsageError("there is no finding named " + name, "",
                   suggestion(name, names).value_or("`envpack explain` lists them"));
}

void add_cluster_options(CLI::App& command, ClusterOptions& options) {
  const OptionGroup group(command, "The cluster");
  group.repeated(
      "--target", "KIND",
      [&options](const auto& name) { options.kind = cluster::parse_kind(name); },
      one_of(names_of(cluster::all_kinds())) + " (default: any Spark cluster)");
  group.value("--spark", "X.Y", options.spark, "Its Spark release (default: 3.5 to 4.1)");
  group.value("--hadoop", "X.Y", options.hadoop, "YARN's Hadoop release (default: 3.3.4 and 3.4)");
  group.value("--driver-python", "X.Y|PATH", options.driver_python, "The driver's Python");
  group.value("--python", "PATH", options.python,
              "The interpreter that the job names, as in ./environment/bin/python");
  group.value("--glibc", "X.Y", options.glibc, "The nodes' C library");
  group.value("--arch", "CPU", options.architecture, "The nodes' CPU, such as x86_64 or aarch64");
  const auto ignore = [&options](const std::string& names) {
    for (const std::string_view name : split(names, ','))
      options.ignore.push_back(require_code(std::string(name)));
  };
  group.repeated("--ignore", "CODE", ignore, "Waive a finding that is not about safety");
}

}  // namespace envpack::cli
