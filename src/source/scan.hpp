#pragma once

#include "source/source.hpp"

// What the kinds of source share.
namespace envpack::source {

/// Lists the environment in `directory`, whose files name it by `build_prefixes`.
Installation scan(const fs::path& directory, std::vector<std::string> build_prefixes,
                  const Permissions& may, const Request& request);

/// The paths that an environment had when it was installed, or last packed and unpacked. They
/// differ from today's if it was moved, or reached through another link. Some may be empty.
std::vector<std::string> recorded_prefixes(const Installation& installation);

std::unique_ptr<Source> open_archive(const Request& request, Progress& progress);

}  // namespace envpack::source
