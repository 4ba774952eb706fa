#include "pack/options.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <boost/filesystem/operations.hpp>

#include "base/cores.hpp"
#include "base/entry_path.hpp"
#include "base/output.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "pack/parcel.hpp"
#include "scan/locate.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

constexpr std::int64_t kDefaultTime = 946684800;
constexpr std::int64_t kLatestTime = 0xFFFFFFFF;
constexpr unsigned kMostThreads = 256;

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

std::optional<std::int64_t> requested_time(std::optional<std::int64_t> time) {
  const std::string epoch = environment_variable("SOURCE_DATE_EPOCH");
  if (!time && trim(epoch).empty()) return std::nullopt;
  if (!time) time = parse_integer(trim(epoch));
  if (!time || *time < 0 || *time > kLatestTime) {
    throw UsageError(fmt::format("cannot use SOURCE_DATE_EPOCH={}", epoch),
                     fmt::format("it must be a number of seconds from 0 to {}", kLatestTime));
  }
  return time;
}

std::string chosen_format(const PackOptions& options) {
  const auto by_suffix = format_of_file_name(absolute_path(options.output).filename().string());
  if (is_one_of(lowercase(options.format), {"", "infer"})) {
    if (options.output.empty() || is_stream(options.output)) return "tar.gz";
    if (by_suffix) return std::string(to_string(*by_suffix));
    throw UsageError("cannot tell the format of " + options.output.string(),
                     "its name has no suffix that envpack knows",
                     "end the name in .tar.gz, or pass --format (no-archive for a directory)");
  }
  const auto format = parse_format(options.format);
  if (!format) {
    throw UsageError(
        "there is no format named " + options.format, "",
        "choose from: tar.gz, zip, tar, tar.zst, tar.bz2, tar.xz, parcel, squashfs, no-archive");
  }
  if (format == Format::tar_gz && by_suffix == Format::parcel) return "parcel";
  return lowercase(options.format.substr(options.format.starts_with('.') ? 1 : 0));
}

int chosen_level(std::optional<int> level, Format format) {
  const int highest = format == Format::tar_zst ? 19 : 9;
  if (level && (*level < 0 || *level > highest)) {
    throw UsageError(fmt::format("cannot compress at level {}", *level),
                     fmt::format("levels run from 0 to {}", highest));
  }
  const bool is_deflate =
      format == Format::tar_gz || format == Format::zip || format == Format::parcel;
  return level.value_or(is_deflate ? 2 : format == Format::tar_zst ? 3 : 4);
}

std::string checked_arcroot(const std::string& arcroot) {
  const auto path = normalize_path(arcroot);
  if (!path || printable(*path) != *path) {
    throw UsageError(fmt::format("cannot use '{}' as the arcroot", arcroot),
                     "it must be a plain path inside the archive");
  }
  return *path;
}

bool names_a_cluster(const ClusterOptions& cluster) {
  return cluster.kind || !cluster.spark.empty() || !cluster.hadoop.empty();
}

void complete_output(PackOptions& options, Format format) {
  if (options.output.empty() && is_file(options.prefix)) {
    throw UsageError("cannot repair " + options.prefix.string() + " in place", "",
                     "name the new archive with --output");
  }
  std::string name = options.prefix.filename().string();
  if (name.starts_with('.')) name.erase(0, 1);
  if (format == Format::parcel) complete_parcel_options(options, name);
  if (options.output.empty()) options.output = name + "." + options.format;
  if (format == Format::directory &&
      (is_stream(options.output) || contains(options.output.string(), kDigestField))) {
    throw UsageError("cannot write a directory to " + options.output.string(), "",
                     "give --output a plain path");
  }
  if (contains(options.output.parent_path().string(), kDigestField)) {
    throw UsageError("cannot write " + options.output.string(),
                     "{digest} may stand only in the file's own name");
  }
  if (!options.sbom.empty() && absolute_path(options.sbom) == absolute_path(options.output)) {
    throw UsageError("cannot write both the archive and --sbom to " + options.output.string());
  }
}

}  // namespace

fs::path scratch_directory(const PackOptions& options) {
  const bool has_file = !options.dry_run && !is_stream(options.output);
  return has_file ? absolute_path(options.output).parent_path() : fs::temp_directory_path();
}

Format format_of(const PackOptions& options) {
  return *parse_format(options.format);
}

PackOptions complete_options(PackOptions options) {
  if (options.alias) check_alias(*options.alias);
  if (!options.python_prefix.empty() &&
      (options.python_prefix[0] != '/' ||
       printable(options.python_prefix) != options.python_prefix)) {
    throw UsageError(fmt::format("cannot use '{}' as the Python prefix", options.python_prefix),
                     "it must be an absolute path",
                     "give the directory that holds the nodes' bin/python, such as /usr");
  }
  options.cluster = complete_cluster_options(options.cluster);
  options.threads = std::min(options.threads == 0 ? usable_cores() : options.threads, kMostThreads);
  options.format = chosen_format(options);
  options.compress_level = chosen_level(options.compress_level, format_of(options));
  options.arcroot = checked_arcroot(options.arcroot);
  if (options.zip_symlinks && !names_a_cluster(options.cluster))
    options.cluster.ignore.push_back(Code::zip_symlink);
  options.time = requested_time(options.time);
  options.prefix = locate_environment(options.prefix, options.name);
  complete_output(options, format_of(options));
  options.dest_prefix = checked_destination(options.dest_prefix);
  options.time = options.time.value_or(kDefaultTime);
  // Those who nest an environment, as conda-pack's users do, name it by the file: ./env.zip/env.
  options.alias = options.alias.value_or(
      options.arcroot.empty() || is_stream(options.output) ? "environment" : "");
  return options;
}

}  // namespace envpack
