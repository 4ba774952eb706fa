#include "pack/parcel.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/file.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "runtime/embedded.hpp"

namespace envpack {
namespace {

/// Today's, as with conda-pack, unless the build is meant to be repeatable.
std::string dated_version(std::optional<std::int64_t> time) {
  const std::time_t seconds = time.value_or(std::time(nullptr));
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  return fmt::format("{}.{:02}.{:02}", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
}

void check_parcel_word(const std::string& word, std::string_view option, std::string_view allowed) {
  if (!word.empty() && std::ranges::all_of(word, [&](char c) {
        return is_word_character(c) || contains(allowed, c);
      }))
    return;
  throw UsageError(fmt::format("cannot use '{}' in a parcel's name", word),
                   fmt::format("that part may hold only letters, digits and any of _{}", allowed),
                   fmt::format("choose another with {}", option));
}

}  // namespace

void complete_parcel_options(PackOptions& options, const std::string& environment_name) {
  if (!options.arcroot.empty() || !options.dest_prefix.empty()) {
    throw UsageError("cannot use --arcroot or --dest-prefix for a parcel",
                     "they follow from its root, name and version");
  }
  ParcelOptions& parcel = options.parcel;
  if (parcel.name.empty()) parcel.name = environment_name;
  if (parcel.version.empty()) parcel.version = dated_version(options.time);
  check_parcel_word(parcel.name, "--parcel-name", ".+");
  check_parcel_word(parcel.version, "--parcel-version", ".+-");
  check_parcel_word(parcel.distro, "--parcel-distro", ".");
  if (!parcel.root.starts_with('/'))
    throw UsageError("cannot use --parcel-root " + parcel.root, "it must be an absolute path");
  options.arcroot = parcel.name + "-" + parcel.version;
  options.dest_prefix = (absolute_path(parcel.root) / options.arcroot).string();
  if (options.output.empty())
    options.output = fmt::format("{}-{}.parcel", options.arcroot, parcel.distro);
}

std::vector<Entry> parcel_files(const ParcelOptions& parcel, const Environment& environment) {
  using Json = nlohmann::json;
  Json packages = Json::array();
  for (const Package& package : environment.packages) {
    packages.push_back({{"name", printable(package.name)},
                        {"version", printable(package.version + (package.build.empty() ? "" : "-") +
                                              package.build)}});
  }
  const Json description = {{"schema_version", 1},
                            {"name", parcel.name},
                            {"version", parcel.version},
                            {"extraVersionInfo",
                             {{"baseVersion", parcel.version},
                              {"fullVersion", parcel.version + "-" + parcel.distro},
                              {"patchCount", "0"}}},
                            {"setActiveSymlink", true},
                            {"provides", {"spark-plugin"}},
                            {"scripts", {{"defines", "conda_env.sh"}}},
                            {"components", Json::array({{{"name", parcel.name},
                                                         {"version", parcel.version},
                                                         {"pkg_version", parcel.version}}})},
                            {"packages", packages},
                            {"users", Json::object()},
                            {"groups", Json::array()}};
  return {Entry::generated("meta/parcel.json", description.dump(2) + "\n"),
          Entry::generated("meta/conda_env.sh", std::string(runtime::parcel_env_sh), true)};
}

}  // namespace envpack
