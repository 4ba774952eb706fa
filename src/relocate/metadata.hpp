#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace envpack {

/// Whether installers record in this file where packages came from.
bool is_install_metadata(std::string_view path);

/// Removes passwords, tokens and query strings from the URLs in a text.
std::string without_credentials(std::string_view text);

/// Such a file without credentials, or anything else about the builder. Throws if it is damaged.
std::string scrub_metadata(std::string_view path, std::string_view text);

}  // namespace envpack
