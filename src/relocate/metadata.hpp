#pragma once

#include <string>
#include <string_view>

#include "conda/record.hpp"

// Installers record where, when and how they installed. None of that belongs in an archive.
namespace envpack::relocate {

/// Whether installers record in this file where packages came from.
bool is_install_metadata(std::string_view path);

/// Whether a URL in a file of settings or metadata holds a password or a token.
bool has_credentials(std::string_view path, std::string_view text);

/// Install metadata without credentials, and without what differs between two installs of the same
/// packages. Throws if it is damaged.
std::string scrub_metadata(std::string_view path, std::string_view text);
std::string scrub_metadata(const simdjson::dom::object& record);
/// The same for the RECORD of a Python package.
std::string scrub_file_list(std::string_view text);

/// Whether an installer keeps this file of a .dist-info only to know when to install again.
bool is_installer_note(std::string_view path);

}  // namespace envpack::relocate
