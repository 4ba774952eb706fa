#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "base/release_number.hpp"
#include "base/text.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

/// The versions of the Spark releases that pass the test.
std::vector<std::string> releases_where(const Judgement& judgement,
                                        const std::function<bool(const SparkRelease&)>& test) {
  std::vector<std::string> versions;
  for (const SparkRelease& release : possible_spark_releases(judgement.options.cluster)) {
    if (test(release)) versions.emplace_back(release.version);
  }
  return versions;
}

void check_python(Judgement& judgement, const std::string& version) {
  const ReleaseNumber python = ReleaseNumber::of(version);
  const std::string& driver = judgement.options.cluster.driver_python;
  if (!driver.empty() && ReleaseNumber::of(driver).minor_release() != python) {
    judgement.report({Code::python_mismatch, "",
                      fmt::format("the archive has {} and the driver {}", version, driver)});
  }
  const std::size_t all = possible_spark_releases(judgement.options.cluster).size();
  const auto too_old = releases_where(judgement, [&](const SparkRelease& release) {
    return python < ReleaseNumber::of(release.oldest_python) &&
           !(release.runs_python2 && version == "2.7");
  });
  if (!too_old.empty()) {
    judgement.report({Code::python_unsupported, "",
                      fmt::format("Python {} on Spark {}", version, fmt::join(too_old, ", ")),
                      too_old.size() == all ? Severity::error : Severity::warning});
  }
  const auto too_new = releases_where(judgement, [&](const SparkRelease& release) {
    return python > ReleaseNumber::of(release.newest_python);
  });
  if (!too_new.empty()) {
    judgement.report({Code::python_untested, "",
                      fmt::format("Python {} on Spark {}", version, fmt::join(too_new, ", ")),
                      too_new.size() == all ? Severity::warning : Severity::note});
  }
}

void check_package(Judgement& judgement, const Package& package,
                   std::string_view SparkRelease::*oldest) {
  const auto version = ReleaseNumber::parse(package.version);
  std::vector<std::string> needs;
  for (const SparkRelease& release : possible_spark_releases(judgement.options.cluster)) {
    if (version && *version < ReleaseNumber::of(release.*oldest))
      needs.push_back(fmt::format("Spark {} needs {}", release.version, release.*oldest));
  }
  if (needs.empty()) return;
  judgement.report(
      {Code::package_too_old, "",
       fmt::format("{} {}: {}", package.name, package.version, fmt::join(needs, ", "))});
}

}  // namespace

void check_versions(Judgement& judgement) {
  const Environment& environment = judgement.result.environment;
  if (!environment.python.empty()) check_python(judgement, environment.python);
  for (const Package& package : environment.packages) {
    if (lowercase(package.name) == "pandas")
      check_package(judgement, package, &SparkRelease::oldest_pandas);
    if (lowercase(package.name) == "pyarrow")
      check_package(judgement, package, &SparkRelease::oldest_pyarrow);
  }
}

}  // namespace envpack
