#include <fmt/format.h>
#include <unistd.h>

#include "base/process.hpp"
#include "base/release_number.hpp"
#include "base/text.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

bool is_dotted_number(std::string_view text) {
  return ReleaseNumber::parse(text) && contains(text, '.') &&
         text.find_first_not_of("0123456789.") == npos;
}

std::string checked_release(std::string_view text, std::string_view option,
                            std::string_view example) {
  text = trim(text);
  if (!text.empty() && (!ReleaseNumber::parse(text) || !contains(text, '.'))) {
    throw UsageError(fmt::format("cannot use {} {}", option, text), "it is not a version",
                     fmt::format("give one such as {}", example));
  }
  return std::string(text);
}

std::string driver_version(const std::string& given) {
  if (given.empty() || is_dotted_number(given)) return given;
  const auto program = contains(given, '/') ? absolute_path(given)
                                            : find_program(given, environment_variable("PATH"));
  const std::string what = "cannot tell the version of the driver's Python, " + given;
  if (!program || !is_file(*program))
    throw UsageError(what, "it is neither a version such as 3.11 nor a program");
  Command command{
      {program->string(), "-S", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"}};
  // A pyenv shim chooses by its variables and its directory.
  for (char** variable = environ; *variable != nullptr; ++variable)
    command.variables.emplace_back(*variable);
  command.directory = ".";
  std::string version(trim(run_command(command).output));
  if (!is_dotted_number(version)) throw UsageError(what, "it did not answer as Python does");
  return version;
}

}  // namespace

ClusterOptions complete_cluster_options(ClusterOptions options) {
  options.spark = checked_release(options.spark, "--spark", "3.5");
  options.hadoop = checked_release(options.hadoop, "--hadoop", "3.3.6");
  options.glibc = checked_release(options.glibc, "--glibc", "2.17");
  options.driver_python = driver_version(options.driver_python);
  possible_clusters(options);
  possible_spark_releases(options);

  std::string& architecture = options.architecture = lowercase(trim(options.architecture));
  if (architecture.starts_with("linux-")) architecture.erase(0, 6);
  if (is_one_of(architecture, {"amd64", "x86-64", "x64", "64"})) architecture = "x86_64";
  if (architecture == "arm64") architecture = "aarch64";
  if (!is_one_of(architecture, {"", "x86_64", "aarch64", "ppc64le", "ppc64", "s390x", "i686",
                                "armv7l", "riscv64"})) {
    throw UsageError("cannot use --arch " + architecture, "it is not a known CPU",
                     "give what `uname -m` prints on a node");
  }
  for (const Code code : options.ignore) {
    if (describe(code).is_safety)
      throw UsageError(fmt::format("cannot ignore {}", describe(code).name),
                       "it is a safety finding");
  }
  return options;
}

}  // namespace envpack
