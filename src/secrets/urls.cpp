#include <vector>

#include "base/patch.hpp"
#include "base/text.hpp"
#include "secrets/secrets.hpp"

namespace envpack::secrets {
namespace {

/// Shorter than any service's token, and longer than most people's names.
constexpr std::size_t kShortestToken = 16;

/// What to take out of a text.
struct Cuts {
  void add(std::string_view part, bool is_credential) {
    const auto offset = static_cast<std::uint64_t>(part.data() - text.data());
    patches.push_back({offset, part.size(), ""});
    has_credential = has_credential || is_credential;
  }

  std::string_view text;
  std::vector<Patch> patches;
  bool has_credential = false;
};

/// Not empty, and not a stand-in such as ${TOKEN}, which pip, conda and shells fill in.
bool is_given(std::string_view value) {
  return !value.empty() && !value.starts_with("${") &&
         !(value.starts_with('$') && value.find_first_of("abcdefghijklmnopqrstuvwxyz") == npos);
}

/// Returns the rest of the URL, from its host.
std::string_view cut_user(std::string_view url, bool is_web, Cuts& cuts) {
  // A password may hold an unescaped "/" or "@", so it ends at the last "@". In a URL with no
  // password, an "@" after the host names a git revision.
  const std::string_view first = url.substr(0, url.find_first_of("/?"));
  const std::size_t colon = first.find(':');
  const bool has_password = colon != npos && colon < first.find('@') && !first.starts_with('[') &&
                            !parse_integer(first.substr(colon + 1));
  const std::size_t query = url.find('?', url.find('@'));
  const std::size_t at = has_password ? url.substr(0, query).rfind('@') : first.rfind('@');
  // Other schemes need their user, as in ssh://git@host and abfss://container@account.
  if (at == npos || !(has_password || is_web)) return url;
  cuts.add(url.substr(0, at + 1), has_password ? is_given(url.substr(colon + 1, at - colon - 1))
                                               : at >= kShortestToken && is_given(url));
  return url.substr(at + 1);
}

/// conda's form is host/t/TOKEN/channel. A forum's is host/t/TITLE/NUMBER.
void cut_channel_token(std::string_view path, Cuts& cuts) {
  const std::size_t start = path.find("/t/");
  if (start == npos) return;
  const auto names = split(path.substr(start + 3), '/');
  const bool has_channel = names.size() > 1 && !names[1].empty();
  if (parse_integer(names[0]) || (has_channel && parse_integer(names[1])) ||
      (!has_channel && names[0].size() < kShortestToken))
    return;
  cuts.add(path.substr(start, 3 + names[0].size()), is_given(names[0]));
}

/// `query` starts with its "?".
void cut_parameters(std::string_view query, Cuts& cuts) {
  bool has_kept = false;
  const auto parameters = split(query.substr(1), '&');
  std::vector<bool> is_secret;
  for (const std::string_view parameter : parameters) {
    const std::string_view name = parameter.substr(0, parameter.find('='));
    const std::string_view value = parameter.substr(std::min(name.size() + 1, parameter.size()));
    is_secret.push_back(is_given(value) && !contains(value, "://") &&
                        (ends_with_any(lowercase(name), {"sig", "signature", "keyid"}) ||
                         looks_secret(name, value)));
  }
  if (std::ranges::count(is_secret, false) == 0) return cuts.add(query, true);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    // With the "&" before it, or if it is the first that remains, the one after.
    if (is_secret[index])
      cuts.add({parameters[index].data() - (has_kept ? 1 : 0), parameters[index].size() + 1}, true);
    has_kept = has_kept || !is_secret[index];
  }
}

Cuts cuts_in(std::string_view text) {
  Cuts cuts{text};
  for (std::size_t at = text.find("://"); at != npos; at = text.find("://", at)) {
    const bool is_web = ends_with_any(
        lowercase(text.substr(at - std::min<std::size_t>(at, 5), std::min<std::size_t>(at, 5))),
        {"http", "https"});
    at += 3;
    std::string_view url = text.substr(at, text.find_first_of(" \t\r\n\"'<>", at) - at);
    // Another may follow, as in a list with commas.
    if (const std::size_t next = url.find("://"); next != npos) {
      const std::size_t gap = url.find_last_of(",;|=", next);
      url = url.substr(0, gap == npos ? next : gap);
    }
    at += url.size();
    url = cut_user(url, is_web, cuts);
    url = url.substr(0, url.find('#'));
    const std::size_t query = url.find('?');
    if (is_web) cut_channel_token(url.substr(0, query), cuts);
    if (query != npos) cut_parameters(url.substr(query), cuts);
  }
  return cuts;
}

}  // namespace

std::string without_credentials(std::string_view text) {
  return apply_patches(text, cuts_in(text).patches);
}

bool has_credential_url(std::string_view text) {
  return cuts_in(text).has_credential;
}

}  // namespace envpack::secrets
