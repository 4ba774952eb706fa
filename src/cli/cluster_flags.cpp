#include "cli/cluster_flags.hpp"

#include "base/file.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "cli/suggest.hpp"

namespace envpack::cli {
namespace {

ClusterKind parse_cluster_kind(const std::string& text) {
  const std::string name = lowercase(text);
  if (name == "yarn") return ClusterKind::yarn;
  if (name == "k8s" || name == "kubernetes") return ClusterKind::k8s;
  if (name == "standalone") return ClusterKind::standalone;
  if (name == "flink") return ClusterKind::flink;
  throw UsageError("there is no target named " + text, "",
                   "choose from: yarn, k8s, standalone, flink");
}

}  // namespace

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
          [&options](const std::string& name) { options.kind = parse_cluster_kind(name); },
          "yarn, k8s, standalone or flink (default: any Spark cluster)")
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

ArchiveArgument::ArchiveArgument(const std::string& argument) : path(argument) {
  const std::size_t mark = path.rfind('#');
  if (mark != npos && !real_path(path)) {
    alias = percent_decode(path.substr(mark + 1));
    path.resize(mark);
  }
  if (real_path(path)) return;
  // It may have been copied from a spark-submit command.
  const std::string decoded = percent_decode(path.substr(path.starts_with("file:/") ? 5 : 0));
  if (real_path(decoded)) {
    path = decoded;
  } else if (contains(path, "://")) {
    throw UsageError("cannot read " + path, "envpack reads only local files",
                     "give a local copy, or pipe it in and give -");
  }
}

}  // namespace envpack::cli
