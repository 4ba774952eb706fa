#pragma once

#include <string>
#include <string_view>

#include "conda/record.hpp"

namespace envpack::relocate {

/// Whether installers record in this file where packages came from.
bool is_install_metadata(std::string_view path);

/// Removes passwords, tokens and query strings from the URLs in a text.
std::string without_credentials(std::string_view text);

/// Whether a file of settings or metadata holds any of those.
bool has_credentials(std::string_view path, std::string_view text);

/// Install metadata without credentials or the builder's paths. Throws if it is damaged.
std::string scrub_metadata(std::string_view path, std::string_view text);
std::string scrub_metadata(const simdjson::dom::object& record);

}  // namespace envpack::relocate
