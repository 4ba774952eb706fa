#pragma once

#include <string>
#include <string_view>

// What envpack takes for a credential. docs/secrets.md lists these rules.
namespace envpack::secrets {

/// Removes user names, passwords and tokens from the URLs in a text.
std::string without_credentials(std::string_view text);
/// Whether a URL in a text holds a password or a token.
bool has_credential_url(std::string_view text);

/// Whether a variable is named or shaped like a credential.
bool looks_secret(std::string_view name, std::string_view value);

/// The start of a path that is version-control data, a dot-env file or a tool's credentials. Empty
/// if it is none of those.
std::string_view private_part_of(std::string_view path);

}  // namespace envpack::secrets
