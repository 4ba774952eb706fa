#include "python/layout.hpp"

#include "base/text.hpp"

namespace envpack::python {
namespace {

/// Conda gives 3.10 and later the alias python3.1, for programs that cut the version short.
std::optional<Version> real_version_in(std::string_view name) {
  const auto version = version_in_name(name);
  return version == Version{3, 1} ? std::nullopt : version;
}

std::string find_interpreter(const Listing& listing) {
  for (const char* path : {"bin/python", "bin/python3", "bin/python2"}) {
    if (listing.has(path)) return path;
  }
  for (const std::string& name : listing.names_in("bin")) {
    if (version_in_name(name)) return "bin/" + name;
  }
  return {};
}

/// The last name on the way to the executable that has a version, even if that way leaves the tree.
std::optional<Version> version_of(const std::string& interpreter, const Listing& listing) {
  std::optional<Version> version;
  resolve_links(interpreter, [&](std::string_view step) {
    const std::string* target = listing.link_target(step);
    for (const std::string_view path : {step, target != nullptr ? *target : step}) {
      if (const auto named = real_version_in(name_of(path))) version = named;
    }
    return target;
  });
  return version;
}

}  // namespace

Layout find_layout(const Listing& listing) {
  Layout layout{find_interpreter(listing)};

  layout.version = version_of(layout.interpreter, listing);
  // After an upgrade, the directory of the earlier version may remain. os.py marks the live one.
  int best = -1;
  for (const char* top : {"lib", "lib64"}) {
    for (const std::string& name : listing.names_in(top)) {
      const auto version = real_version_in(name);
      if (!version) continue;
      const std::string path = join_path(top, name);
      const int score = (version == layout.version ? 4 : 0) +
                        (listing.has(path + "/os.py") ? 2 : 0) +
                        (listing.has(path + "/site-packages") ? 1 : 0);
      if (score > best) layout.stdlib = path;
      best = std::max(best, score);
    }
  }
  if (!layout.version && !layout.interpreter.empty())
    layout.version = version_in_name(name_of(layout.stdlib));
  if (layout.stdlib.empty() && layout.version)
    layout.stdlib = "lib/python" + layout.version->text();
  return layout;
}

Layout find_layout(const Tree& tree) {
  const auto names_in = [&](std::string_view directory) {
    std::vector<std::string> names;
    for (const Entry* entry : tree.children(directory)) names.emplace_back(name_of(entry->path));
    return names;
  };
  return find_layout({names_in, [&](std::string_view path) { return tree.find(path) != nullptr; },
                      [&](std::string_view path) { return tree.link_target(path); }});
}

bool is_sysconfig_data(std::string_view path) {
  return name_of(path).starts_with("_sysconfigdata") && path.ends_with(".py");
}

std::string prefix_in_sysconfig_data(std::string_view text) {
  for (const std::string_view key : {"'prefix': '/", "\"prefix\": \"/"}) {
    const std::size_t at = text.find(key);
    if (at == npos) continue;
    const std::string_view value = text.substr(at + key.size() - 1);
    const std::string_view prefix = value.substr(0, value.find(key[0]));
    return std::string(prefix.substr(0, prefix.find_last_not_of('/') + 1));
  }
  return {};
}

}  // namespace envpack::python
