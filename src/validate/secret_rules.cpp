// What everyone who can read the archive would get.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/quote.hpp"
#include "relocate/assignments.hpp"
#include "secrets/secrets.hpp"
#include "validate/rules.hpp"

namespace envpack::validation {
namespace {

constexpr CodeInfo kSecretCodes[] = {
    {Code::activation_secret, "activation-secret", Severity::error,
     "Activation sets what looks like a credential. Anyone who can read the archive could read it.",
     "",
     "pack with --exclude-variable NAME to leave it out, or --include-variable NAME to keep it"},
    {Code::credentials, "credentials", Severity::error,
     "A URL holds a password or a token, which every node and every reader of the archive would "
     "get.",
     "", "revoke it, then: envpack pack -p ARCHIVE -o fixed.tar.gz", true},
};

void check_variables(RuleContext& context) {
  const Contents& tree = context.tree;
  std::set<std::string_view> installed;
  for (const Node& node : tree.nodes()) {
    if (!content_of(node).record) continue;
    for (const conda::Record::Path& listed : content_of(node).record->paths)
      installed.insert(listed.path);
  }
  for (const Node& node : tree.nodes()) {
    const std::string_view path = tree.in_root(node.path);
    if (!relocate::is_activation_file(path) || installed.contains(path)) continue;
    std::set<std::string> names;
    for (const relocate::Assignment& found :
         relocate::assignments_in(path, content_of(node).text)) {
      if (secrets::looks_secret(found.name, found.value)) names.insert(found.name);
    }
    if (!names.empty()) context.report(secret_variables(std::string(node.path), names));
  }
}

void check_secrets(RuleContext& context) {
  // In such an archive, all of this is there because a package or the user has asked for it.
  const bool is_screened = context.tree.manifest() && context.tree.manifest()->is_screened;
  for (const Node& node : context.tree.nodes()) {
    if (content_of(node).has_credentials)
      context.report({Code::credentials, std::string(node.path), "",
                      is_screened ? Severity::warning : Severity::error});
  }
  if (!is_screened) check_variables(context);
}

}  // namespace

const RuleSet kSecretRules{kSecretCodes, check_secrets};

Finding secret_variables(const std::string& path, const std::set<std::string>& names) {
  Finding finding{Code::activation_secret, path, fmt::format("{}", fmt::join(names, ", "))};
  finding.fix = fmt::format(
      "pack with --exclude-variable {0} to leave that out, or --include-variable {0} to keep it",
      shell_quote(fmt::format("{}", fmt::join(names, ","))));
  return finding;
}

}  // namespace envpack::validation
