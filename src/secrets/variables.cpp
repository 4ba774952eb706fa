#include "base/text.hpp"
#include "secrets/secrets.hpp"

namespace envpack::secrets {
namespace {

bool is_named_like_secret(std::string_view name) {
  std::string lower = lowercase(name);
  std::ranges::replace_if(
      lower, [](char c) { return !is_letter(c); }, ' ');
  const auto parts = words(lower);
  return std::ranges::any_of(parts, [](std::string_view part) {
    return is_one_of(part, {"auth", "authorization", "cookie", "credential", "credentials", "creds",
                            "jwt", "key", "pass", "pat", "pw", "pwd", "secrets"}) ||
           ends_with_any(part,
                         {"accesskey", "accountkey", "apikey", "authkey", "passphrase", "passwd",
                          "password", "privatekey", "secret", "secretkey", "token"});
  });
}

/// A switch, or the place where a secret is kept. A key in base64 may also start with "/".
bool is_plainly_no_secret(std::string_view name, std::string_view value) {
  const bool is_named_like_path = ends_with_any(
      lowercase(name), {"cache", "credentials", "dir", "file", "home", "location", "path"});
  return is_one_of(lowercase(value),
                   {"", "0", "1", "true", "false", "yes", "no", "on", "off", "none"}) ||
         value.starts_with("~/") ||
         (value.starts_with('/') && (is_named_like_path || contains(value, '.')));
}

/// Whether a word starts as the tokens of a well-known service do.
bool is_known_token(std::string_view word) {
  constexpr std::size_t kShortest = 20;
  constexpr std::string_view kStarts[] = {
      "AIza",        "AKIA", "ASIA", "dapi",  "eyJ", "gho_",     "ghp_",  "ghs_", "glpat-",
      "github_pat_", "hf_",  "npm_", "pypi-", "sk-", "sk_live_", "xoxb-", "xoxp-"};
  return word.size() >= kShortest && std::ranges::any_of(word, is_digit) &&
         std::ranges::any_of(kStarts,
                             [&](std::string_view start) { return word.starts_with(start); });
}

/// A token, a key, or a setting inside the value, as in "Server=db;Password=x" and "-Dtoken=x".
bool is_shaped_like_secret(std::string_view value) {
  if (contains(value, "PRIVATE KEY-----") || has_credential_url(value)) return true;
  std::string spaced(value);
  std::ranges::replace_if(
      spaced, [](char c) { return contains(";,&\"'", c); }, ' ');
  return std::ranges::any_of(words(spaced), [](std::string_view word) {
    const std::size_t equals = word.find('=');
    const std::string_view rest = word.substr(equals + 1);
    return is_known_token(word) || is_known_token(rest) ||
           (equals != npos && !contains(word, "://") && !rest.starts_with('$') &&
            is_named_like_secret(word.substr(0, equals)) &&
            !is_plainly_no_secret(word.substr(0, equals), rest));
  });
}

}  // namespace

bool looks_secret(std::string_view name, std::string_view value) {
  value = trim(value);
  return is_shaped_like_secret(value) ||
         (is_named_like_secret(name) && !is_plainly_no_secret(name, value) &&
          !value.starts_with("https://") && !value.starts_with("http://"));
}

}  // namespace envpack::secrets
