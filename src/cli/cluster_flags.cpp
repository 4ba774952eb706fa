#include "cli/cluster_flags.hpp"

#include "base/text.hpp"
#include "cli/render.hpp"
#include "cli/suggest.hpp"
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
  const auto add = [&](const char* name, const char* type, std::string& value, const char* help) {
    command.add_option(name, value, help)->type_name(type)->group("The cluster");
  };
  command
      .add_option_function<std::string>(
          "--target",
          [&options](const std::string& name) { options.kind = cluster::parse_kind(name); },
          one_of(cluster::kind_names()) + " (default: any Spark cluster)")
      ->type_name("KIND")
      ->group("The cluster");
  add("--spark", "X.Y", options.spark, "Its Spark release (default: 3.5 to 4.1)");
  add("--hadoop", "X.Y", options.hadoop, "YARN's Hadoop release (default: 3.3.4 and 3.4)");
  add("--driver-python", "X.Y|PATH", options.driver_python, "The driver's Python");
  add("--python", "PATH", options.python,
      "The interpreter that the job names, as in ./environment/bin/python");
  add("--glibc", "X.Y", options.glibc, "The nodes' C library");
  add("--arch", "CPU", options.architecture, "The nodes' CPU, such as x86_64 or aarch64");
  const auto ignore = [&options](const std::string& names) {
    for (const std::string_view name : split(names, ','))
      options.ignore.push_back(require_code(std::string(name)));
  };
  command
      .add_option_function<std::string>("--ignore", ignore,
                                        "Waive a finding that is not about safety")
      ->type_name("CODE")
      ->trigger_on_parse()
      ->group("The cluster");
}

}  // namespace envpack::cli
