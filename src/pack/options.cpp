#include "pack/options.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <boost/filesystem/operations.hpp>

#include "base/cores.hpp"
#include "base/output.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "scan/locate.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

constexpr std::int64_t kDefaultTime = 946684800;
constexpr std::int64_t kLatestTime = 0xFFFFFFFF;
constexpr unsigned kMostThreads = 256;
constexpr int kDefaultLevel = 2;

void check_alias(const std::string& alias) {
  if (is_one_of(alias, {"", ".", ".."}) || contains(alias, '/') || printable(alias) != alias ||
      alias.size() > 255) {
    throw UsageError(fmt::format("cannot use '{}' as the alias", alias),
                     "it becomes the name of one directory on the worker",
                     "choose a plain name, such as 'environment'");
  }
}

std::string checked_destination(std::string destination) {
  while (destination.size() > 1 && destination.ends_with('/')) destination.pop_back();
  if (destination == "/" || printable(destination) != destination ||
      destination.find_first_of("\"'`$\\:;&|<>()*?[]{}#!") != npos) {
    throw UsageError(
        fmt::format("cannot use '{}' as the destination", destination),
        "it is written into scripts and settings of every kind, so it must be a "
        "directory's path with no quotes, colons or shell characters",
        "choose a plainer path, or leave out --dest-prefix: the archive then works anywhere");
  }
  return destination;
}

std::int64_t entry_time(std::optional<std::int64_t> time) {
  const std::string epoch = environment_variable("SOURCE_DATE_EPOCH");
  if (!time) time = trim(epoch).empty() ? kDefaultTime : parse_integer(trim(epoch));
  if (!time || *time < 0 || *time > kLatestTime) {
    throw UsageError(fmt::format("cannot use SOURCE_DATE_EPOCH={}", epoch),
                     fmt::format("it must be a number of seconds from 0 to {}", kLatestTime));
  }
  return *time;
}

}  // namespace

fs::path scratch_directory(const PackOptions& options) {
  const bool has_file = !options.dry_run && !is_stream(options.output);
  return has_file ? absolute_path(options.output).parent_path() : fs::temp_directory_path();
}

PackOptions complete_options(PackOptions options) {
  check_alias(options.alias);
  options.dest_prefix = checked_destination(options.dest_prefix);
  if (!options.python_prefix.empty() &&
      (options.python_prefix[0] != '/' ||
       printable(options.python_prefix) != options.python_prefix)) {
    throw UsageError(fmt::format("cannot use '{}' as the Python prefix", options.python_prefix),
                     "it must be an absolute path",
                     "give the directory that holds the nodes' bin/python, such as /usr");
  }
  options.cluster = complete_cluster_options(options.cluster);
  options.time = entry_time(options.time);
  options.threads = std::min(options.threads == 0 ? usable_cores() : options.threads, kMostThreads);
  options.compress_level = options.compress_level.value_or(kDefaultLevel);
  if (*options.compress_level < 0 || *options.compress_level > 9) {
    throw UsageError(fmt::format("cannot compress at level {}", *options.compress_level),
                     "levels run from 0 to 9");
  }
  options.prefix = locate_environment(options.prefix, options.name);
  if (options.output.empty()) {
    if (is_file(options.prefix))
      throw UsageError("cannot repair " + options.prefix.string() + " in place", "",
                       "name the new archive with --output");
    const std::string name = options.prefix.filename().string();
    options.output = name.substr(name.starts_with('.') ? 1 : 0) + ".tar.gz";
  }
  const std::string name = lowercase(options.output.filename().string());
  if (!is_stream(options.output) && !is_folder(options.output) && !name.ends_with(".tar.gz") &&
      !name.ends_with(".tgz")) {
    throw UsageError("cannot write " + options.output.string(),
                     "clusters choose the unpacker by the suffix", "end the name in .tar.gz");
  }
  return options;
}

}  // namespace envpack
