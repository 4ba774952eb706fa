#include "base/text.hpp"
#include "secrets/secrets.hpp"

namespace envpack::secrets {
namespace {

bool is_private_name(std::string_view name) {
  if (!name.starts_with('.')) {
    return name.ends_with(".env") ||
           is_one_of(name, {"condarc", "condarc.d", "pip.conf", "uv.toml", "_netrc", "id_rsa",
                            "id_ecdsa", "id_ed25519"});
  }
  const bool is_history = is_one_of(name, {".git", ".hg", ".svn", ".bzr", ".jj", ".sl"});
  const bool is_dot_env = is_one_of(name, {".env", ".envrc", ".direnv", ".flaskenv", ".secrets"}) ||
                          name.starts_with(".env.") || name.starts_with(".envrc.") ||
                          name.starts_with(".secrets.") || name.ends_with(".env");
  return is_history || is_dot_env || name.ends_with("_history") ||
         is_one_of(name, {".aws",           ".azure",       ".boto",        ".condarc",
                          ".databrickscfg", ".docker",      ".dockercfg",   ".git-credentials",
                          ".gitconfig",     ".gnupg",       ".kaggle",      ".kube",
                          ".mambarc",       ".my.cnf",      ".netrc",       ".npmrc",
                          ".pgpass",        ".pypirc",      ".s3cfg",       ".snowsql",
                          ".ssh",           ".terraformrc", ".vault-token", ".yarnrc",
                          ".yarnrc.yml"});
}

bool is_private_pair(std::string_view parent, std::string_view name) {
  if (!parent.starts_with('.')) return false;
  return (parent == ".config" && is_one_of(name, {"gcloud", "gh", "pypoetry", "rclone"})) ||
         (parent == ".streamlit" && name == "secrets.toml") ||
         (parent == ".dbt" && name == "profiles.yml") ||
         (parent == ".dvc" && name == "config.local");
}

}  // namespace

std::string_view private_part_of(std::string_view path) {
  std::string_view parent;
  for (std::size_t start = 0; start < path.size();) {
    const std::string_view name = path.substr(start, path.find('/', start) - start);
    start += name.size() + 1;
    if (is_private_name(name) || is_private_pair(parent, name)) return path.substr(0, start - 1);
    parent = name;
  }
  return {};
}

}  // namespace envpack::secrets
